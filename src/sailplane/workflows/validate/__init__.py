"""`sailplane validate`: finds mistakes in manifests, without a cluster."""
