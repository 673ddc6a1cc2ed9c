"""Decides what a Usage needs. Nothing here writes."""

from dataclasses import dataclass, field

from sailplane.api import conditions
from sailplane.api.conditions import Condition
from sailplane.api.lookups import controllers_above, get_in_any_version
from sailplane.api.objects import (
    Obj,
    Ref,
    annotations_of,
    controller_of,
    dig,
    is_deleting,
    labels_of,
    name_of,
    namespace_of,
    uid_of,
)
from sailplane.api.ownership import finalizer_patch, remove_finalizer
from sailplane.api.reads import Reader
from sailplane.api.selectors import describe
from sailplane.api.usages import IN_USE, usage_ref
from sailplane.api.writes import Delete, Patch
from sailplane.errors import SailplaneError
from sailplane.formats.patches import difference, merged
from sailplane.protection.usages import ATTEMPT, MANAGER, cycle_through, details, kind_of, usages_of

FINALIZER = "usage.apiextensions.crossplane.io"
_DETAILS = "crossplane.io/usage-details"


@dataclass(frozen=True, slots=True)
class UsagePlan:
    writes: list[Patch | Delete] = field(default_factory=list)
    """The writes, in the order in which they must be sent."""
    conditions: list[Condition] = field(default_factory=list)
    """The conditions to set. Empty if the writes delete the Usage or remove its finalizer."""


async def decide(usage: Obj, reader: Reader) -> UsagePlan:
    if is_deleting(usage):
        return await _decide_removal(usage, reader)
    wanted = merged(usage, finalizer_patch(usage, FINALIZER))
    for role in ("of", "by"):
        if dig(usage, "spec", role) and not usage_ref(usage, role):
            wanted = merged(wanted, {"spec": {role: {"resourceRef": await _select(usage, role, reader)}}})
    wanted = merged(wanted, {"metadata": {"annotations": {_DETAILS: details(wanted)}}})
    used, user = await _find(wanted, "of", reader), await _find(wanted, "by", reader)
    if _has_lost_its_user(usage, user):
        return UsagePlan([Delete(usage)])
    owners = dig(usage, "metadata", "ownerReferences") or []
    if user and uid_of(user) not in (owner["uid"] for owner in owners):
        owner = {key: user[key] for key in ("apiVersion", "kind")}
        owner |= {"name": name_of(user), "uid": uid_of(user)}
        wanted = merged(wanted, {"metadata": {"ownerReferences": [*owners, owner]}})
    writes: list[Patch | Delete] = [Patch(usage, difference(usage, wanted), MANAGER)]
    if used and labels_of(used).get(IN_USE) != "true":
        writes.append(Patch(used, {"metadata": {"labels": {IN_USE: "true"}}}, MANAGER, conditional=False))
    for role, found in (("of", used), ("by", user)):
        if found is None and (ref := usage_ref(wanted, role)):
            message = f"spec.{role} names {ref}, which does not exist."
            return UsagePlan(writes, [conditions.reconcile_error(message), conditions.unavailable(message)])
    synced = conditions.RECONCILE_SUCCESS
    if cycle := await cycle_through(wanted, reader):
        chain = " uses ".join(map(str, cycle))
        message = f"A cycle: {chain}. None can be deleted until one of their Usages is."
        synced = conditions.reconcile_error(message)
    return UsagePlan(writes, [synced, conditions.AVAILABLE])


async def _select(usage: Obj, role: str, reader: Reader) -> Obj:
    selector, gvk = dig(usage, "spec", role, "resourceSelector") or {}, kind_of(usage, role)
    labels, elsewhere = selector.get("matchLabels") or {}, selector.get("namespace")
    parent = dig(controller_of(usage), "uid")
    for obj in await reader.select(gvk, labels, elsewhere or namespace_of(usage)):
        if not selector.get("matchControllerRef") or (parent and dig(controller_of(obj), "uid") == parent):
            return {"name": name_of(obj)} | ({"namespace": elsewhere} if elsewhere else {})
    sibling = " and the Usage's controller" if selector.get("matchControllerRef") else ""
    raise SailplaneError(
        f"spec.{role}.resourceSelector: no {gvk.kind} has the labels {describe(labels)}{sibling}."
    )


async def _find(usage: Obj, role: str, reader: Reader) -> Obj | None:
    ref = usage_ref(usage, role)
    return await get_in_any_version(ref.gvk, ref.name, ref.namespace, reader) if ref else None


def _has_lost_its_user(usage: Obj, user: Obj | None) -> bool:
    """Whether the object in `spec.by`, which owns the Usage, is gone.

    The garbage collector would delete the Usage too, but needs half a minute to notice a newly defined kind of owner.
    """
    ref, owners = usage_ref(usage, "by"), dig(usage, "metadata", "ownerReferences") or []
    if ref is None or user or controller_of(usage):
        return False
    return any((owner["kind"], owner["name"]) == (ref.gvk.kind, ref.name) for owner in owners)


async def _decide_removal(usage: Obj, reader: Reader) -> UsagePlan:
    if (done := remove_finalizer(usage, FINALIZER, MANAGER)) is None:
        return UsagePlan()
    user = await _find(usage, "by", reader)
    if user and await _must_outlast(usage, user, reader):
        return UsagePlan([], [conditions.deleting(f"Waiting for {Ref.of(user)} to be deleted.")])
    used = await _find(usage, "of", reader)
    if used is None or any(uid_of(each) != uid_of(usage) for each in await usages_of(Ref.of(used), reader)):
        return UsagePlan([done])
    writes: list[Patch | Delete] = [Patch(used, {"metadata": {"labels": {IN_USE: None}}}, MANAGER)]
    policy = annotations_of(used).get(ATTEMPT)
    # A refused deletion with the policy Orphan is not replayed: our Delete cannot orphan, and so would delete more.
    if dig(usage, "spec", "replayDeletion") and policy in ("Background", "Foreground"):
        writes.append(Delete(used, foreground=policy == "Foreground"))
    elif policy:
        metadata = {"labels": {IN_USE: None}, "annotations": {ATTEMPT: None}}
        writes = [Patch(used, {"metadata": metadata}, MANAGER)]
    return UsagePlan([*writes, done])


async def _must_outlast(usage: Obj, user: Obj, reader: Reader) -> bool:
    """Whether a deleted Usage must keep its finalizer until its user (the object in `spec.by`) is gone.

    It must if the user, or an XR above the Usage, is being deleted too, unless waiting would deadlock.
    """
    owners = [owner async for owner in controllers_above(usage, reader)]
    if uid_of(user) in map(uid_of, owners) or await cycle_through(usage, reader):
        return False
    return is_deleting(user) or any(map(is_deleting, owners))
