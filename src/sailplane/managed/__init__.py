"""The interface that a provider implements, and the reconciler that drives every managed resource through it."""
