"""Leader election and sharding: which replica reconciles which objects."""
