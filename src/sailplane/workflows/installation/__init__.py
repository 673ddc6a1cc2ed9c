"""Installing a control plane into a cluster, and removing it."""
