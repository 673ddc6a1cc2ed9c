"""A resource's Terraform state, which is stored on its object instead of in a state file."""
