"""Sailplane: a Crossplane-compatible control plane."""
