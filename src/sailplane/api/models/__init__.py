"""Crossplane's own kinds as models. Each is the union of v1.20 and v2.4: what either accepts is valid."""
