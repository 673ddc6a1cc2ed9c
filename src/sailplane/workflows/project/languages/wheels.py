"""Installs a Python function's requirements into the cache, with the user's pip or uv.

Only wheels are taken, because installing one runs none of its code.
"""

import importlib.metadata
import importlib.util
import os
import re
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from packaging import requirements

from sailplane.builtin.functions.embedded import bundles
from sailplane.errors import SailplaneError
from sailplane.formats.excerpts import last_lines, without_logins
from sailplane.oci.settings import RegistrySettings
from sailplane.programs import children
from sailplane.workflows.project.languages.requirements import SDK, Requirement

OF_THE_SDK = (
    SDK,
    "click",
    "grpcio",
    "grpcio-reflection",
    "protobuf",
    "pydantic",
    "pydantic-core",
    "structlog",
)
"""A worker has loaded the SDK before it gets its job, so a function gets our versions of these."""
_MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
_GLIBC_MINORS = range(17, 37)
_SECONDS = 900.0


async def for_workers(
    required: Sequence[Requirement], settings: RegistrySettings, say: Callable[[str], None]
) -> list[str]:
    """The digest of the bundle that has what the workers lack. Empty if they lack nothing."""
    lacking = [each for each in required if each.name not in OF_THE_SDK and _applies(each)]
    if all(map(_is_installed, lacking)):
        return []
    platform = f"{sys.implementation.cache_tag} {sysconfig.get_platform()}"
    pip, uv = ["--compile"], ["--python", sys.executable, "--compile-bytecode"]
    return [await _installed(lacking, platform, pip, uv, settings, say)]


async def for_image(
    required: Sequence[Requirement],
    settings: RegistrySettings,
    say: Callable[[str], None],
    architecture: str,
    python: str,
) -> Path:
    """A site-packages folder for Linux with glibc 2.36 or later. It has the SDK even if that is not required."""
    if architecture not in _MACHINES:
        raise SailplaneError(f"a Python function cannot be built for {architecture}. Use amd64 or arm64.")
    if all(each.name != SDK for each in required):
        ours = requirements.Requirement(f"{SDK}=={importlib.metadata.version(SDK)}")
        required = [*required, Requirement(ours, "")]
    machine = _MACHINES[architecture]
    tags = [*(f"manylinux_2_{minor}" for minor in reversed(_GLIBC_MINORS)), "manylinux2014"]
    pip = ["--no-compile", f"--python-version={python}", *(f"--platform={tag}_{machine}" for tag in tags)]
    uv = ["--python", sys.executable, f"--python-version={python}", f"--python-platform={machine}-{tags[0]}"]
    digest = await _installed(required, f"{python} linux {machine}", pip, uv, settings, say)
    return bundles.load(digest, settings).folder


def _applies(requirement: Requirement) -> bool:
    try:
        return requirement.parsed.marker is None or requirement.parsed.marker.evaluate()
    except (ValueError, KeyError):
        raise SailplaneError(f"{requirement.place}: its marker cannot be evaluated. Correct it.") from None


def _is_installed(requirement: Requirement) -> bool:
    try:
        version = importlib.metadata.version(requirement.name)
    except importlib.metadata.PackageNotFoundError:
        return False
    return not requirement.parsed.extras and requirement.parsed.specifier.contains(version, prereleases=True)


async def _installed(
    required: Sequence[Requirement],
    platform: str,
    pip_flags: Sequence[str],
    uv_flags: Sequence[str],
    settings: RegistrySettings,
    say: Callable[[str], None],
) -> str:
    listing = "".join(sorted({f"{each.line}\n" for each in required}))

    async def install(folder: Path) -> None:
        file = required[0].place.rpartition(":")[0] or "a Python function"
        if importlib.util.find_spec("pip"):
            argv = [sys.executable, "-P", "-m", "pip", "install", "--no-input", *pip_flags]
        elif uv := shutil.which("uv") or shutil.which("uv", path=sysconfig.get_path("scripts")):
            argv = [uv, "pip", "install", *uv_flags]
        else:
            raise SailplaneError(
                f"{file} requires packages, and there is nothing to install them with. "
                f"Install uv, or run `{sys.executable} -m ensurepip`."
            )
        # A list with hashes is complete, and the installer would demand hashes for what was taken out of it.
        argv += ["--no-deps"] if all(each.hashes for each in required) else []
        argv += ["--quiet", "--only-binary=:all:", f"--target={folder}", "-r", "requirements.txt"]
        say(f"Installing the wheels that {file} requires: {', '.join(each.name for each in required)}")
        with tempfile.TemporaryDirectory(dir=settings.section("scratch")) as scratch:
            Path(scratch, "requirements.txt").write_text(listing)
            done = await children.run(argv, env=os.environ, timeout=_SECONDS, cwd=Path(scratch))
        if done.returncode:
            raise _failure(required, without_logins(done.stderr.decode(errors="replace")), file)

    inputs = {"requirements": listing.encode(), "platform": platform.encode()}
    return await bundles.made(inputs, install, "wheels", "", settings)


def _failure(required: Sequence[Requirement], log: str, file: str) -> SailplaneError:
    words = set(re.findall(r"[a-z0-9-]+", re.sub(r"[_.]+(?=\w)", "-", log.lower())))
    culprit = next((each for each in required if each.name in words and each.place), None)
    what = f"{culprit.place}: {culprit.parsed}" if culprit else f"{file}: its requirements"
    return SailplaneError(
        f"{what} cannot be installed. Check the name and the version, that there is a wheel of it, "
        f"and that the package index can be reached.{last_lines(log, 3)}"
    )
