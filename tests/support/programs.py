"""Large programs from conda-forge that some tests need."""

import asyncio
from functools import cache

from sailplane.programs import pins
from sailplane.programs.downloads import fetch
from sailplane.programs.sources import CondaVersion, Pin

_SUBDIR = {"linux_amd64": "linux-64", "darwin_arm64": "osx-arm64"}.get(pins.this_platform(), "osx-64")
_VERSIONS = {"vault": ("vault", "2.0.1"), "helm": ("kubernetes-helm", "4.2.0")}


@cache
def program(name):
    package, version = _VERSIONS[name]
    return asyncio.run(
        fetch(Pin(name, version, CondaVersion(_SUBDIR, package, version, {name: f"bin/{name}"})))
    )
