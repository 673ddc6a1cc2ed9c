"""How much memory programs take. Mapped files are left out, since the system can drop those pages."""

import ctypes
import gc
import math
from contextlib import suppress
from dataclasses import dataclass

import psutil

from sailplane.errors import SailplaneError
from sailplane.formats.quantities import parse_quantity


def private_memory(pid: int, *, with_itself: bool = True) -> int:
    """The memory of a process and its descendants, in bytes."""
    total = 0
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for each in ([process] if with_itself else []) + process.children(recursive=True):
            with suppress(psutil.Error):
                used = each.memory_info()
                total += used.rss - getattr(used, "shared", 0)
    return total


def release_unused() -> None:
    """Return this process's unused memory to the system.

    Python collects garbage by object count, and the few objects that a closed TLS connection leaves hold large
    buffers. glibc also keeps free pages in the middle of its heap until it is told to trim.
    """
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


@dataclass(frozen=True, slots=True)
class Size:
    """Resource limits as Kubernetes quantities."""

    memory: str | None = None
    cpu: str | None = None


class Allowance:
    """The resource limits of a provider's plugin processes. Several packages share them, so the largest limit wins."""

    def __init__(self) -> None:
        self.sizes: dict[str, Size] = {}

    @property
    def memory(self) -> str | None:
        limits = [each.memory for each in self.sizes.values() if each.memory]
        return max(limits, key=parse_quantity, default=None)

    def variables(self) -> dict[str, str]:
        """The limits as Go's environment variables: soft limits, as a kill mid-create could lose a resource's ID."""
        cpus = [math.ceil(parse_quantity(each.cpu)) for each in self.sizes.values() if each.cpu]
        memory = {"GOMEMLIMIT": str(int(parse_quantity(self.memory) * 0.8))} if self.memory else {}
        return memory | ({"GOMAXPROCS": str(max(*cpus, 1))} if cpus else {})

    def require_fit(self, pid: int) -> None:
        if self.memory and (used := private_memory(pid)) > parse_quantity(self.memory):
            detail = f", for the plugin needs over {used >> 25 << 5}Mi to start"
            raise SailplaneError(out_of_memory(self.memory, detail))


def out_of_memory(limit: str | None, detail: str = "") -> str:
    return (
        f"It ran out of memory{f' at its limit of {limit}' if limit else ''}{detail}. "
        "Raise resources.limits.memory in the package's DeploymentRuntimeConfig or ControllerConfig."
    )
