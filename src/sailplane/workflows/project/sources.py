"""Reads the files of a function's or a test's folder, without leaving the project."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.workflows.project.file import Project

MAX_BYTES = 32 * 2**20
MAX_FILES = 20_000
MAX_DEPTH = 50


def source_files(project: Project, folder: Path, most_bytes: int = MAX_BYTES) -> dict[str, bytes]:
    """Each file by its path within `folder`.

    Left out are hidden files, editors' backups, virtual environments, and links to the generated models.
    """
    files: dict[str, bytes] = {}
    room, entries = most_bytes, 0
    root, models = project.inside(project.root), project.inside(project.folder("schemas"))

    def is_models(path: Path, real: Path) -> bool:
        """After a move from one tool to the other, a function's link still leads to the former tool's folder."""
        is_former = any(real.is_relative_to(root / each) for each in (".up", "schemas"))
        return real.is_relative_to(models) or (is_former and path.name in ("model", "models"))

    def walk(current: Path, above: tuple[Path, ...]) -> Iterator[tuple[Path, Path]]:
        nonlocal entries
        for path in sorted(current.iterdir()):
            if _is_clutter(path):
                continue
            # Folders count too, since a few links between them can make the same ones appear without end.
            if (entries := entries + 1) > MAX_FILES or len(above) > MAX_DEPTH:
                raise SailplaneError(
                    f"{folder} holds more than {MAX_FILES:,} files, or folders more than {MAX_DEPTH} deep. "
                    "Move what its source does not need."
                )
            real = project.inside(path)
            if is_models(path, real) or real in above:
                continue
            if real.is_dir():
                yield from walk(path, (*above, real))
            elif real.is_file():
                yield path, real
            elif not real.exists():
                raise SailplaneError(f"{path} is a link to nothing. Mend it, or remove it.")

    try:
        for path, real in walk(folder, (project.inside(folder),)):
            if (room := room - real.stat().st_size) < 0:
                raise SailplaneError(
                    f"{folder} holds more than {most_bytes >> 20} MiB. Move what its source does not need."
                )
            files[path.relative_to(folder).as_posix()] = real.read_bytes()
    except OSError as error:
        raise SailplaneError(f"cannot read {error.filename}: {error.strerror}") from None
    return files


def is_leftover(folder: Path) -> bool:
    """Whether the folder has no source, as when Git has removed a function and left the files that it ignores."""
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            path = Path(parent, name)
            if _is_clutter(path) or (path.is_symlink() and name in ("model", "models")):
                folders[:] = (each for each in folders if each != name)
            elif path.is_symlink() or name in files:
                return False
    return not folder.is_symlink() and os.access(folder, os.R_OK)


def _is_clutter(path: Path) -> bool:
    name = path.name
    is_editors = name.endswith("~") or (name.startswith("#") and name.endswith("#"))
    return name.startswith(".") or name == "__pycache__" or is_editors or (path / "pyvenv.cfg").exists()


def origin_of(project: Project, folder: Path) -> str:
    """The folder's path from the project's root, with which errors name its files."""
    return folder.relative_to(project.root).as_posix()


def texts_of(files: Mapping[str, bytes], origin: str, suffixes: tuple[str, ...]) -> dict[str, str]:
    """The files that end in one of `suffixes` as text, whatever their encoding and their line ends."""
    return {
        name: decode_text(data, f"{origin}/{name}").replace("\r\n", "\n")
        for name, data in files.items()
        if name.endswith(suffixes)
    }


def encoded(texts: Mapping[str, str], folder: str = "") -> dict[str, bytes]:
    return {folder + name: text.encode() for name, text in texts.items()}
