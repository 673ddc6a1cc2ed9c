"""The cache folder, atomic writes of private files, and messages for disk errors."""

import contextlib
import errno
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from sailplane.errors import SailplaneError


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
