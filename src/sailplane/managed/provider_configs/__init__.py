"""ProviderConfigs: which one a managed resource names, reading it, and keeping it while it is in use."""
