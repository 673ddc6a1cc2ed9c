"""`sailplane render`: runs the controllers' own planning code on files instead of a cluster."""
