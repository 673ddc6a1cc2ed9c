"""Runs the tests that projects have written for Upbound's `up test run`."""
