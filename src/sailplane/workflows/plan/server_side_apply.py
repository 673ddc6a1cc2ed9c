"""Computes the result of a server-side apply locally, because a dry run would need permission to write."""

import base64
from collections.abc import Iterable
from typing import Any

import msgspec

from sailplane.api.objects import GVK, SECRET, Obj, dig
from sailplane.api.schemas.prune import Omissions, prune_and_default
from sailplane.api.schemas.structural import as_resource, field_schema

_OWNERS = {"x-kubernetes-list-map-keys": ["uid"]}
_METADATA = {"properties": {"ownerReferences": _OWNERS, "finalizers": {"x-kubernetes-list-type": "set"}}}


def applied(live: Obj | None, desired: Obj, managers: Iterable[str], schema: Obj) -> Obj:
    """Return `live` after applying `desired`, of the same version. Omitted fields that only `managers` own go away."""
    if GVK.of(desired) == SECRET:
        texts = {
            key: base64.b64encode(str(text).encode()).decode()
            for key, text in (desired.get("stringData") or {}).items()
        }
        desired = {key: value for key, value in desired.items() if key != "stringData"}
        desired |= {"data": (desired.get("data") or {}) | texts}
    entries = [each for each in dig(live, "metadata", "managedFields") or () if not each.get("subresource")]
    own, others = (
        [each.get("fieldsV1") or {} for each in entries if (each.get("manager") in managers) is is_own]
        for is_own in (True, False)
    )
    shape = schema | {"properties": schema.get("properties", {}) | {"metadata": _METADATA}}
    body = {key: value for key, value in desired.items() if key != "status"}
    merged = _merge(live, body, own, others, shape)
    result: Obj = prune_and_default(merged, as_resource(schema), "", Omissions())
    return result


def _within(sets: list[Obj], key: str) -> list[Obj]:
    return [each[key] for each in sets if key in each]


def _merge(live: Any, desired: Any, own: list[Obj], others: list[Obj], schema: Obj) -> Any:
    if isinstance(desired, dict) and schema.get("x-kubernetes-map-type") != "atomic":
        result = dict(live) if isinstance(live, dict) else {}
        owned = (name[2:] for each in own for name in each if name.startswith("f:"))
        for key in dict.fromkeys([*desired, *owned]):
            sets = _within(own, f"f:{key}"), _within(others, f"f:{key}")
            if desired.get(key) is not None:
                result[key] = _merge(result.get(key), desired[key], *sets, field_schema(schema, key) or {})
            elif key in result and (left := _released(result.pop(key), *sets)) is not None:
                result[key] = left
        return result
    if isinstance(desired, list) and isinstance(live, list):
        if keys := schema.get("x-kubernetes-list-map-keys"):
            return _merge_items(live, desired, keys, own, others, schema.get("items") or {})
        if schema.get("x-kubernetes-list-type") == "set":
            theirs = [each for each in live if not _within(own, f"v:{msgspec.json.encode(each).decode()}")]
            added = [each for each in desired if each not in live]
            return [each for each in live if each in theirs or each in desired] + added
    return desired


def _merge_items(
    live: list[Any], desired: list[Any], keys: list[str], own: list[Obj], others: list[Obj], item: Obj
) -> list[Any]:
    def name(entry: Any) -> str:
        identity = {key: dig(entry, key) or dig(item, "properties", key, "default") for key in sorted(keys)}
        return f"k:{msgspec.json.encode(identity).decode()}"

    found = {name(each): each for each in live}
    merged = [
        _merge(found.pop(name(each), None), each, _within(own, name(each)), _within(others, name(each)), item)
        for each in desired
    ]
    return merged + [each for key, each in found.items() if not _within(own, key) or _within(others, key)]


def _released(value: Any, own: list[Obj], others: list[Obj]) -> Any:
    """What remains of a field that the applier no longer sets: the parts that it does not own alone."""
    has_parts = any(name != "." for each in own for name in each)
    if own and has_parts and isinstance(value, dict):
        return _merge(value, {}, own, others, {}) or (value if others == [{}] else None)
    return value if others or not own else None
