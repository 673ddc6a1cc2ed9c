"""XRDs: each becomes a CRD and a running controller for its XRs."""
