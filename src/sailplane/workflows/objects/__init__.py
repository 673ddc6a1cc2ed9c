"""`apply` and `delete`, and the listing of and waiting for objects that commands share."""
