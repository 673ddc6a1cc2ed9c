"""Models for KCL, as `kcl import` generates them from CRDs."""
