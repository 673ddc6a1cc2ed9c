"""Kubernetes objects as values: our kinds as typed models, their CRDs, conditions, reads and writes."""
