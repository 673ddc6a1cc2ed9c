"""Usages: objects that keep others from being deleted."""
