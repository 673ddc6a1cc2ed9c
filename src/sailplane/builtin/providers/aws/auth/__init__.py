"""From a ProviderConfig to AWS credentials, and the renewal of those that expire."""
