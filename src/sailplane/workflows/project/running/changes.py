"""Notices that a project's files have been saved.

It compares the files' sizes and times, since the systems' own notifications miss changes on the mounted folders of
containers and virtual machines.
"""

import asyncio
import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_PAUSE = 0.1
_PAUSE_FACTOR = 10
"""The pause is at least this many times as long as a look at the files, so that a large folder costs little."""
_NOT_SOURCES = ("__pycache__", "node_modules", "venv", "_output")

Snapshot = dict[str, tuple[int, int, int]]


def snapshot(paths: Iterable[Path], ignored: Collection[Path]) -> Snapshot:
    found: Snapshot = {}
    ignored = {each.resolve() for each in ignored}
    for file in (file for path in paths for file in _files(path.resolve(), ignored)):
        with suppress(OSError):  # It has gone meanwhile, or is a link that leads nowhere.
            stat = file.stat()
            found[str(file)] = stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    return found


def _files(path: Path, ignored: Collection[Path]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for parent, folders, names in os.walk(path):
        folders[:] = [each for each in folders if _counts(each) and Path(parent, each) not in ignored]
        # A log of this command's own output must not count as an edit. Behind `| tee`, only its name tells.
        logs = (".log", ".out", ".txt") if Path(parent) == path else (".log",)
        files = (Path(parent, each) for each in names if _counts(each) and not each.endswith(logs))
        yield from (each for each in files if not _is_output(each))


def _counts(name: str) -> bool:
    return not (name.startswith((".", "#")) or name.endswith("~") or name in _NOT_SOURCES)


def _is_output(file: Path) -> bool:
    with suppress(OSError):
        return any(os.path.samestat(file.stat(), os.fstat(descriptor)) for descriptor in (1, 2))
    return False


async def next_change(last: Snapshot, paths: Collection[Path], ignored: Collection[Path]) -> Snapshot:
    """Wait until the files differ from `last` and have come to rest. An editor may write one in several steps."""
    previous, took = last, 0.0
    while True:
        await asyncio.sleep(max(_PAUSE, _PAUSE_FACTOR * took))
        began = time.process_time()
        current = snapshot(paths, ignored)
        took = time.process_time() - began
        if current == previous and current != last:
            return current
        previous = current
