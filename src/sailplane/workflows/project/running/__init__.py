"""`sailplane project run` and `stop`: a project on an embedded control plane of its own."""
