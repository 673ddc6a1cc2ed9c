"""Running a Terraform provider plugin, and speaking its gRPC protocol."""
