"""Where files are kept, and how they are written and locked."""

import asyncio
import contextlib
import errno
import fcntl
import os
import tempfile
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import platformdirs

from sailplane.errors import SailplaneError

_LOCK_RETRY = 0.1


def cache_folder() -> Path:
    named = os.environ.get("SAILPLANE_CACHE_DIR")
    return Path(named).expanduser().absolute() if named else platformdirs.user_cache_path("sailplane")


def write_private(path: Path, content: bytes) -> None:
    """Replace a file with one that only its owner can read. A crash leaves the old one or the new."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def try_lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    """Take a lock that ends when the file is closed, and so with its holder."""
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextlib.asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    """Hold a lock across processes and tasks."""
    with path.open("ab") as file:
        while not try_lock(file.fileno()):  # noqa: ASYNC110 (a blocking flock cannot be cancelled)
            await asyncio.sleep(_LOCK_RETRY)
        yield


@contextlib.contextmanager
def explaining_disk_errors(folder: Path, setting: str) -> Iterator[None]:
    """Turn a failure to use `folder` into a message that names the setting that moves it."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            problem = f"the disk that holds {folder} is full; free some space, or"
        else:
            problem = f"cannot use {error.filename or folder}: {error.strerror or error}; mend that, or"
        raise SailplaneError(f"{problem} choose another folder with {setting}") from error
