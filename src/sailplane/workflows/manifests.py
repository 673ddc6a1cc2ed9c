"""The objects in the files, folders and standard input that a command is given."""

import difflib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from sailplane.api.objects import GVK, Obj, Ref, name_of
from sailplane.errors import SailplaneError
from sailplane.formats.text import did_you_mean
from sailplane.formats.yaml import MAX_BYTES, Document, read_documents

SUFFIXES = (".yaml", ".yml", ".json")
_MOST_COMPARED = 1000

Location = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Manifest:
    obj: Obj = field(repr=False)
    document: Document
    at: Location = ()
    """The object's path in its YAML document. It is empty except for the items of a List."""

    @property
    def gvk(self) -> GVK:
        return GVK.of(self.obj)

    @property
    def title(self) -> str:
        return f"{self.obj['kind']} {name_of(self.obj)}".strip()

    def where(self, *path: str | int) -> str:
        return f"{self.document.source}:{self.document.line_of((*self.at, *path))}"

    def error(self, problem: str, *path: str | int) -> SailplaneError:
        return SailplaneError(f"{self.where(*path)}: {self.title}: {problem}")

    def require_name(self) -> None:
        if not name_of(self.obj):
            raise self.error("metadata.name is missing. Give the object a name.", "metadata")


def of_kind(manifests: Iterable[Manifest], kind: GVK) -> list[Manifest]:
    """Those of this group and kind, in any version."""
    return [each for each in manifests if str(each.gvk) == str(kind)]


def read_manifests(paths: Sequence[str], warn: Callable[[str], None]) -> list[Manifest]:
    """Read the objects to send to a cluster. Raise on empty input, a nameless object, or conflicting duplicates."""
    manifests = [manifest for path in dict.fromkeys(paths) for manifest in read_objects(path, warn)]
    if not manifests:
        raise SailplaneError(f"there is no object in {', '.join(paths)}; expected YAML or JSON manifests")
    first: dict[Ref, Manifest] = {}
    for manifest in manifests:
        manifest.require_name()
        ref = Ref.of(manifest.obj)
        earlier = first.setdefault(ref._replace(gvk=ref.gvk._replace(version="")), manifest)
        if earlier.obj != manifest.obj:
            raise manifest.error(f"{earlier.where()} describes the same object differently. Keep one.")
    return list(first.values())


def read_objects(path: str, warn: Callable[[str], None]) -> list[Manifest]:
    manifests: list[Manifest] = []
    for source, data in contents_of(path):
        for document in read_documents(data, source):
            for warning in document.warnings:
                warn(f"warning: {warning}")
            manifests += objects_in(document.value, document, ())
    return manifests


def contents_of(path: str) -> Iterator[tuple[str, bytes]]:
    if path == "-":
        yield "standard input", sys.stdin.buffer.read(MAX_BYTES + 1)
        return
    for file in files_under(Path(path)):
        try:
            with file.open("rb") as opened:
                yield str(file), opened.read(MAX_BYTES + 1)
        except OSError as error:
            _unreadable(error)


def files_under(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=_unreadable):
        # Hidden files and folders belong to other tools: .git, or an editor's lock and swap files.
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                yield Path(folder, name)


def _unreadable(error: OSError) -> None:
    path, hint = Path(error.filename or ""), ""
    if isinstance(error, FileNotFoundError):
        with suppress(OSError):
            hint = did_you_mean(str(path), map(str, islice(path.parent.iterdir(), _MOST_COMPARED)))
        hint = "." + (
            hint or " Check the path" + ("." if path.is_absolute() else f", which starts at {Path.cwd()}.")
        )
    raise SailplaneError(f"cannot read {error.filename}: {error.strerror}{hint}") from None


def objects_in(value: Any, document: Document, at: Location) -> Iterator[Manifest]:
    def error(problem: str, *path: str) -> SailplaneError:
        return SailplaneError(f"{document.source}:{document.line_of((*at, *path))}: {problem}")

    if not isinstance(value, dict):
        found = "a list" if isinstance(value, list) else "a plain value"
        raise error(f"expected an object with apiVersion and kind, but found {found}")
    for name in ("apiVersion", "kind"):
        if not (isinstance(value.get(name), str) and value[name]):
            raise error(_lacking(name, value), name)
    if value["kind"].endswith("List") and isinstance(value.get("items", 0), list | None):
        for index, item in enumerate(value["items"] or ()):
            yield from objects_in(item, document, (*at, "items", index))
        return
    metadata = value.get("metadata")
    if not isinstance(metadata, dict | None):
        raise error(
            "metadata must be a map. Put a space after each key's colon, as in `name: a`.", "metadata"
        )
    for name in ("name", "namespace"):
        if not isinstance((metadata or {}).get(name), str | None):
            raise error(f"metadata.{name} must be a string. Put it in quotes.", "metadata", name)
    for name in ("labels", "annotations"):
        entries = (metadata or {}).get(name) or {}
        if not isinstance(entries, dict):
            raise error(
                f"metadata.{name} must be a map. Write each entry as `key: value`, with no dash.",
                "metadata",
                name,
            )
        for key, entry in entries.items():
            if not isinstance(entry, str | None):
                raise error(
                    f"metadata.{name}[{key}] must be a string. Put it in quotes.", "metadata", name, key
                )
    yield Manifest(value, document, at)


def _lacking(name: str, value: Obj) -> str:
    if name in value:
        return f"{name} is missing, or is not a string. Every object needs one."
    if found := difflib.get_close_matches(name, list(map(str, value))[:_MOST_COMPARED], 1, 0.7):
        return f"{name} is missing. Rename {found[0]} to {name}."
    return (
        f"{name} is missing. Start each object with apiVersion and kind, and put `---` only between objects."
    )
