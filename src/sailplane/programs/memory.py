"""How much memory programs take. Mapped files are left out, since the system can drop those pages."""

from contextlib import suppress

import psutil


def private_memory(pid: int, *, with_itself: bool = True) -> int:
    """In bytes, of the process and its descendants."""
    total = 0
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for each in [process] * with_itself + process.children(recursive=True):
            with suppress(psutil.Error):
                used = each.memory_info()
                total += used.rss - getattr(used, "shared", 0)
    return total
