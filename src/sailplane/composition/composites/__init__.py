"""Composite resources (XRs).

`plan.decide` and `deletion.decide_deletion` read through a Reader and return writes as values; `status` turns a plan
and the results of its writes into the XR's status. Only `controller` writes.
"""
