"""What works on which kind of computer.

`scripts/setup-venv.sh` runs this file before anything is installed, with whatever Python 3 is at hand. So it imports
only the standard library, and uses no recent syntax.
"""

from __future__ import annotations

import os
import platform
import re
import sys
from contextlib import suppress
from typing import NamedTuple

# These are the oldest systems for which every dependency has a wheel.
OLDEST_GLIBC, OLDEST_MACOS = (2, 28), (13, 0)
_PROCESSORS = {"x86_64": "amd64", "aarch64": "arm64"}
_SUPPORTED = "Linux and macOS, on x86-64 and 64-bit Arm"


class Machine(NamedTuple):
    system: str
    """Go's name for it, such as `linux` or `darwin`."""
    processor: str
    """Go's name for it, such as `amd64` or `arm64`."""
    version: tuple[int, ...] = ()
    """The version of macOS, or on Linux that of glibc. It is empty on a Linux with another C library."""

    @property
    def target(self) -> str:
        return f"{self.system}_{self.processor}"


def this_machine() -> Machine:
    system, processor = platform.system().lower(), platform.machine().lower()
    version = platform.mac_ver()[0]
    if system == "linux":
        with suppress(ValueError, OSError):  # Only glibc knows this name.
            version = os.confstr("CS_GNU_LIBC_VERSION") or ""
    numbers = tuple(map(int, re.findall(r"\d+", version)[:2]))
    return Machine(system, _PROCESSORS.get(processor, processor), numbers)


def why_unsupported(machine: Machine) -> str | None:
    """Why Sailplane cannot be installed on the machine, and what to do instead. None means that it can."""
    system, processor, version = machine
    if system.startswith(("windows", "cygwin", "mingw", "msys")):
        return "Sailplane does not run on Windows itself. Install it in WSL 2, where it runs as on Linux"
    if system not in ("linux", "darwin") or processor not in _PROCESSORS.values():
        return f"Sailplane runs on {_SUPPORTED}, and this is {system} on {processor}"
    if system == "linux" and version < OLDEST_GLIBC:
        found = f"glibc {_dotted(version)}" if version else "another C library, such as Alpine's musl"
        return (
            f"Sailplane needs glibc {_dotted(OLDEST_GLIBC)} or later, and this Linux has {found}. "
            "Run it in a container with glibc, such as python:3.13-slim"
        )
    # Every macOS from 11 on tells a Python that was built for an older one that it is 10.16.
    if system == "darwin" and () < version < OLDEST_MACOS and version != (10, 16):
        return (
            f"Sailplane needs macOS {OLDEST_MACOS[0]} or later, and this is {_dotted(version)}. "
            "Upgrade macOS, or run Sailplane in a Linux container or virtual machine"
        )
    return None


def why_no_control_plane(machine: Machine) -> str | None:
    """Why the embedded control plane's servers cannot be downloaded for the machine. None means that they can."""
    if machine.target != "darwin_amd64":
        return why_unsupported(machine)
    return (
        "the embedded control plane does not run on Intel Macs, because neither Kubernetes nor conda-forge "
        "builds kube-apiserver for them. `sailplane render`, `validate` and `test` work here, and so do the "
        "commands that use a cluster of yours. For the rest, use a Linux container or virtual machine. "
        "If this Mac has Apple silicon, install Sailplane again with a Python for arm64"
    )


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


if __name__ == "__main__":
    check = why_no_control_plane if "--control-plane" in sys.argv else why_unsupported
    problem = check(this_machine())
    sys.exit(f"error: {problem}" if problem else 0)
