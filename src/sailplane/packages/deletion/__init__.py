"""Decides when a package may be deleted, given the objects that would be deleted with it."""
