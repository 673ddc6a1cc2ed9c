"""Text formats. Nothing here does I/O or calls the Kubernetes API."""
