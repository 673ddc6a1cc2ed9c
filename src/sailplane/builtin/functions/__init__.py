"""Built-in composition functions."""
