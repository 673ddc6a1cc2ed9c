"""The dependency graph of packages, and the installation of missing dependencies.

The Lock's package list is derived from the active revisions and never read back, so it cannot go stale or hold a
duplicate. Each dependency is resolved separately, so one that cannot be met blocks no other.
"""
