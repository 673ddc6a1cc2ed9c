"""A KCL module on disk, with what its kcl.mod and kcl.mod.lock say."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sailplane.api.objects import Obj, dig
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.formats.excerpts import in_file

MOD_FILE, LOCK_FILE = "kcl.mod", "kcl.mod.lock"


@dataclass(frozen=True)
class ModFile:
    """A kcl.mod or its lock file. The text is empty if there is no such file."""

    text: str
    label: str
    """What messages call the file."""

    @cached_property
    def fields(self) -> Obj:
        try:
            return tomllib.loads(self.text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            place = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error))
            problem, line = (place[1], int(place[2])) if place else (str(error), len(self.text.splitlines()))
            problem = f'it is not valid TOML: {problem}. A dependency is written as k8s = "1.31"'
            raise SailplaneError(in_file("", line, problem, self.label)) from None

    @property
    def name(self) -> str:
        return str(dig(self.fields, "package", "name") or "")

    @property
    def dependencies(self) -> dict[str, dict[str, str]]:
        """The fields of each dependency. A bare version becomes the field `version`."""
        table = self.fields.get("dependencies", {})
        if not isinstance(table, dict):
            raise self.error("dependencies", "dependencies must be a table, headed [dependencies]")
        whole = {name: each if isinstance(each, dict) else {"version": each} for name, each in table.items()}
        return {name: {key: str(value) for key, value in each.items()} for name, each in whole.items()}

    def at(self, key: str, problem: str) -> str:
        """Prefix `problem` with the line that sets `key`. The line is not quoted, since a URL may hold a login."""
        found = re.search(rf"""^[ \t]*(\[(\w+\.)?)?["']?{re.escape(key)}["']?[ \t]*[=\].]""", self.text, re.M)
        return in_file("", self.text.count("\n", 0, found.start()) + 1 if found else 1, problem, self.label)

    def error(self, key: str, problem: str) -> SailplaneError:
        return SailplaneError(self.at(key, problem))


@dataclass(frozen=True)
class Module:
    folder: Path
    root: Path
    """The folder that was fetched or stored as a whole. No path of the module may lead out of it.

    It must be a real path, without links or `..`, since the engine reports files by their real paths.
    """
    labels: Mapping[str, str] = field(default_factory=dict)
    """What messages call the folders within `root`, by their absolute paths."""

    @cached_property
    def mod(self) -> ModFile:
        return ModFile(self.text(MOD_FILE), self.label(MOD_FILE))

    @cached_property
    def lock(self) -> ModFile:
        return ModFile(self.text(LOCK_FILE), self.label(LOCK_FILE))

    def path(self, written: str | Path) -> Path:
        if not (resolved := Path(os.path.normpath(self.folder / written))).is_relative_to(self.root):
            raise SailplaneError("a path leads out of its module")
        return resolved

    def text(self, written: str | Path) -> str:
        """The file's text, or "" if it does not exist."""
        try:
            return decode_text(self.path(written).read_bytes(), self.label(written))
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except (OSError, ValueError):
            raise SailplaneError(f"{self.label(written)} cannot be read") from None

    def label(self, written: str | Path) -> str:
        return label_of(str(self.path(written)), {str(self.root): ""} | dict(self.labels))


def label_of(path: str, labels: Mapping[str, str]) -> str:
    """What messages call a file: the label of its innermost labelled folder, and its path from there."""
    folder = max((each for each in labels if path.startswith(f"{each}/")), key=len, default=None)
    return path if folder is None else labels[folder] + path.removeprefix(f"{folder}/")


def import_name(dependency: str) -> str:
    return dependency.replace("-", "_")
