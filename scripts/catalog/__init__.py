"""Writes a provider's catalog from a checkout of its upjet provider and the Terraform plugin's schema.

The modules here know upjet's conventions and no cloud. What is particular to a provider is in `providers/`.
"""
