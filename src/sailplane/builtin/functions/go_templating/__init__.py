"""function-go-templating.

A template runs in the controller on a small budget, which nearly all keep to. One that spends it starts again in
a worker, with the full budget.
"""
