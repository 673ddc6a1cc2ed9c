"""Logs of bounded size: a current file, and the one before it."""

import contextlib
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from sailplane.programs.children import Child

MAX_BYTES = 10_000_000
_FOLLOW_POLL = 0.2
_OUTPUT_TAIL_BYTES = 4096


def package_log(packages: Path, name: str) -> Path:
    """A package's log. Each has its own folder, or package `a-0`'s log would look like the rotated log of `a`."""
    return packages / "logs" / name / "package.log"


def append(path: Path, data: bytes, max_bytes: int = MAX_BYTES) -> None:
    """Add to a log. What cannot be written is dropped, so that a full disk blocks no component."""
    with contextlib.suppress(OSError):
        with path.open("ab") as file:
            # Only whole lines go into the file that is about to be rotated.
            end = (data.rfind(b"\n") + 1 or len(data)) if file.tell() + len(data) >= max_bytes else 0
            file.write(data[:end] if end else data)
        if end:
            path.replace(path.with_stem(f"{path.stem}-0"))
            path.write_bytes(data[end:])


async def copy_output(child: Child, path: Path) -> bytes:
    """Append a child's output to a log until its pipe closes. Returns the output's end, which explains an exit."""
    assert child.stdout
    tail = b""
    while chunk := await child.stdout.read(65536):
        append(path, chunk)
        tail = (tail + chunk)[-_OUTPUT_TAIL_BYTES:]
    return tail


def read(path: Path, tail: int | None = None, follow: Callable[[], bool] = lambda: False) -> Iterator[bytes]:
    """Yields a log's lines, or only the last `tail` of them, and then new lines for as long as `follow()` is true."""
    with path.open("rb") as file:
        lines = _history(path, file)
        yield from lines if tail is None else deque(lines, maxlen=tail)
        yield from _follow(path, file, follow)


def _history(path: Path, current: IO[bytes]) -> Iterator[bytes]:
    # The pattern also matches the API server's rotated audit logs, which have a time after the dash.
    for earlier in sorted(path.parent.glob(f"{path.stem}-[0-9]*.log")):
        with contextlib.suppress(FileNotFoundError), earlier.open("rb") as file:
            yield from file
    yield from current


def _follow(path: Path, file: IO[bytes], follow: Callable[[], bool]) -> Iterator[bytes]:
    try:
        while follow():
            time.sleep(_FOLLOW_POLL)
            with contextlib.suppress(FileNotFoundError):
                replaced = not os.path.samestat(path.stat(), os.fstat(file.fileno()))
                yield from file
                if replaced:
                    file, finished = path.open("rb"), file
                    finished.close()
    finally:
        file.close()
