"""The family behind a `terraform://` package, which serves any plugin from its schema alone."""
