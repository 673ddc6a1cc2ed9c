"""`sailplane render`: the controllers' own deciding code, run on files instead of a cluster."""
