"""function-patch-and-transform: composed resources from templates, filled in by patches.

An input is compiled once into a `templates.Program`, which finds every mistake that does not depend on an XR.
Each module holds one concept with both its compiling and its running; `function` runs a program for one XR.
"""
