"""Go's `text/template`, with the functions of Sprig.

`lexing` makes tokens, `parsing` turns them straight into the closures of `nodes`, and those run on plain JSON
values. A template can reach only the fields of its data and the functions in the table that it was compiled
with: no attribute of a Python object is ever looked up by a name that it supplies.
"""
