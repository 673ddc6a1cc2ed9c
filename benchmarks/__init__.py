"""Measurements of whole commands on real control planes. docs/performance.md has the method and results."""
