"""The functions of templates, by subject. `table` has them all."""
