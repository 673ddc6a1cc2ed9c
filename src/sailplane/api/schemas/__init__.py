"""OpenAPI schemas of kinds: building CRDs from typed models, and pruning values to a schema."""
