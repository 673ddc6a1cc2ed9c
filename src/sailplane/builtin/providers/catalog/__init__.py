"""The provider for every cloud that is reached through a Terraform plugin.

`provider.py` serves the kinds and runs the plugin. `family.py` lists what a cloud must supply, and `kinds.py`
loads its catalog. Nothing in this package names a cloud.
"""
