"""function-go-templating.

A template first runs in the controller's own process with a small budget of steps, which is enough for nearly all. One
that exceeds it is run again in a sandbox worker, with the full budget.
"""
