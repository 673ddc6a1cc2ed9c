"""Wiring and listeners of a running control plane."""
