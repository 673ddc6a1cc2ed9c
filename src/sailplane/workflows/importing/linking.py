"""Replaces the IDs of other imported resources with references to their objects."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from sailplane.api.objects import GVK, Obj, name_of
from sailplane.managed.contract import Reference
from sailplane.managed.fields.paths import blocks_at, listed
from sailplane.managed.references.targets import source_value


class _Targets:
    """Finds objects by the value that a reference takes from them. Each kind is indexed once for each such value."""

    def __init__(self, observed: Sequence[Obj]) -> None:
        self._observed = observed
        self._of_kind = defaultdict[GVK, list[int]](list)
        self._indexes: dict[Hashable, dict[Hashable, list[int]]] = {}
        for position, obj in enumerate(observed):
            self._of_kind[GVK.of(obj)].append(position)

    def with_value(self, reference: Reference, value: Any) -> list[int]:
        which = reference.target, reference.source, reference.prefix, reference.rewrite
        if which not in self._indexes:
            index = self._indexes[which] = {}
            for position in self._of_kind[reference.target]:
                if (found := source_value(self._observed[position], reference)) is not None:
                    index.setdefault(_key(found), []).append(position)
        return self._indexes[which].get(_key(value), [])


def _key(value: Any) -> Hashable:
    return (repr(value),) if isinstance(value, dict | list) else value


def link(objects: Sequence[Obj], observed: Sequence[Obj], references: Sequence[Sequence[Reference]]) -> None:
    """Change `objects` in place. `observed` has a copy of each with its status, and `references` those of its kind.

    A cycle of references could never resolve. So this walks the objects depth first, and leaves a field as it is if
    it points at an object on the current path. That visits each object and each reference once.
    """
    targets, visited, on_path = _Targets(observed), set[int](), set[int]()

    def link_one(position: int) -> Iterator[int]:
        """Link one object's fields, and yield the objects that it then depends on."""
        visited.add(position)
        on_path.add(position)
        for reference in references[position]:
            for _, block in blocks_at(objects[position]["spec"]["forProvider"], reference.parent):
                values = listed(block.get(reference.value_field))
                found = [targets.with_value(reference, value) for value in values]
                if found and all(len(each) == 1 and each[0] not in on_path for each in found):
                    names = [{"name": name_of(objects[each])} for (each,) in found]
                    del block[reference.value_field]
                    block[reference.ref_field] = names if reference.many else names[0]
                    yield from (each for (each,) in found)
        on_path.remove(position)

    # The path is a list and not the call stack, since a chain of references can be longer than Python recurses.
    path: list[Iterator[int]] = [iter(range(len(objects)))]
    while path:
        if (following := next(path[-1], None)) is None:
            path.pop()
        elif following not in visited:
            path.append(link_one(following))
