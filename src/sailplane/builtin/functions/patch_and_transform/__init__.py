"""function-patch-and-transform: composed resources from templates, filled in by patches.

An input is compiled once into a `templates.Program`. Compiling finds every mistake that does not depend on an XR. Each
module compiles and runs one concept, such as patches; `function` runs a whole program for one XR.
"""
