"""Pairs the items of two versions of a list, since a cloud may return the items of a set in any order."""

from collections.abc import Sequence
from typing import Any

from sailplane.api.objects import dig
from sailplane.formats.fieldpath import Segment, fits

_MOST_COMPARED = 250_000


def pair_items(
    items: Sequence[Any], others: Sequence[Any], item_keys: Sequence[str], ignored_key: Segment = ""
) -> dict[int, int]:
    """Maps indexes of `items` to indexes of `others`. Items are paired by name if possible, or else by similarity.

    An item's name is its `name`, its `id` or one of `item_keys`. Keys that match `ignored_key` do not count.
    """
    name_keys = [key for key in ("name", "id", *item_keys) if not fits(key, ignored_key)]
    paired: dict[int, int] = {}
    names = [next((name for name in _names(each, name_keys) if name[1]), None) for each in items]
    by_name: dict[tuple[str, Any], list[int]] = {}
    for index, other in enumerate(others):
        for name in _names(other, name_keys):
            by_name.setdefault(name, []).append(index)
    keys = {key for key, _ in by_name}
    # Pairing by similarity is quadratic, so in a huge list the items without a name are paired by position.
    is_short = len(items) * len(others) <= _MOST_COMPARED
    candidates: list[Sequence[int]] = [
        by_name.get(name, []) if name and name[0] in keys else range(len(others)) if is_short else [at]
        for at, name in enumerate(names)
    ]
    scored = sorted(
        (-_similarity(item, others[index], ignored_key), abs(at - index), at, index)
        for at, (item, indexes) in enumerate(zip(items, candidates, strict=True))
        for index in indexes
        if index < len(others)
    )
    taken = set()
    for _, _, at, index in scored:
        if at not in paired and index not in taken:
            paired[at] = index
            taken.add(index)
    return paired


def _names(item: Any, keys: Sequence[str]) -> list[tuple[str, str]]:
    return [(key, value) for key in keys if isinstance(value := dig(item, key), str)]


def _similarity(item: Any, other: Any, ignored_key: Segment = "") -> int:
    """How many of the item's values the other has too."""
    if isinstance(item, dict) and isinstance(other, dict):
        return sum(
            _similarity(value, other.get(key)) for key, value in item.items() if not fits(key, ignored_key)
        )
    if isinstance(item, list) and isinstance(other, list):
        return sum(map(_similarity, item, other))
    return int(item is not None and item == other)
