"""Fixes for where moto differs from AWS in a way that breaks real manifests, or lets wrong ones pass.

Each module has moto's name for one service, and a function `patch`. It is imported just before that service's first
call, so an unused service costs nothing. An added call follows botocore's model, and checks little.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec


@cache
def patch_service(name: str) -> None:
    if name.isidentifier() and find_spec(f"{__name__}.{name}"):
        import_module(f"{__name__}.{name}").patch()
