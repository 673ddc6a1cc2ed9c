"""Crossplane's field paths: `spec.rules[0].ports[*]`, `metadata.labels[app.kubernetes.io/name]`.

A path is parsed into segments: a string is a key and an integer an index. Brackets hold an index, or a key
that may contain dots; quotes round a key are dropped. `*` is an ordinary key except in a pattern. Every
function takes a path as text or as segments. Errors name paths and types but never values, which may be
secret.

In a plan, whatever lies within an unknown value is unknown too, and a write into one leaves it unknown.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, TypeAlias

from sailplane.errors import SailplaneError
from sailplane.formats.unknown import is_unknown, marker_for

Segment: TypeAlias = str | int
FieldPath: TypeAlias = str | Sequence[Segment]

WILDCARD = "*"
MAX_SEGMENTS = 100
# Writing beyond the end of a list pads it, so a mistyped index must not be able to fill the memory.
MAX_INDEX = 1024

_KEY = re.compile(r"[^.\[\]]+")
_NEXT = re.compile(r"\.([^.\[\]]+)|\[([^\[\]]+)\]")
_TYPE_NAMES: dict[type, str] = {
    dict: "an object",
    list: "a list",
    str: "a string",
    bool: "a boolean",
    int: "a number",
    float: "a number",
}
_INDEX = re.compile(r"[0-9]{1,10}")


class FieldPathError(SailplaneError):
    """A path is malformed, or does not fit the shape of the object."""


class MissingField(FieldPathError):
    """Nothing is at the path."""


@lru_cache(maxsize=8192)
def parse(path: str) -> tuple[Segment, ...]:
    """The segments of `path`. The empty path has none, and stands for the whole object."""
    first = _KEY.match(path)
    segments: list[Segment] = [first[0].strip("'\"")] if first else []
    position = first.end() if first else 0
    while position < len(path):
        found = _NEXT.match(path, position)
        if not found or (position == 0 and found[1]):
            raise FieldPathError(
                f"the field path {path[:200]!r} is malformed at character {position + 1}: "
                "write it like spec.items[0].name or metadata.labels[a.b/c]"
            )
        dotted, bracketed = found.groups()
        is_index = bracketed and _INDEX.fullmatch(bracketed) and int(bracketed) < 2**32
        segments.append(int(bracketed) if is_index else (dotted or bracketed).strip("'\""))
        if len(segments) > MAX_SEGMENTS:
            raise FieldPathError(f"the field path {path[:60]!r}... has more than {MAX_SEGMENTS} parts")
        position = found.end()
    return tuple(segments)


def format_path(segments: Sequence[Segment]) -> str:
    parts = (f".{key}" if isinstance(key, str) and _KEY.fullmatch(key) else f"[{key}]" for key in segments)
    return "".join(parts).removeprefix(".")


def get(obj: Any, path: FieldPath) -> Any:
    """The value at `path`, not copied, which may be null. Raises `MissingField` if it is absent or under a null."""
    segments = _segments(path)
    for depth, segment in enumerate(segments):
        if isinstance(obj, str) and is_unknown(obj):
            return marker_for(obj, *segments[depth:])
        if obj is not None:
            _check_container(obj, segments, depth)
        if obj is None or not _holds(obj, segment):
            raise MissingField(f"{format_path(segments[: depth + 1])} is not set")
        obj = obj[segment]
    return obj


def lookup(obj: Any, path: FieldPath) -> Any:
    """Like `get`, but None for what is missing."""
    try:
        return get(obj, path)
    except MissingField:
        return None


def put(obj: Any, path: FieldPath, value: Any) -> None:
    """Set `path` to `value` (not copied), making objects and lists on the way. A failure changes nothing."""
    segments = _segments(path)
    if not segments:
        raise FieldPathError("the field path to write to is empty")
    depth = 0
    _check_container(obj, segments, depth)
    while depth < len(segments) - 1 and _holds(obj, segments[depth]) and obj[segments[depth]] is not None:
        obj = obj[segments[depth]]
        depth += 1
        if is_unknown(obj):
            return
        _check_container(obj, segments, depth)
    for segment in reversed(segments[depth + 1 :]):
        value = _assign([] if isinstance(segment, int) else {}, segment, value)
    _assign(obj, segments[depth], value)


def expand(obj: Any, path: FieldPath) -> list[tuple[Segment, ...]]:
    """The paths that exist in `obj` and match `path`, where `*` is every key or index."""
    return list(_expand(obj, tuple(_segments(path)), 0))


def lies_in(path: FieldPath, places: Iterable[Sequence[Segment]]) -> bool:
    """Whether `path` equals or is below one of the paths in `places`, which may have wildcards (see `fits`)."""
    segments = tuple(_segments(path))
    return any(len(each) <= len(segments) and all(map(fits, segments, each)) for each in places)


def fits(segment: Segment, pattern: Segment) -> bool:
    """Whether a segment matches a pattern, in which `*` stands for any text and no other character is special."""
    if isinstance(pattern, int) or WILDCARD not in pattern:
        return segment == pattern or str(segment) == str(pattern)
    return fnmatchcase(str(segment), re.sub(r"[?\[]", r"[\g<0>]", pattern))


def describe_type(value: Any) -> str:
    """The JSON type of a value, with its article, for messages."""
    return _TYPE_NAMES.get(type(value), "null")


def _expand(value: Any, segments: tuple[Segment, ...], depth: int) -> Iterator[tuple[Segment, ...]]:
    if depth == len(segments) or is_unknown(value):
        yield segments
    elif segments[depth] == WILDCARD and isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield from _expand(value[key], (*segments[:depth], key, *segments[depth + 1 :]), depth + 1)
    elif value is not None:
        _check_container(value, segments, depth)
        if _holds(value, segments[depth]):
            yield from _expand(value[segments[depth]], segments, depth + 1)


def _segments(path: FieldPath) -> Sequence[Segment]:
    return parse(path) if isinstance(path, str) else path


def _holds(container: Any, segment: Segment) -> bool:
    return segment < len(container) if isinstance(segment, int) else segment in container


def _check_container(value: Any, segments: Sequence[Segment], depth: int) -> None:
    wanted = list if isinstance(segments[depth], int) else dict
    if not isinstance(value, wanted):
        raise FieldPathError(
            f"cannot reach {format_path(segments)}: {format_path(segments[:depth]) or 'the root'} "
            f"is {describe_type(value)}, not {describe_type(wanted())}"
        )


def _assign(container: Any, segment: Segment, value: Any) -> Any:
    if isinstance(segment, int) and segment >= len(container):
        if segment > MAX_INDEX:
            raise FieldPathError(f"the index {segment} is above the limit of {MAX_INDEX}")
        container.extend([None] * (segment + 1 - len(container)))
    container[segment] = value
    return container
