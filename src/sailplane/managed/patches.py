"""JSON merge patches (RFC 7386)."""

from sailplane.api.objects import Obj


def difference(before: Obj, after: Obj) -> Obj:
    """The smallest patch that turns `before` into `after`."""
    patch: Obj = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        old = before.get(key)
        if old != value:
            patch[key] = (
                difference(old, value) if isinstance(old, dict) and isinstance(value, dict) else value
            )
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
