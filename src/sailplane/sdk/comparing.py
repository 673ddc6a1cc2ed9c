"""Compares a spec with an observed state. Only fields that the spec sets, or used to set, are compared."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sailplane.api.objects import Obj
from sailplane.formats.fieldpath import format_path, lies_in
from sailplane.managed.contract import Change, FieldPattern, Location
from sailplane.managed.fields.paths import value_at
from sailplane.sdk.models import IMMUTABLE, SECRET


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


def resets_of(removed: Sequence[FieldPattern], found: Obj, wanted: Obj, schema: Obj) -> list[Change]:
    """Changes that set removed fields to None. `changes_between` already covers dicts, and fields with a default."""
    return [
        Change(format_path(("spec", "forProvider", *at)), before, None, _is_immutable(schema, at))
        for at in removed
        if (before := value_at(found, at)) not in (None, "", [])
        and value_at(wanted, at) is None
        and "additionalProperties" not in _schema_at(schema, at)
    ]


def with_unmentioned(
    parameters: Obj, found: Obj, spec: Obj, state: Obj, removed: Sequence[FieldPattern], at: FieldPattern = ()
) -> Obj:
    """Fill the fields that the user never set with observed values, so that a full update does not reset them."""
    filled = dict(parameters)
    for name, schema in spec.get("properties", {}).items():
        value, observed = parameters.get(name), found.get(name)
        seen_as = state.get("properties", {}).get(name)
        if observed is None or (*at, name) in removed or schema.get(SECRET):
            continue
        if value is None and "default" not in schema and _shape_of(schema) == _shape_of(seen_as):
            filled[name] = observed
        elif isinstance(value, dict) and isinstance(observed, dict) and "properties" in schema:
            filled[name] = with_unmentioned(value, observed, schema, seen_as or {}, removed, (*at, name))
    return filled


def blocks_in(schema: Obj, at: FieldPattern = ()) -> Iterator[FieldPattern]:
    for name, inner in schema.get("properties", {}).items():
        if "properties" in inner:
            yield (*at, name)
            yield from blocks_in(inner, (*at, name))


def _shape_of(schema: Obj | None) -> Obj:
    return {
        key: value
        for key, value in (schema or {}).items()
        if key not in ("description", "default", IMMUTABLE)
    }


def _schema_at(schema: Obj, at: FieldPattern) -> Obj:
    for name in at:
        schema = schema.get("properties", {}).get(name, {})
    return schema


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
