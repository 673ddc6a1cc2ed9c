"""Registries, images, and Crossplane's package format."""
