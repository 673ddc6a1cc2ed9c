"""The informer cache: one watch per kind, and reads that subscribe to what they return."""
