"""Reads the files of a function's or a test's folder, without leaving the project."""

from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.workflows.project.file import Project

MAX_BYTES = 32 * 2**20


def source_files(project: Project, folder: Path) -> dict[str, bytes]:
    """Each file by its path within `folder`. Hidden files and links to the generated models are left out."""
    files: dict[str, bytes] = {}
    room, models = MAX_BYTES, project.inside(project.folder("schemas"))

    def read(current: Path, above: frozenset[Path]) -> None:
        nonlocal room
        for path in sorted(current.iterdir()):
            if path.name.startswith(".") or path.name == "__pycache__":
                continue
            real = project.inside(path)
            if real.is_relative_to(models) or real in above:
                continue
            if real.is_dir():
                read(path, above | {real})
            elif real.is_file():
                if (room := room - real.stat().st_size) < 0:
                    raise SailplaneError(f"{folder} holds more than {MAX_BYTES >> 20} MiB.")
                files[path.relative_to(folder).as_posix()] = real.read_bytes()

    try:
        read(folder, frozenset({project.inside(folder)}))
    except OSError as error:
        raise SailplaneError(f"cannot read {error.filename}: {error.strerror}") from None
    return files
