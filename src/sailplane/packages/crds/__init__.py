"""A Provider's CRDs: installing them, activating them, and starting their controllers."""
