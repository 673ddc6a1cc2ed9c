"""A managed resource's life, from its create to its deletion.

`resource` reads the object once. `creation`, `ownership` and `rules` are pure functions of that view. `decide`
gathers their inputs and returns one of the `decisions`, and `act` carries it out.
"""
