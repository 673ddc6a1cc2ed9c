"""Comparing a resource with its manifest, by way of the plugin's plan."""
