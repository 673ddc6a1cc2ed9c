"""The order in which an XR's resources are deleted, as it follows from their references and Usages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sailplane.api.objects import Identity, Obj, Ref, is_deleting, name_of
from sailplane.api.usages import is_usage, usage_ref
from sailplane.api.writes import Delete

# These fields name what an object creates or belongs to, so they are no dependencies.
_NOT_DEPENDENCIES = ("composition", "claimRef", "resourceRef", "writeConnectionSecretToRef")


def next_deletes(objects: Sequence[Obj]) -> dict[str, Delete]:
    """The deletes of the objects that no other one uses, and that are not being deleted already."""
    waits = deletion_blockers(objects)
    due = [obj for obj in objects if not (is_deleting(obj) or _identity(obj) in waits)]
    return {str(Ref.of(obj)): Delete(obj) for obj in due}


def deletion_blockers(objects: Sequence[Obj]) -> dict[Identity, list[Ref]]:
    """For each object that cannot be deleted yet, the objects that use it and so must be deleted first."""
    by_identity = {_identity(obj): obj for obj in objects}
    waits: defaultdict[Identity, set[Identity]] = defaultdict(set)
    for user, used in _uses(objects):
        if user != used and user in by_identity and used in by_identity:
            waits[used].add(user)
    is_stuck = len(waits) == len(by_identity) and not any(map(is_deleting, objects))
    # If every object is blocked, there is a cycle. The objects in the cycle are deleted without waiting.
    if is_stuck:
        outside_cycles = {each: users for each, users in waits.items() if each not in _reach(each, waits)}
        waits = defaultdict(set, outside_cycles)
    return {each: sorted(Ref.of(by_identity[user]) for user in users) for each, users in waits.items()}


def _identity(obj: Obj) -> Identity:
    return Identity.of(Ref.of(obj))


def _uses(objects: Sequence[Obj]) -> Iterator[tuple[Identity, Identity]]:
    same_name = defaultdict(list)
    for obj in objects:
        same_name[name_of(obj)].append(obj)
    for obj in objects:
        if is_usage(obj):
            if used := usage_ref(obj, "of"):
                yield _identity(obj), Identity.of(used)
            if user := usage_ref(obj, "by"):
                yield Identity.of(user), _identity(obj)
            continue
        for ref in _references(obj.get("spec")):
            found = [
                each
                for each in same_name[ref["name"]]
                if each is not obj and ref.get("kind") in (None, each["kind"])
            ]
            # Most references name no kind. If several objects have that name, a guess could reverse the order.
            if len(found) == 1:
                yield _identity(obj), _identity(found[0])


def _references(value: Any, key: str = "") -> Iterator[Obj]:
    if isinstance(value, list):
        for item in value:
            yield from _references(item, key)
    elif isinstance(value, dict) and not key.startswith(_NOT_DEPENDENCIES):
        if key.endswith(("Ref", "Refs")) and isinstance(value.get("name"), str):
            yield value
        for name, item in value.items():
            yield from _references(item, name)


def _reach(start: Identity, waits: dict[Identity, set[Identity]]) -> set[Identity]:
    reached: set[Identity] = set()
    pending = [start]
    while pending:
        new = waits.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return reached
