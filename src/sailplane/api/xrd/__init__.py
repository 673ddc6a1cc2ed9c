"""What an XRD defines: the CRDs of its XRs and claims, and which edits of its schema are safe."""
