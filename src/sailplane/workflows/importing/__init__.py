"""`sailplane import`: manifests for resources that exist already."""
