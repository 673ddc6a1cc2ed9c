"""Follows the install or upgrade of a package, with the package controllers' own code."""
