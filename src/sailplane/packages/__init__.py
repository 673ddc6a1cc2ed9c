"""Providers and Functions: their revisions, their CRDs, and the controllers of built-in kinds."""
