"""JSON merge patches (RFC 7386)."""

from typing import Any

Obj = dict[str, Any]


def difference(before: Obj, after: Obj) -> Obj:
    """The smallest patch that turns `before` into `after`."""
    patch: Obj = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        old = before.get(key)
        if old != value:
            are_maps = isinstance(old, dict) and isinstance(value, dict)
            patch[key] = difference(before[key], value) if are_maps else value
    return patch


def patched(target: Obj, patch: Obj) -> Obj:
    result = dict(target)
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            old = result.get(key)
            result[key] = patched(old if isinstance(old, dict) else {}, value)
        else:
            result[key] = value
    return result


def merged(base: Obj, over: Obj) -> Obj:
    """A deep merge: like `patched`, but nulls are kept instead of deleting keys, so it can combine two patches."""
    result = base | over
    for key, value in over.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = merged(base[key], value)
    return result
