"""A managed resource's life, from its create to its deletion.

`resource` parses the object once. `decide` gathers the inputs for the pure rules in `rules`, `ownership`, `present` and
`absent`, and returns one of the `decisions`. `create` and `act` carry that decision out.

A `draft` is a copy of the object with this reconcile's changes to its metadata and spec, which are not yet stored.
"""
