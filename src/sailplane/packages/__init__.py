"""The package manager: Providers, Functions and Configurations, their revisions, CRDs and runtimes."""
