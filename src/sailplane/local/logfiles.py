"""Logs of bounded size: a current file, and the one before it."""

import contextlib
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

MAX_BYTES = 10_000_000
_FOLLOW_POLL = 0.2


def package_log(packages: Path, name: str) -> Path:
    """Each has a folder, since a name may look like that of an earlier file."""
    return packages / "logs" / name / "package.log"


def append(path: Path, data: bytes, max_bytes: int = MAX_BYTES) -> None:
    """Add to a log. What cannot be written is dropped, so that a full disk blocks no component."""
    with contextlib.suppress(OSError):
        with path.open("ab") as file:
            # Only whole lines go into the file that is about to be put aside.
            end = (data.rfind(b"\n") + 1 or len(data)) if file.tell() + len(data) >= max_bytes else 0
            file.write(data[:end] if end else data)
        if end:
            path.replace(path.with_stem(f"{path.stem}-0"))
            path.write_bytes(data[end:])


def read(path: Path, tail: int | None = None, follow: Callable[[], bool] = lambda: False) -> Iterator[bytes]:
    """A log's lines, or its last `tail`; then those that arrive, for as long as `follow` says."""
    with path.open("rb") as file:
        lines = _history(path, file)
        yield from lines if tail is None else deque(lines, maxlen=tail)
        yield from _follow(path, file, follow)


def _history(path: Path, current: IO[bytes]) -> Iterator[bytes]:
    # The API server names its earlier audit logs in this way too, with a time after the dash.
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
