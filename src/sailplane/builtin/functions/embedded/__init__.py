"""Runs the embedded functions of projects from their source."""
