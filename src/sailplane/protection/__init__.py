"""Deletion protection: Usages, and the webhooks that guard CRDs, XRDs and Configurations."""
