"""Walking and editing `spec.forProvider`."""

from collections.abc import Iterator
from typing import Any

from sailplane.api.objects import Obj, dig
from sailplane.managed.contract import FieldPattern


def parameters_of(obj: Obj) -> Obj:
    return dig(obj, "spec", "forProvider") or {}


def with_parameters(obj: Obj, parameters: Obj) -> Obj:
    if parameters == parameters_of(obj):
        return obj
    return obj | {"spec": (obj.get("spec") or {}) | {"forProvider": parameters}}


def blocks_at(value: Any, pattern: FieldPattern, path: str = "spec.forProvider") -> Iterator[tuple[str, Obj]]:
    """The objects that a pattern leads to, each with its field path."""
    if not pattern:
        if isinstance(value, dict):
            yield path, value
    elif pattern[0] == "*":
        for index, item in enumerate(value if isinstance(value, list) else ()):
            yield from blocks_at(item, pattern[1:], f"{path}[{index}]")
    elif isinstance(value, dict):
        yield from blocks_at(value.get(pattern[0]), pattern[1:], f"{path}.{pattern[0]}")


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def listed(value: Any) -> list[Any]:
    """A field that holds one value or several, as a list."""
    if isinstance(value, list):
        return value
    return [] if value in (None, "") else [value]
