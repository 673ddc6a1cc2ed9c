"""`sailplane plan`: runs the controllers' decision logic against a simulated cluster until nothing more changes."""
