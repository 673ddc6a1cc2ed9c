"""Finds the dropped resources that must stay with a held one: those that it uses, and those that configure it.

A reference that fits several objects keeps them all, since keeping too much is harmless. The module `order` ignores
such a reference, since a wrong guess there could reverse a deletion order.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sailplane.api.composites import connection_secret_of
from sailplane.api.objects import GVK, NAMESPACE, Obj, Ref, dig, name_of, namespace_of
from sailplane.api.usages import is_usage, usage_ref
from sailplane.errors import SailplaneError
from sailplane.managed.annotations import external_name_of
from sailplane.managed.references.annotation import annotated_links

# These fields name what an object creates, belongs to or is tagged with, so they are no dependencies.
_NOT_DEPENDENCIES = (
    "composition",
    "claimRef",
    "resourceRefs",
    "writeConnectionSecretToRef",
    "tags",
    "labels",
)


def needed_by(
    held: Collection[Ref], trees: Mapping[Ref, Sequence[Obj]], expendable: Collection[Ref]
) -> dict[Ref, Ref]:
    """Map each dropped resource that must stay to the held resource that needs it.

    `trees` has each dropped resource with all of its descendants. A resource in `expendable` has been approved for
    deletion: it stays if a held resource uses it, but not merely because it configures one.
    """
    if not held:
        return {}
    objects = {Ref.of(obj): obj for tree in trees.values() for obj in tree}
    roots = {Ref.of(obj): root for root, tree in trees.items() for obj in tree}
    keeps: defaultdict[Ref, set[Ref]] = defaultdict(set)
    for user, used in _uses(list(objects.values())):
        above_user, above_used = roots[Ref.of(user)], roots[Ref.of(used)]
        keeps[above_user].add(above_used)
        if above_user not in expendable and _is_setting(user, used, above_used in held):
            keeps[above_used].add(above_user)
    needed: dict[Ref, Ref] = {}
    for start in sorted(held):
        pending = [start]
        while pending:
            new = keeps[pending.pop()] - needed.keys() - {*held}
            needed |= dict.fromkeys(new, start)
            pending += new
    return needed


def _is_setting(user: Obj, used: Obj, is_held: bool) -> bool:
    """Whether `user` configures `used`, as a rule does its security group, rather than merely living in it."""
    if is_usage(user) or GVK.of(used) == NAMESPACE:
        return is_usage(user) or is_held
    return _is_managed(user) and _is_managed(used) and (is_held or user["kind"].startswith(used["kind"]))


def _is_managed(obj: Obj) -> bool:
    return dig(obj, "spec", "forProvider") is not None


def _uses(objects: Sequence[Obj]) -> Iterator[tuple[Obj, Obj]]:
    known: defaultdict[tuple[str, str], list[Obj]] = defaultdict(list)
    for obj in objects:
        for handle in _handles(obj):
            known[handle].append(obj)
    for obj in objects:
        mentions = {("namespace", namespace_of(obj)), *_mentions(obj.get("spec"))}
        yield from ((obj, used) for each in mentions for used in known.get(each, ()) if used is not obj)
        with suppress(SailplaneError):  # The object's own controller reports a broken annotation.
            for link in annotated_links(obj):
                yield from ((obj, used) for used in objects if link.source.matches(used, obj))
        if is_usage(obj) and (user := usage_ref(obj, "by")):
            yield from ((each, obj) for each in known.get(("name", user.name), ()))


def _handles(obj: Obj) -> Iterator[tuple[str, str]]:
    """The names and IDs by which another object's spec can refer to this object."""
    name = name_of(obj)
    if obj["kind"].endswith("ProviderConfig"):
        yield "config", name
    yield "name", name
    if GVK.of(obj) == NAMESPACE:
        yield "namespace", name
    if secret := connection_secret_of(obj):
        yield "name", secret.name
    if wrapped := dig(obj, "spec", "forProvider", "manifest", "metadata", "name"):
        is_namespace = dig(obj, "spec", "forProvider", "manifest", "kind") == NAMESPACE.kind
        yield "namespace" if is_namespace else "value", str(wrapped)
    ids = [dig(obj, "status", "atProvider", key) for key in ("id", "arn")]
    ids.append(external_name_of(obj) if _is_managed(obj) else name)
    yield from (("value", each) for each in ids if each and isinstance(each, str))


def _mentions(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if key.startswith(_NOT_DEPENDENCIES):
        return
    if isinstance(value, str):
        yield "namespace" if key == "namespace" else "value", value
    elif isinstance(value, list):
        for item in value:
            yield from _mentions(item, key)
    elif isinstance(value, dict):
        is_reference = key.endswith(("Ref", "Refs")) and isinstance(value.get("name"), str)
        if is_reference:
            yield "config" if key == "providerConfigRef" else "name", value["name"]
        for name, item in value.items():
            if not (is_reference and name == "name"):
                yield from _mentions(item, name)
