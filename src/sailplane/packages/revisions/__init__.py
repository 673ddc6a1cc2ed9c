"""Package revisions: which ones a package has, and activating one."""
