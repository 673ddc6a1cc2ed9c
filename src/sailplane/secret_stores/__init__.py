"""Connection details outside this cluster's Secrets: `publishConnectionDetailsTo` and its StoreConfig."""
