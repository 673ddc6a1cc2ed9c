"""Large programs from conda-forge that some tests need."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import rattler
from filelock import FileLock

from sailplane.programs import pins
from sailplane.programs.downloads import fetch
from sailplane.programs.folders import cache_folder
from sailplane.programs.sources import CHANNEL, CondaVersion, Pin

_TARGET = pins.this_platform()
_VAULT = CondaVersion(pins.conda_subdir(_TARGET), "vault", "2.0.1", {"vault": "bin/vault"})
_TOFU = CondaVersion(pins.conda_subdir(_TARGET), "opentofu", "1.11.5", {"tofu": "bin/tofu"})
_PINS = {
    "tofu": Pin("tofu", _TOFU.version, _TOFU),
    "vault": Pin("vault", _VAULT.version, _VAULT),
    "helm": pins.helm(_TARGET),
}


def _run(work):
    with ThreadPoolExecutor(1) as thread:  # The caller may be in an event loop.
        return thread.submit(asyncio.run, work).result()


@cache
def program(name):
    return fetched(_PINS[name])


def fetched(pin):
    return _run(fetch(pin))


@cache
def environment(package, version):
    """The folder `bin` of a package that needs its dependencies beside it."""

    async def install():
        packages = await rattler.solve(
            [CHANNEL], [f"{package} {version}.*"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(packages, prefix, show_progress=False)

    prefix = cache_folder() / "environments" / f"{package}-{version}"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "installed").exists():
            _run(install())
            (prefix / "installed").touch()
    return prefix / "bin"
