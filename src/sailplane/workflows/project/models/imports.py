"""What a function's source asks of the models."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from sailplane.workflows.project.models.errors import MissingModelError

VERSION = re.compile(r"v\d+((alpha|beta)\d+)?")


@dataclass(frozen=True, slots=True)
class Place:
    file: str
    line: int

    def error(self, problem: str) -> MissingModelError:
        return MissingModelError(self.file, self.line, problem)


@dataclass(frozen=True, slots=True)
class Import:
    path: tuple[str, ...]
    """The package's path below the models' root."""
    place: Place
    names: Mapping[str, Place] = field(default_factory=dict)
    """The names that the source takes from the package, each with its first use."""
    root: str = ""
    """The name by which the source knows the models' root, where the generated code must repeat it."""
    as_strings: tuple[str, ...] = ()
    """Those of Kubernetes' types that the source takes for plain strings."""


class Lines:
    """Turns offsets in a text into places. It takes linear time if the offsets ascend."""

    def __init__(self, file: str, text: str) -> None:
        self._file, self._text = file, text
        self._offset, self._line = 0, 1

    def place(self, offset: int) -> Place:
        if offset < self._offset:
            self._offset, self._line = 0, 1
        self._line += self._text.count("\n", self._offset, offset)
        self._offset = offset
        return Place(self._file, self._line)


def blanked(found: re.Match[str]) -> str:
    """White space with as many line ends as the match, to take the place of a comment or a string."""
    return " " + "\n" * found[0].count("\n")
