"""Pinned downloads and child processes."""
