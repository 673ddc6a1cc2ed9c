"""Parsed YAML documents, which remember the line of each value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sailplane.errors import SailplaneError


class YamlError(SailplaneError):
    """Input that cannot be read. The message never quotes the input, which may be a Secret."""

    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(f"{source}:{line}: {problem}")
        self.line = line
        self.problem = problem


class Place(NamedTuple):
    """The line of a value, and the places of the values in it."""

    line: int
    children: Mapping[str | int, "Place"]


@dataclass(frozen=True, slots=True)
class Document:
    value: Any = field(repr=False)
    source: str
    place: Place = field(repr=False)
    warnings: Sequence[str] = ()
    """Likely mistakes that kubectl accepts, such as a repeated key, each with its file and line."""

    @property
    def line(self) -> int:
        return self.place.line

    def line_of(self, path: Sequence[str | int]) -> int:
        """The line of the field at `path`, or of its nearest ancestor that was written."""
        place = self.place
        for segment in path:
            if segment not in place.children:
                break
            place = place.children[segment]
        return place.line
