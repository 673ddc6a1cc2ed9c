"""Parameters as a flat set of fields. A block is split into its fields; a list or a map counts as one value."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sailplane.api.objects import Obj, clone, dig
from sailplane.managed.contract import FieldPattern, Location, ManagedKind


def fields_in(parameters: Obj, kind: ManagedKind) -> dict[FieldPattern, Any]:
    """The value of each field by its path. References and selectors are left out, since the cloud never sees them."""
    leading = {
        (*each.parent, name) for each in kind.references for name in (each.ref_field, each.selector_field)
    }
    return {path: value for path, value in _walk(parameters, kind.blocks, ()) if path not in leading}


def _walk(
    block: Obj, blocks: Collection[FieldPattern], at: FieldPattern
) -> Iterator[tuple[FieldPattern, Any]]:
    for name, value in block.items():
        if (*at, name) in blocks and isinstance(value, dict) and value:
            yield from _walk(value, blocks, (*at, name))
        else:
            yield (*at, name), value


def value_at(value: Any, at: Location) -> Any:
    """The value at a path, or None if it is missing or the path does not fit the value's shape."""
    for step in at:
        if isinstance(step, int) and isinstance(value, list):
            value = value[step] if step < len(value) else None
        else:
            value = dig(value, str(step))
    return value


def overlap(path: Location, other: Location) -> bool:
    """Whether the two are the same, or one lies within the other."""
    return all(step == other_step for step, other_step in zip(path, other, strict=False))


def without(parameters: Obj, paths: Iterable[FieldPattern], keep: Collection[FieldPattern] = ()) -> Obj:
    """A copy without the given paths. A block that becomes empty is removed too, unless it is in `keep`."""
    left = clone(parameters)
    for path in paths:
        for end in range(len(path), 0, -1):
            holder = value_at(left, path[: end - 1])
            if not isinstance(holder, dict) or (
                end < len(path) and (holder[path[end - 1]] or path[:end] in keep)
            ):
                break
            holder.pop(path[end - 1], None)
    return left


def blocks_at(value: Any, pattern: FieldPattern, path: str = "spec.forProvider") -> Iterator[tuple[str, Obj]]:
    """The objects that a pattern leads to, each with its field path."""
    if not pattern:
        if isinstance(value, dict):
            yield path, value
    elif pattern[0] == "*":
        for index, item in enumerate(value if isinstance(value, list) else ()):
            yield from blocks_at(item, pattern[1:], f"{path}[{index}]")
    elif isinstance(value, dict):
        yield from blocks_at(value.get(pattern[0]), pattern[1:], f"{path}.{pattern[0]}")


def listed(value: Any) -> list[Any]:
    """A field that holds one value or several, as a list."""
    if isinstance(value, list):
        return value
    return [] if value in (None, "") else [value]
