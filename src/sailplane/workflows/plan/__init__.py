"""`sailplane plan`: the controllers' own deciding code, run on a copy of the cluster until nothing moves."""
