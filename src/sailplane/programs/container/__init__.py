"""Runs an image's program on Linux, without root and without a container engine."""
