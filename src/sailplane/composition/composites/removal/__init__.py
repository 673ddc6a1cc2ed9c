"""What happens to composed resources that a pipeline no longer returns: deleted, held or renamed."""
