"""function-kcl. The program runs in a sandbox worker, and the controller turns its output into a response."""
