"""Restricts a worker process before it reads its job.

Landlock lets it read only Python's own files and the fetched modules. A seccomp filter allows only the system calls
that computing needs: no socket, no new process, no signal to another process. Both exist only on Linux; elsewhere only
the resource limits apply.
"""

import ctypes
import os
import platform
import resource
import struct
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from sailplane.sandbox.system_calls import seccomp_filter

_LANDLOCK_CREATE, _LANDLOCK_ADD, _LANDLOCK_RESTRICT = 444, 445, 446
_READ_FILE, _READ_FOLDER = 1 << 2, 1 << 3
_FILE_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15}
_SET_SECCOMP, _NO_NEW_PRIVILEGES = 22, 38
_CAPABILITIES_V3 = 0x20080522
_SYSTEM = (
    "/usr/lib",
    "/usr/lib64",
    "/lib",
    "/lib64",
    "/usr/share/zoneinfo",
    "/dev/null",
    "/dev/urandom",
    "/etc/ld.so.cache",
)

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    return int(getattr(_libc, function)(*words))


def _landlock_version() -> int:
    return max(_call("syscall", _LANDLOCK_CREATE, None, 0, 1), 0) if sys.platform == "linux" else 0


def missing_protections() -> list[str]:
    """What a worker can still do on this machine, because Landlock or seccomp is missing."""
    has_filter = sys.platform == "linux" and seccomp_filter(platform.machine())
    return [
        *([] if _landlock_version() else ["reading files"]),
        *([] if has_filter else ["using the network"]),
    ]


class Confinement:
    """The restrictions, prepared once in the fork server so that a worker enters them in a few system calls."""

    def __init__(self, memory: int, readable: list[str]) -> None:
        self._memory = memory + _address_space()
        self._ruleset = _ruleset(readable) if _landlock_version() else None
        program = seccomp_filter(platform.machine()) if sys.platform == "linux" else b""
        self._filter = ctypes.create_string_buffer(program, len(program))

    def enter(self) -> None:
        """Restrict this process. Raise OSError if a step fails, so that no job runs half confined."""
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower limit is already set, or this is macOS, which refuses the limit.
            resource.setrlimit(resource.RLIMIT_AS, (self._memory, self._memory))
        if sys.platform != "linux":
            return
        _must("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        _must("capset", struct.pack("Ii", _CAPABILITIES_V3, 0), bytes(24))
        if self._ruleset is not None:
            _must("syscall", _LANDLOCK_RESTRICT, self._ruleset, 0)
            # The ruleset is shared with the fork server, so a job that kept it could add rules for later jobs.
            os.close(self._ruleset)
        if len(self._filter):
            program = struct.pack("HP", len(self._filter) // 8, ctypes.addressof(self._filter))
            _must("prctl", _SET_SECCOMP, 2, program, 0, 0)


def _must(function: str, *arguments: int | bytes | None) -> int:
    if (result := _call(function, *arguments)) < 0:
        raise OSError(ctypes.get_errno(), f"{function} failed")
    return result


def _address_space() -> int:
    statistics = Path("/proc/self/statm")
    return int(statistics.read_text().split()[0]) * resource.getpagesize() if statistics.exists() else 0


def _ruleset(readable: list[str]) -> int:
    rights = (1 << _FILE_RIGHTS_BY_VERSION[min(_landlock_version(), 3)]) - 1
    ruleset = _must("syscall", _LANDLOCK_CREATE, struct.pack("Q", rights), 8, 0)
    # A Python from conda or Nix has time zones of its own, and fails if it may not read them.
    zones = filter(os.path.isabs, str(sysconfig.get_config_var("TZPATH")).split(os.pathsep))
    for path in map(Path, {*sys.path, f"{sys.base_prefix}/lib", *zones, *_SYSTEM, *readable}):
        with suppress(FileNotFoundError, PermissionError):
            descriptor = os.open(path, os.O_PATH)
            allowed = _READ_FILE | (_READ_FOLDER if path.is_dir() else 0)
            _must("syscall", _LANDLOCK_ADD, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0)
            os.close(descriptor)
    return ruleset
