"""The contract that a provider fulfils, and the driver of a managed resource's life."""
