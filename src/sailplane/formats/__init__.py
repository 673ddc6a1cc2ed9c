"""Text formats. Nothing here does I/O or knows Kubernetes."""
