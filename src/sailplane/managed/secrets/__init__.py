"""The Secrets of a managed resource: those that its spec reads, and its connection secret."""
