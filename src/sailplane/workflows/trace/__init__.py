"""`sailplane trace` and `sailplane why`: the tree of objects under an object, and why it is not Ready."""
