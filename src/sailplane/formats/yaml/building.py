"""Builds one document from libyaml's events.

PyYAML's own tree builder recurses without a bound. Working from events lets the limits on depth and aliases stop a
runaway input while it is being read.
"""

import base64
import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import yaml

from sailplane.formats.yaml.documents import Document, Place, YamlError
from sailplane.formats.yaml.scalars import Scalar, resolve

MAX_DEPTH = 200
MAX_ALIASED_BYTES = 16 * 2**20
TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"

_VALUE_BYTES = 32
_STANDARD = "tag:yaml.org,2002:"
_TAGGED_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_LEADING_ZERO = re.compile(r"[-+]?0[0-9_]+")


_Places: TypeAlias = dict[str | int, Place]
_Node: TypeAlias = tuple[Any, int, _Places]
"""A value, its line, and the places of the values in it. A plain tuple, since one is made for each value."""


class _Anchored(NamedTuple):
    node: _Node
    size: int
    height: int


@dataclass(slots=True)
class AliasBudget:
    """The bytes that aliases may still expand to. A stream's documents share it, so splitting cannot evade it."""

    remaining: int = MAX_ALIASED_BYTES


class Builder:
    def __init__(
        self, next_event: Callable[[], Any], source: str, budget: AliasBudget, first_line: int
    ) -> None:
        self._next_event = next_event
        self._source = source
        self._budget = budget
        self._first_line = first_line
        self._anchors: dict[str, _Anchored] = {}
        self._warnings: list[str] = []
        # The size and the greatest depth of what has been read. An anchor's own are the growth of these across it.
        self._size = 0
        self._deepest = 0

    def document(self) -> Document:
        value, line, children = self._node(self._next_event(), 0)
        return Document(value, self._source, Place(line, children), self._warnings)

    def _node(self, event: Any, depth: int) -> _Node:
        if depth > self._deepest:
            self._descend(event, depth)
        if type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        line, size, deepest = self._first_line + event.start_mark.line, self._size, self._deepest
        if event.anchor:
            self._deepest = depth
        self._size += _VALUE_BYTES
        if type(event) is yaml.ScalarEvent:
            self._size += len(event.value)
            node: _Node = self._scalar(event), line, {}
        elif type(event) is yaml.SequenceStartEvent:
            node = self._sequence(line, depth)
        else:
            node = self._mapping(line, depth)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(node, self._size - size, self._deepest - depth)
            self._deepest = max(self._deepest, deepest)
        return node

    def _descend(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(event, TOO_DEEP)
        self._deepest = max(self._deepest, depth)

    def _alias(self, event: Any, depth: int) -> _Node:
        if event.anchor not in self._anchors:
            raise self._error(
                event, "this alias has no complete anchor before it; quote a string that starts with *"
            )
        (value, line, children), size, height = self._anchors[event.anchor]
        self._descend(event, depth + height)
        self._size += size
        self._budget.remaining -= size
        if self._budget.remaining < 0:
            raise self._error(event, f"aliases expand to more than {MAX_ALIASED_BYTES >> 20} MiB")
        # A copy, so that changing one use of an anchor never changes another.
        return json.loads(json.dumps(value)), line, children

    def _sequence(self, line: int, depth: int) -> _Node:
        items: list[Any] = []
        places: _Places = {}
        while type(event := self._next_event()) is not yaml.SequenceEndEvent:
            item, item_line, children = self._node(event, depth + 1)
            places[len(items)] = Place(item_line, children)
            items.append(item)
        return items, line, places

    def _mapping(self, line: int, depth: int) -> _Node:
        value: dict[str, Any] = {}
        places: _Places = {}
        written: dict[str, int] = {}
        while type(event := self._next_event()) is not yaml.MappingEndEvent:
            key = self._node(event, depth + 1)[0]
            item, _, children = self._node(self._next_event(), depth + 1)
            if key == "<<" and type(event) is yaml.ScalarEvent and not event.style:
                # As in kubectl, and unlike the YAML standard, a merge overrides the keys written above it.
                for merged, merged_places in self._merged(event, item, children):
                    value.update(merged)
                    places.update(merged_places)
                continue
            name = self._key(event, key)
            if name in written:
                cure = ". If another object starts here, put `---` before it" if name == "apiVersion" else ""
                self._warn(
                    event, f"this key repeats the one on line {written[name]}; the last one counts{cure}"
                )
            written[name] = self._first_line + event.start_mark.line
            value[name] = item
            places[name] = Place(written[name], children)
        return value, line, places

    def _merged(self, event: Any, value: Any, places: _Places) -> list[tuple[Any, Mapping[str | int, Place]]]:
        """The mappings that a merge key names, lowest precedence first, each with the places of its values."""
        mappings: list[tuple[Any, Mapping[str | int, Place]]] = [(value, places)]
        if isinstance(value, list):
            mappings = [(item, place.children) for item, place in zip(value, places.values(), strict=True)]
        if not all(isinstance(mapping, dict) for mapping, _ in mappings):
            raise self._error(event, "the merge key << takes a mapping or a list of mappings")
        return mappings[::-1]

    def _key(self, event: Any, key: Any) -> str:
        if isinstance(key, str):
            return key
        if key is None or isinstance(key, dict | list):
            raise self._error(event, "a key must be a string; quote it, or the value if that starts with {{")
        if isinstance(key, bool):
            self._warn(event, f"this key is read as {json.dumps(key)}; quote it to keep its spelling")
        return json.dumps(key)

    def _scalar(self, event: Any) -> Scalar:
        text: str = event.value
        if event.tag:
            return self._tagged(event)
        if event.style:
            return text
        if isinstance(value := resolve(text), str):
            return value
        self._require_finite(event, value)
        if _LEADING_ZERO.fullmatch(text):
            self._warn(
                event, "a number with a leading zero loses it, and may be octal; quote it if it is an ID"
            )
        return value

    def _require_finite(self, event: Any, value: Scalar) -> None:
        if isinstance(value, float) and not math.isfinite(value):
            raise self._error(event, "JSON has no infinity or NaN; quote the value if it is a string")

    def _tagged(self, event: Any) -> Scalar:
        tag = event.tag.removeprefix(_STANDARD)
        if tag in _TAGGED_TYPES:
            self._require_finite(event, value := resolve(event.value))
            if type(value) not in _TAGGED_TYPES[tag]:
                raise self._error(event, f"the value does not fit its tag !!{tag}")
            return value
        if tag == "binary":
            try:
                return base64.b64decode("".join(event.value.split()), validate=True).decode(errors="replace")
            except ValueError:
                raise self._error(event, "a !!binary value must be base64") from None
        if tag == event.tag:
            self._warn(event, "a tag is ignored; quote a string that starts with !")
        return str(event.value)

    def _line(self, event: Any) -> int:
        return self._first_line + int(event.start_mark.line)

    def _error(self, event: Any, problem: str) -> YamlError:
        return YamlError(self._source, self._line(event), problem)

    def _warn(self, event: Any, problem: str) -> None:
        self._warnings.append(f"{self._source}:{self._line(event)}: {problem}")
