"""`project build` and `project push`: a project as a Configuration package, and its functions as images."""
