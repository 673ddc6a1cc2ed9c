"""Kinds and their schemas, without an API server."""
