"""Builds one document from libyaml's events.

PyYAML's own tree builder recurses without a bound. Working from events lets the limits on depth and aliases stop a
runaway input while it is being read.
"""

import base64
import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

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


class _Node(NamedTuple):
    value: Any
    place: Place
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
        self._anchors: dict[str, _Node] = {}
        self._warnings: list[str] = []

    def document(self) -> Document:
        root = self._node(self._next_event(), 0)
        return Document(root.value, self._source, root.place, self._warnings)

    def _node(self, event: Any, depth: int) -> _Node:
        if depth > MAX_DEPTH:
            raise self._error(event, TOO_DEEP)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if isinstance(event, yaml.ScalarEvent):
            size = _VALUE_BYTES + len(event.value)
            node = _Node(self._scalar(event), Place(self._line(event), {}), size, 0)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = self._sequence(event, depth)
        else:
            node = self._mapping(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, event: Any, depth: int) -> _Node:
        node = self._anchors.get(event.anchor)
        if node is None:
            raise self._error(
                event, "this alias has no complete anchor before it; quote a string that starts with *"
            )
        if depth + node.height > MAX_DEPTH:
            raise self._error(event, TOO_DEEP)
        self._budget.remaining -= node.size
        if self._budget.remaining < 0:
            raise self._error(event, f"aliases expand to more than {MAX_ALIASED_BYTES >> 20} MiB")
        # A copy, so that changing one use of an anchor never changes another.
        return node._replace(value=json.loads(json.dumps(node.value)))

    def _sequence(self, start: Any, depth: int) -> _Node:
        items = []
        while not isinstance(event := self._next_event(), yaml.SequenceEndEvent):
            items.append(self._node(event, depth + 1))
        place = Place(self._line(start), {index: item.place for index, item in enumerate(items)})
        return _collection([item.value for item in items], place, items)

    def _mapping(self, start: Any, depth: int) -> _Node:
        value: dict[str, Any] = {}
        places: dict[str | int, Place] = {}
        written: dict[str, int] = {}
        parts: list[_Node] = []
        while not isinstance(event := self._next_event(), yaml.MappingEndEvent):
            key, item = self._node(event, depth + 1), self._node(self._next_event(), depth + 1)
            parts += (key, item)
            if key.value == "<<" and isinstance(event, yaml.ScalarEvent) and not event.style:
                # As in kubectl, and unlike the YAML standard, a merge overrides the keys written above it.
                for merged, place in self._merged(event, item):
                    value.update(merged)
                    places.update(place.children)
                continue
            name = self._key(event, key.value)
            if name in written:
                self._warn(event, f"this key repeats the one on line {written[name]}; the last one counts")
            written[name] = self._line(event)
            value[name] = item.value
            places[name] = Place(written[name], item.place.children)
        return _collection(value, Place(self._line(start), places), parts)

    def _merged(self, event: Any, node: _Node) -> list[tuple[Any, Place]]:
        """The mappings that a merge key names, lowest precedence first."""
        mappings = [(node.value, node.place)]
        if isinstance(node.value, list):
            mappings = list(zip(node.value, node.place.children.values(), strict=True))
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
        value = self._resolve(event)
        if not isinstance(value, str) and _LEADING_ZERO.fullmatch(text):
            self._warn(
                event, "a number with a leading zero loses it, and may be octal; quote it if it is an ID"
            )
        return value

    def _resolve(self, event: Any) -> Scalar:
        value = resolve(event.value)
        if isinstance(value, float) and not math.isfinite(value):
            raise self._error(event, "JSON has no infinity or NaN; quote the value if it is a string")
        return value

    def _tagged(self, event: Any) -> Scalar:
        tag = event.tag.removeprefix(_STANDARD)
        if tag in _TAGGED_TYPES:
            value = self._resolve(event)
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


def _collection(value: Any, place: Place, parts: list[_Node]) -> _Node:
    height = 1 + max((part.height for part in parts), default=-1)
    return _Node(value, place, _VALUE_BYTES + sum(part.size for part in parts), height)
