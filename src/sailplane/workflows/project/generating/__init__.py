"""The commands that write a project's first files, and that convert XRDs and XRs."""
