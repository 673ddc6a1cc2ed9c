"""Where projects' control planes are kept, and which of them the commands in a project's folder mean.

`project run` leaves a link to its control plane, named after the project's path. It lies outside the project, so
that no file of a repository can choose the cluster that a command changes.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from sailplane.programs.folders import write_private

_ROOT = "project-folder"


def plane_named(name: str) -> Path:
    return _home() / name


def made_for(root: Path) -> Path | None:
    """The control plane that was named after the project in this folder, perhaps under its former name."""
    return next((each for each in sorted(_home().glob("[!.]*")) if root_of(each) == root.resolve()), None)


def root_of(plane: Path) -> Path | None:
    with suppress(OSError):
        return Path(os.fsdecode((plane / _ROOT).read_bytes()))
    return None


def set_root(plane: Path, root: Path) -> None:
    write_private(plane / _ROOT, os.fsencode(root.resolve()))


def link(root: Path, plane: Path) -> None:
    path = _link_of(root)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(plane)


def plane_here() -> Path | None:
    """The control plane of the project that holds the current folder, if `project run` has made one."""
    with suppress(OSError):  # The current folder may have been deleted.
        here = Path.cwd()
        return next(filter(None, map(linked_to, (here, *here.parents))), None)
    return None


def linked_to(root: Path) -> Path | None:
    return path.readlink() if (path := _link_of(root)).exists() else None


def key_of(root: Path) -> str:
    return hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:32]


def _link_of(root: Path) -> Path:
    return _home() / ".links" / key_of(root)


def _home() -> Path:
    return platformdirs.user_data_path("sailplane-projects")
