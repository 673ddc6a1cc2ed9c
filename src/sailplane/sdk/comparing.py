"""What differs between a spec and an observed state. Only what the spec sets counts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sailplane.api.objects import Obj
from sailplane.formats.fieldpath import format_path, lies_in
from sailplane.managed.contract import Change, Location
from sailplane.sdk.models import IMMUTABLE


def changes_between(
    found: Obj, wanted: Obj, schema: Obj, removed: Mapping[str, Sequence[str]], ignored: Sequence[Location]
) -> list[Change]:
    differences = [
        *(each for name, value in wanted.items() for each in _differences(found.get(name), value, (name,))),
        *(((name, key), found[name][key], None) for name, keys in removed.items() for key in keys),
    ]
    return [
        Change(format_path(("spec", "forProvider", *at)), before, after, _is_immutable(schema, at))
        for at, before, after in differences
        if not lies_in(at, ignored)
    ]


def _differences(found: Any, wanted: Any, at: Location) -> Iterator[tuple[Location, Any, Any]]:
    if isinstance(wanted, dict) and isinstance(found, dict | None):
        for key, value in wanted.items():
            yield from _differences((found or {}).get(key), value, (*at, key))
    elif isinstance(wanted, list) and isinstance(found, list) and len(found) == len(wanted):
        for index, pair in enumerate(zip(found, wanted, strict=True)):
            yield from _differences(*pair, (*at, index))
    elif found != wanted and (found is not None or wanted != []):
        yield at, found, wanted


def _is_immutable(schema: Obj, at: Location) -> bool:
    for step in at:
        schema = (
            schema.get("items", {}) if isinstance(step, int) else schema.get("properties", {}).get(step, {})
        )
        if schema.get(IMMUTABLE):
            return True
    return False
