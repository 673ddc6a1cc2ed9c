"""Tells whether a control plane has an object as its file gives it."""

from typing import Any

from sailplane.api.objects import Obj, dig


def is_applied(obj: Obj, live: Obj | None) -> bool:
    """Whether the live object has every value of the file's spec, labels and annotations. It may have more."""
    paths = (("spec",), ("metadata", "labels"), ("metadata", "annotations"))
    return live is not None and all(_is_within(dig(obj, *path), dig(live, *path)) for path in paths)


def _is_within(part: Any, whole: Any) -> bool:
    if isinstance(part, dict):
        return all(_is_within(value, dig(whole, key)) for key, value in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) == len(whole) and all(map(_is_within, part, whole))
    # The API server drops some fields that are empty.
    return part is None or part == whole or (whole is None and not part)
