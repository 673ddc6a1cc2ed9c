"""Finds the values of a stored object that an apply would change or remove. A value that it would add is neither."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sailplane.api.objects import GVK, SECRET, Obj
from sailplane.api.tracking import is_tracking
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import Segment, format_path
from sailplane.formats.quantities import parse_quantity

_Path = tuple[Segment, ...]


def changed_values(desired: Obj, live: Obj, owned: Obj) -> list[str]:
    """The paths of the values. `owned` has the fields of the applier's last apply, in the format of managedFields."""
    if GVK.of(desired) == SECRET and isinstance(texts := desired.get("stringData"), dict):
        encoded = {key: b64encode(str(text).encode()).decode() for key, text in texts.items()}
        desired = desired | {"data": (desired.get("data") or {}) | encoded}
    return [format_path(path) for path in _changes(desired, live, owned, ()) if not _is_bookkeeping(path)]


def respaced_values(desired: Any, live: Any, path: _Path = ()) -> list[str]:
    """The paths of the strings that differ only in white space."""
    if isinstance(desired, list) and isinstance(live, list):
        desired, live = dict(enumerate(desired)), dict(enumerate(live))
    if isinstance(desired, dict) and isinstance(live, dict):
        return [
            each for key in desired for each in respaced_values(desired[key], live.get(key), (*path, key))
        ]
    if isinstance(desired, str | bytes) and type(live) is type(desired) and desired != live:
        old, new = (each[:0].join(each.split()) for each in (live, desired))  # type: ignore[arg-type]
        return [format_path(path)] if old == new else []
    return []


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
    elif live is not None and not _is_same(desired, live):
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


def _is_same(desired: Any, live: Any) -> bool:
    """The API server stores a quantity in its shortest form, so 1000m and 1 come back as "1"."""
    if desired == live:
        return True
    with suppress(SailplaneError):
        return isinstance(live, str) and parse_quantity(str(desired)) == parse_quantity(live)
    return False
