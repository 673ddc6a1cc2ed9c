"""Well-known packages that run inside Sailplane."""
