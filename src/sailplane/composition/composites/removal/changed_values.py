"""Finds the values of a stored object that an apply would change or remove. A value that it would add is neither."""

from base64 import b64encode
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sailplane.api.objects import GVK, SECRET, Obj
from sailplane.api.tracking import is_tracking
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import Segment, format_path
from sailplane.formats.quantities import parse_quantity

_Path = tuple[Segment, ...]
_QUANTITIES = frozenset(("limits", "requests", "hard", "capacity", "overhead", "sizeLimit", "divisor"))
"""The fields under which Kubernetes' own kinds have quantities."""


class Difference(NamedTuple):
    path: _Path
    new: Any
    old: Any


def changed_values(desired: Obj, live: Obj, owned: Obj) -> list[str]:
    """The paths of the values. `owned` has the fields of the applier's last apply, in the format of managedFields."""
    if GVK.of(desired) == SECRET and isinstance(texts := desired.get("stringData"), dict):
        encoded = {key: text and b64encode(str(text).encode()).decode() for key, text in texts.items()}
        desired = desired | {"data": (desired.get("data") or {}) | encoded}
    return [format_path(path) for path in _changes(desired, live, owned, ()) if not _is_bookkeeping(path)]


def changed_texts(desired: Any, live: Any, excused: Container[bytes] | None) -> list[str]:
    """The paths of the strings that differ, unless the new one is `excused`, as with None all are.

    A difference in white space alone has no excuse.
    """
    paths = []
    for path, new, old in differing(desired, live):
        if isinstance(new, str | bytes) and type(old) is type(new):
            new, old = _bytes(new), _bytes(old)
            if b"".join(new.split()) == b"".join(old.split()) or not (excused is None or new in excused):
                paths.append(format_path(path))
    return paths


def differing(new: Any, old: Any, path: _Path = ()) -> Iterator[Difference]:
    """The values that both have, and that are not the same. Lists of different lengths also count as wholes."""
    if isinstance(new, list) and isinstance(old, list):
        if len(new) != len(old):
            yield Difference(path, new, old)
        new, old = dict(enumerate(new)), dict(enumerate(old))
    if isinstance(new, dict) and isinstance(old, dict):
        for key in new:
            yield from differing(new[key], old.get(key), (*path, key))
    elif new is not None and old is not None and new != old:
        yield Difference(path, new, old)


def common_values(first: Any, second: Any) -> Any:
    """`first`, with None for each string or number that is another in `second`."""
    if first == second:
        return first
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: common_values(value, second.get(key, value)) for key, value in first.items()}
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return list(map(common_values, first, second))
    return first if isinstance(first, dict | list) else None


def texts_in(value: Any) -> set[bytes]:
    if isinstance(value, dict | list):
        return set().union(*map(texts_in, value.values() if isinstance(value, dict) else value))
    return {_bytes(value if isinstance(value, bytes) else str(value))}


def with_values_replaced(value: Any, pairs: Sequence[tuple[Any, Any]]) -> Any:
    for found, replacement in pairs:
        if value == found and isinstance(value, bool) == isinstance(found, bool):
            return replacement
    if isinstance(value, dict):
        return {key: with_values_replaced(item, pairs) for key, item in value.items()}
    return [with_values_replaced(item, pairs) for item in value] if isinstance(value, list) else value


def _bytes(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode(errors="replace")


def _is_bookkeeping(path: _Path) -> bool:
    """Whether the value does not come from the pipeline, or never reaches the stored object."""
    if path[0] != "metadata":
        return path[0] in ("apiVersion", "status")
    key = str(path[-1])
    is_ours = key == RESOURCE_NAME or key.startswith("sailplane.dev/") or is_tracking(key)
    return is_ours or path[1:2] not in (("labels",), ("annotations",))


def _changes(desired: Any, live: Any, owned: Obj, path: _Path) -> Iterator[_Path]:
    if isinstance(live, dict) and isinstance(desired, dict):
        for key, value in live.items():
            if desired.get(key) is not None:
                yield from _changes(desired[key], value, owned.get(f"f:{key}", {}), (*path, key))
            elif f"f:{key}" in owned and value not in (None, "", {}, []) and key not in desired:
                yield (*path, key)
    elif isinstance(live, list) and isinstance(desired, list):
        yield from _list_changes(desired, live, len(owned.keys() - {"."}), path)
    elif live is not None and desired is not None and not _is_same(desired, live, path):
        yield path


def _list_changes(desired: list[Any], live: list[Any], owned_items: int, path: _Path) -> Iterator[_Path]:
    if owned_items:
        # The server merges this list by its items' keys, so others may have added items, in any order.
        kept = sum(any(not any(_changes(item, each, {}, path)) for each in live) for item in desired)
        if kept < owned_items:
            yield path
    elif len(desired) == len(live):
        for index, (item, each) in enumerate(zip(desired, live, strict=True)):
            yield from _changes(item, each, {}, (*path, index))
    elif live:
        yield path


def _is_same(desired: Any, live: Any, path: _Path) -> bool:
    """The API server stores a quantity in its shortest form, so 1000m and 1 come back as "1".

    Elsewhere such strings differ, as the versions 1.10 and 1.1 do.
    """
    if desired == live:
        return True
    if isinstance(live, str) and _QUANTITIES.intersection(path[-2:]):
        with suppress(SailplaneError):
            return parse_quantity(str(desired)) == parse_quantity(live)
    return False
