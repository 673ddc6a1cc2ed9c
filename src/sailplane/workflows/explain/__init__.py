"""`sailplane explain`: the fields of a built-in kind, from its catalog row or else from its CRD."""
