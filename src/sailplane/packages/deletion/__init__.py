"""When a package may be deleted, given the objects that would go with it."""
