"""Plays deletions through in a copy of the cluster.

`store` stands in for the API server and its garbage collector. `admission` asks what the webhooks ask, and `finalizers`
and `managed` what the controllers do. `simulation` runs them until nothing moves.
"""
