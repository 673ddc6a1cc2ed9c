"""Keeps generated models on disk, so that a later command loads no provider's catalog.

An entry is named by what the source imports. It records the fingerprint of the project's kinds, and is used only
while that holds.
"""

import contextlib
import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec

import sailplane
from sailplane.programs.folders import cache_folder, write_private
from sailplane.workflows.project.models.imports import Import

_MOST_ENTRIES = 200


class Entry(msgspec.Struct, frozen=True):
    fingerprint: str
    files: dict[str, str]


def path_for(project_file: Path, language: str, imports: Sequence[Import]) -> Path:
    wanted = sorted({(each.root, each.as_strings, each.path, tuple(sorted(each.names))) for each in imports})
    key = repr((generator_stamp(), str(project_file.absolute()), language, wanted))
    return cache_folder() / "models" / f"{hashlib.sha256(key.encode(errors='replace')).hexdigest()}.json"


def load(path: Path) -> Entry | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Entry)
    except (OSError, msgspec.DecodeError):
        return None


def save(path: Path, entry: Entry) -> None:
    """A cache that cannot be written only costs time, so that is no error."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_private(path, msgspec.json.encode(entry))
        entries = sorted(path.parent.glob("*.json"), key=lambda each: each.stat().st_mtime_ns)
        for each in entries[:-_MOST_ENTRIES]:
            each.unlink()


@cache
def generator_stamp() -> str:
    """Changes with any of Sailplane's code or catalogs, also in a checkout, where the version stays the same."""
    digest, folders = hashlib.sha256(), [str(Path(sailplane.__file__).parent)]
    while folders:
        for each in sorted(os.scandir(folders.pop()), key=lambda entry: entry.name):
            if not each.is_dir():
                digest.update(f"{each.name!a} {each.stat().st_size} {each.stat().st_mtime_ns}\n".encode())
            elif each.name != "__pycache__":
                folders.append(each.path)
    return digest.hexdigest()
