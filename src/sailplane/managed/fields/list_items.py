"""Pairs the items of two versions of a list, since a cloud may return the items of a set in any order."""

from collections.abc import Sequence
from typing import Any

from sailplane.formats.fieldpath import Segment, fits

# The first of these that an item has names it, in a manifest's spelling or in Terraform's.
_NAMES = ("name", "id", "regionName", "region_name", "deviceName", "device_name", "region")
_MOST_COMPARED = 250_000


def name_of_item(item: Any, ignored_key: Segment = "") -> tuple[str, Any] | None:
    """The key and value that name an item. A key that matches the pattern `ignored_key` is not used."""
    keys = (key for key in _NAMES if isinstance(item, dict) and not fits(key, ignored_key))
    return next(((key, item[key]) for key in keys if item.get(key) and isinstance(item[key], str)), None)


def pair_items(items: Sequence[Any], others: Sequence[Any], ignored_key: Segment = "") -> dict[int, int]:
    """Maps indexes of `items` to indexes of `others`. Items are paired by name if possible, or else by similarity."""
    paired: dict[int, int] = {}
    names = [name_of_item(each, ignored_key) for each in items]
    by_name: dict[tuple[str, Any], list[int]] = {}
    for index, other in enumerate(others):
        for key in _NAMES if isinstance(other, dict) else ():
            if isinstance(other.get(key), str):
                by_name.setdefault((key, other[key]), []).append(index)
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


def _similarity(item: Any, other: Any, ignored_key: Segment = "") -> int:
    """How many of the item's values the other has too."""
    if isinstance(item, dict) and isinstance(other, dict):
        return sum(
            _similarity(value, other.get(key)) for key, value in item.items() if not fits(key, ignored_key)
        )
    if isinstance(item, list) and isinstance(other, list):
        return sum(map(_similarity, item, other))
    return int(item is not None and item == other)
