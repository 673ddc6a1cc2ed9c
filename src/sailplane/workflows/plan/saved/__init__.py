"""`plan --out` and `apply --plan`. Read `saving` and `applying` first.

A saved plan holds the inputs of a plan and its result. Applying it plans those inputs again, and goes on only if the
result is the same.
"""
