"""Reads a function's input, with errors that say where the mistake is and what would be right.

A mistake that the function's own image lets pass is no error here either. It becomes a warning in the response.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, TypeVar

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.durations import parse_duration
from sailplane.formats.fieldpath import FieldPathError, Segment, describe_type
from sailplane.formats.regexes import compile_regex
from sailplane.pipeline.contract import Request, Response, Severity, StepResult

_T = TypeVar("_T")
HEADER_FIELDS = ("apiVersion", "kind", "metadata")
TOLERATED = "ToleratedMistake"
"""The reason of a warning about a mistake that the function's own image lets pass in silence."""
_MOST_WARNINGS = 20


class InputError(SailplaneError):
    """A function's input is invalid, regardless of the XR."""


@dataclass(frozen=True, slots=True)
class Section:
    """One object of an input. A field that is null counts as absent.

    `owner` and `path` locate the object in error messages: for example `resource "db"` and `patches[0]`.
    """

    fields: Obj
    owner: str = ""
    path: tuple[Segment, ...] = ()
    role: str = "input"
    warnings: list[str] = field(default_factory=list)
    """The mistakes that were tolerated. A section shares this list with all sections beneath it."""
    ignores_unknown: bool = False
    """Whether an unknown field, here or beneath, is only worth a warning."""

    def owned_by(self, owner: str) -> "Section":
        return replace(self, owner=owner, path=())

    def where(self, *keys: Segment) -> str:
        return ", ".join(filter(None, (self.owner, fieldpath.format_path((*self.path, *keys)))))

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"invalid {self.role}: {self.where(key)} {problem}")

    def warn(self, key: str, problem: str) -> None:
        """Note a mistake that is tolerated. `problem` says what happens instead, and quotes no secret."""
        self.warnings.append(str(self.error(key, problem)))

    @contextmanager
    def tolerating(self, outcome: str) -> Iterator[None]:
        """Turn an `InputError` of the block into a warning that ends with the sentence `outcome`."""
        try:
            yield
        except InputError as error:
            stop = "" if str(error).endswith((".", "?")) else "."
            self.warnings.append(f"{error}{stop} {outcome}")

    def allow(self, *known: str) -> None:
        for key in self.fields:
            if key in known:
                continue
            if not self.ignores_unknown:
                raise self.error(key, f"is not a known field; {_suggest(key, known)}")
            self.warn(key, f"is not a known field, and is ignored; {_suggest(key, known)}")

    def has(self, key: str) -> bool:
        return self.fields.get(key) is not None

    def get(self, key: str, kind: type[_T], default: _T | None = None) -> _T:
        """The field's value. Without a default, it is required."""
        value: Any = self.fields.get(key)
        if value is None:
            if default is None:
                raise self.error(key, "is required")
            return default
        if kind is int and type(value) is float and value.is_integer():
            value = int(value)
        if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
            expected = "a whole number" if kind is int else describe_type(kind())
            hint = "; quote it" if kind is str and not isinstance(value, dict | list) else ""
            raise self.error(key, f"must be {expected}, not {describe_type(value)}{hint}")
        return value

    def text(self, key: str) -> str:
        """A required string that is not empty."""
        if not (value := self.get(key, str)):
            raise self.error(key, "must not be empty")
        return value

    def choice(self, key: str, options: Collection[str], default: str = "") -> str:
        value = self.get(key, str, "") or default
        if value not in options:
            problem = f"cannot be {value!r}" if value else "is required"
            raise self.error(key, f"{problem}; {_suggest(value, options)}")
        return value

    def field_path(self, key: str) -> tuple[Segment, ...]:
        try:
            return fieldpath.parse(self.text(key))
        except FieldPathError as error:
            raise self.error(key, f"is invalid: {error}") from None

    def regex(self, key: str, template: str = "{}") -> Any:
        pattern = template.format(self.get(key, str))
        try:
            return compile_regex(pattern)
        except SailplaneError as error:
            raise self.error(key, f"is {error}") from None

    def duration(self, key: str) -> float | None:
        text = self.get(key, str, "")
        try:
            return parse_duration(text) if text else None
        except SailplaneError as error:
            raise self.error(key, f"is invalid: {error}") from None

    def choice_or(self, key: str, options: Collection[str], default: str) -> str:
        """A choice of which upstream takes every unknown string for the default."""
        self.get(key, str, "")
        with self.tolerating(f"It counts as {default}."):
            return self.choice(key, options, default)
        return default

    def texts(self, key: str) -> list[str]:
        items = self.get(key, list, [])
        if not all(isinstance(item, str) for item in items):
            raise self.error(key, "must hold strings")
        return items

    def section(self, key: str, *known: str, required: bool = True) -> "Section":
        section = self._beneath(self.get(key, dict, None if required else {}), key)
        section.allow(*known)
        return section

    def child(self, key: str) -> "Section":
        """An optional object with any fields."""
        return self._beneath(self.get(key, dict, {}), key)

    def sections(self, key: str, *, required: bool = False) -> list["Section"]:
        items = self.get(key, list, [])
        if required and not items:
            raise self.error(key, "needs at least one item")
        for index, item in enumerate(items):
            if not isinstance(item, dict):
                raise self.error(key, f"must hold objects, but item {index} is {describe_type(item)}")
        return [self._beneath(item, key, index) for index, item in enumerate(items)]

    def _beneath(self, fields: Obj, *keys: Segment) -> "Section":
        return Section(
            fields, self.owner, (*self.path, *keys), self.role, self.warnings, self.ignores_unknown
        )


def input_of(request: Request, *known: str, ignores_unknown: bool = False) -> Section:
    section = Section(request.input or {}, ignores_unknown=ignores_unknown)
    section.allow(*HEADER_FIELDS, *known)
    return section


def with_warnings(response: Response, warnings: Iterable[str]) -> Response:
    """Add a result for each distinct warning. They go first, since nothing after a fatal result is reported."""
    messages = list(dict.fromkeys(warnings))
    if (more := len(messages) - _MOST_WARNINGS) > 0:
        messages[_MOST_WARNINGS:] = [f"{more} more warnings are not shown"]
    results = [StepResult(Severity.WARNING, message, TOLERATED) for message in messages]
    return replace(response, results=[*results, *response.results]) if results else response


def _suggest(word: str, options: Collection[str]) -> str:
    if close := get_close_matches(word[:100], options, n=1, cutoff=0.75):
        return f"did you mean {close[0]}?"
    return f"use one of {', '.join(options)}" if options else "none is defined"
