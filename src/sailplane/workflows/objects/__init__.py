"""`apply` and `delete`, and the code for listing objects and waiting for them that other commands share."""
