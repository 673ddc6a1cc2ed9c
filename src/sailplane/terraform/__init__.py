"""The bridge to Terraform provider plugins."""
