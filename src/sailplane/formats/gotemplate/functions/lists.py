"""Sprig's functions for lists. They never modify their arguments."""

from typing import Any

from sailplane.errors import SailplaneError
from sailplane.formats.gotemplate.functions.numbers import to_integer
from sailplane.formats.gotemplate.functions.strings import texts
from sailplane.formats.gotemplate.running import Run
from sailplane.formats.gotemplate.values import (
    MAX_ITEMS,
    Callee,
    Tolerated,
    byte_length,
    byte_slice,
    limited,
    same,
)
from sailplane.formats.goverbs import type_name


def _has(wanted: Any, items: Any) -> bool:
    if not isinstance(items, list | None):
        raise SailplaneError(f"it searches a list, not the type {type_name(items)}")
    return any(same(wanted, item) for item in items or ())


def _unique(run: Run, items: list[Any]) -> list[Any]:
    kept: list[Any] = []
    for item in items:
        run.spend(len(kept))
        if not _has(item, kept):
            kept.append(item)
    return kept


def _without(run: Run, items: list[Any], *unwanted: Any) -> list[Any]:
    run.spend(len(items) * len(unwanted))
    return [item for item in items if not _has(item, list(unwanted))]


def _slice(value: Any, *bounds: Any) -> Any:
    """Slices a list, as Sprig's `slice` does, or a string, as Go's built-in `slice` does, which Sprig's shadows."""
    if not isinstance(value, list | str):
        raise SailplaneError(f"it cuts a list, not the type {type_name(value)}")
    if value == []:
        return None
    length = byte_length(value) if isinstance(value, str) else len(value)
    start, end = [*map(to_integer, bounds[:2]), *(0, length)[len(bounds) :]]
    if not 0 <= start <= end <= length:
        raise SailplaneError(f"{start} to {end} is not within its {length} items")
    return byte_slice(value, start, end) if isinstance(value, str) else value[start:end]


def _chunks(size: int, items: list[Any]) -> list[list[Any]]:
    if size < 0 and 0 < len(items) <= 1 - size and (len(items), size) != (1, -1):
        raise Tolerated("the size must be above 0, or items are lost", [items] if len(items) == 1 else [])
    if size <= 0:
        raise SailplaneError("the size must be above 0")
    return [items[start : start + size] for start in range(0, len(items), size)]


def _concat(*lists: list[Any]) -> list[Any]:
    limited(sum(map(len, lists)), MAX_ITEMS)
    return [item for each in lists for item in each]


FUNCTIONS = {
    **dict.fromkeys(("list", "tuple"), Callee("a*", lambda *items: list(items))),
    **dict.fromkeys(("append", "push"), Callee("la", lambda items, item: [*items, item])),
    "prepend": Callee("la", lambda items, item: [item, *items]),
    "first": Callee("l", lambda items: items[0] if items else None),
    "last": Callee("l", lambda items: items[-1] if items else None),
    "rest": Callee("l", lambda items: items[1:]),
    "initial": Callee("l", lambda items: items[:-1]),
    "reverse": Callee("l", lambda items: items[::-1]),
    "compact": Callee("l", lambda items: list(filter(None, items))),
    "uniq": Callee("l", _unique, is_deep=True, needs_run=True),
    "without": Callee("la*", _without, is_deep=True, needs_run=True),
    "has": Callee("aa", _has, is_deep=True),
    "slice": Callee("aa*", _slice),
    "concat": Callee("l*", _concat),
    "chunk": Callee("il", _chunks),
    "sortAlpha": Callee(
        "a", lambda items: sorted(texts(items)) if items is not None else ["<nil>"], is_deep=True
    ),
}
