"""XRDs, and the composite resources that they define."""
