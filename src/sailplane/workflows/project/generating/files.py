"""How the generators find their input and write their output."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sailplane.api.objects import GVK
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.workflows.manifests import Manifest, read_objects
from sailplane.workflows.project.file import Project

_LABEL = re.compile(r"[a-z](?:[a-z0-9-]{0,61}[a-z0-9])?")


def require_label(text: str, what: str) -> None:
    if not _LABEL.fullmatch(text):
        raise SailplaneError(
            f"{text!r} is not valid as {what}. Use at most 63 lower-case letters, digits and '-', "
            "start with a letter, and end with a letter or a digit"
        )


def input_file(project: Project, given: Path) -> Path:
    """Crossplane's CLI reads paths from the project's root. One that a shell completed in a subfolder works too."""
    is_from_here = given.exists() and Path.cwd().is_relative_to(project.root.resolve())
    path = given if is_from_here else project.root / given
    if not project.inside(path).is_file():
        raise SailplaneError(f"there is no file {path}. Give its path from the project's folder")
    return path


def api_file(project: Project, given: Path | None, usual: str) -> Path:
    """Where to write within the APIs folder. The user may give a path with or without that folder."""
    apis = project.folder("apis")
    is_from_root = given and (project.root / given).is_relative_to(apis)
    path = (project.root if is_from_root else apis) / (given or usual)
    project.inside(path)
    if path.suffix not in (".yaml", ".yml"):
        raise SailplaneError(f"{path} would not be read as part of the project. End its name with .yaml")
    return path


def read_one(path: str, say: Callable[[str], None], kind: GVK | None = None) -> Manifest:
    """The file's only object, or its only object of `kind`."""
    objects = read_objects(path, say)
    found = [each for each in objects if kind is None or str(each.gvk) == str(kind)]
    if len(found) != 1:
        source, wanted = "standard input" if path == "-" else path, kind.kind if kind else "object"
        raise SailplaneError(f"{source} must hold one {wanted}, and holds {described(objects)}")
    return found[0]


def require_new(path: Path, cure: str) -> None:
    if path.exists() or path.is_symlink():
        raise SailplaneError(f"{path} exists already. {cure}")


def write_text(path: Path, text: str) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SailplaneError(f"cannot write {error.filename or path}: {error.strerror or error}") from None


def described(objects: list[Manifest]) -> str:
    """What a file holds in place of the one object that a command needs, and what to do about that."""
    if not objects:
        return "0"
    return f"{some_of(each.title for each in objects)}. Name a file that has only the one that you mean"
