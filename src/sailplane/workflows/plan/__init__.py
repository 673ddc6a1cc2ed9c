"""`sailplane plan`: runs the controllers' deciding code on a simulated cluster until it converges."""
