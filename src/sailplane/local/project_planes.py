"""Where projects' control planes are kept, and which of them the commands in a project's folder mean.

`project run` leaves a link to its control plane, named after the project's path. It lies outside the project, so
that no file of a repository can choose the cluster that a command changes.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs


def plane_named(name: str) -> Path:
    return _home() / name


def link(root: Path, plane: Path) -> None:
    path = _link_of(root)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(plane)


def plane_here() -> Path | None:
    """The control plane of the project that holds the current folder, if `project run` has made one."""
    with suppress(OSError):  # The current folder may have been deleted.
        here = Path.cwd()
        links = map(_link_of, (here, *here.parents))
        return next((each.readlink() for each in links if each.exists()), None)
    return None


def _link_of(root: Path) -> Path:
    return _home() / ".links" / hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:32]


def _home() -> Path:
    return platformdirs.user_data_path("sailplane-projects")
