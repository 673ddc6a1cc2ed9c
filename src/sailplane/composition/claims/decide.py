"""Decides what a claim needs. Nothing here writes.

The claim records its XR's name before that XR is created, so that a crash cannot lead to a second XR.
"""

import hashlib
from dataclasses import dataclass, field
from itertools import count

from sailplane.api import conditions
from sailplane.api.backups import RESTORE_HINT, is_restored, stamp_patch
from sailplane.api.composites import Composite, CompositeType, connection_secret_of
from sailplane.api.conditions import HELD, READY, SYNCED, Condition, condition_from, find_condition, is_true
from sailplane.api.objects import (
    GVK,
    Identity,
    Key,
    Obj,
    Ref,
    controller_of,
    dig,
    is_deleting,
    name_of,
    uid_of,
)
from sailplane.api.ownership import controls, finalizer_patch, is_orphaning, remove_finalizer
from sailplane.api.reads import Index, Reader
from sailplane.api.safety.protection import protection_patch
from sailplane.api.writes import Apply, Create, Delete, Patch
from sailplane.composition.claims import sync
from sailplane.composition.composites import connection
from sailplane.composition.composites.naming import FORMER_MANAGER
from sailplane.composition.root_causes import root_cause
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.formats.text import some_of

FINALIZER = "finalizer.apiextensions.crossplane.io"
MANAGER = "apiextensions.crossplane.io/claim"
_LONGEST_STEM = 57
BY_CLAIM = Index(
    "claim", lambda xr: [f"{dig(xr, 'spec', 'claimRef', 'namespace')}/{dig(xr, 'spec', 'claimRef', 'name')}"]
)


@dataclass(frozen=True, slots=True)
class Binding:
    claim_patch: Patch | None
    apply: Apply | None
    """The XR to apply. None while the existing XR is being deleted; a new one is created once it has gone."""
    existing: Obj | None


@dataclass(frozen=True, slots=True)
class ClaimDeletion:
    deletes: list[Delete] = field(default_factory=list)
    waiting: str = ""
    release: Patch | None = None
    missing: str = ""
    """The XR's name, if it is not in the cache. A live read must confirm that it is gone before `release` is sent."""


async def decide_binding(claim: Obj, type_: CompositeType, reader: Reader) -> Binding:
    name = _recorded_name(claim, type_) or await _choose_name(claim, type_, reader)
    existing = await reader.get(type_.gvk, name)
    xr = Composite(existing, type_) if existing else None
    if xr and (obstacle := _obstacle(claim, xr)):
        raise SailplaneError(f"spec.resourceRef names {xr}, which {obstacle}. Name another, or none.")
    if existing is None and _recorded_name(claim, type_) and is_restored(claim):
        raise SailplaneError(
            f"This claim came from a backup, and waits for the {type_.gvk.kind} {name}. {RESTORE_HINT}"
        )
    changes = merged(finalizer_patch(claim, FINALIZER), stamp_patch(claim))
    ref = {"apiVersion": type_.gvk.api_version, "kind": type_.gvk.kind, "name": name}
    if dig(claim, "spec", "resourceRef") != ref:
        changes["spec"] = {"resourceRef": ref}
    if xr:
        changes = merged(changes, sync.changes_from_composite(claim, xr))
    desired = sync.desired_composite(merged(claim, changes), name, type_, existing)
    # The apply to an unbound XR carries its resourceVersion, because another claim may be binding it right now.
    if xr and xr.claim is None:
        desired["metadata"]["resourceVersion"] = dig(existing, "metadata", "resourceVersion")
    claim_patch = Patch(claim, changes, MANAGER) if changes else None
    if existing and is_deleting(existing):
        return Binding(claim_patch, None, existing)
    apply = Apply(desired, MANAGER, former_manager=FORMER_MANAGER, uid=uid_of(existing or {}))
    return Binding(claim_patch, apply, existing)


def _recorded_name(claim: Obj, type_: CompositeType) -> str:
    ref = dig(claim, "spec", "resourceRef")
    if ref and str(GVK.of(ref)) != str(type_.gvk):
        raise SailplaneError(f"spec.resourceRef is of the kind {GVK.of(ref)}, but must be of {type_.gvk}.")
    return dig(ref, "name") or ""


async def _choose_name(claim: Obj, type_: CompositeType, reader: Reader) -> str:
    """The name of an XR that is already bound to a claim of this name, or else a new name."""
    fresh = await _free_name(claim, type_, reader)
    found = await reader.lookup(type_.gvk, BY_CLAIM, str(Key.of(claim)))
    bound = [name_of(xr) for xr in found if _is_bound(claim, Composite(xr, type_)) and not is_deleting(xr)]
    if fresh in bound or not bound:
        return fresh
    if len(bound) > 1:
        raise SailplaneError(
            f"Several of the kind {type_.gvk.kind} are bound to this claim: {some_of(bound)}. "
            "Name one in spec.resourceRef."
        )
    return bound[0]


async def decide_protection(claim: Obj, type_: CompositeType, reader: Reader) -> Patch | None:
    name = dig(claim, "spec", "resourceRef", "name")
    xr = await reader.get(type_.gvk, name) if name else None
    return protection_patch(claim, xr, MANAGER) if xr and _is_bound(claim, Composite(xr, type_)) else None


def composite_name(claim: Obj, attempt: int = 0) -> str:
    """A name derived from the claim's UID, so that a claim that has lost its `resourceRef` finds its XR again."""
    suffix = hashlib.sha256(f"{uid_of(claim)}{attempt}".encode()).hexdigest()[:5]
    return f"{name_of(claim)[:_LONGEST_STEM].rstrip('.')}-{suffix}"


async def _free_name(claim: Obj, type_: CompositeType, reader: Reader) -> str:
    for attempt in count():
        name = composite_name(claim, attempt)
        taken = await reader.get(type_.gvk, name)
        if taken is None or _is_bound(claim, Composite(taken, type_)):
            break
    return name


def _is_bound(claim: Obj, xr: Composite) -> bool:
    return xr.claim is not None and Identity.of(xr.claim) == Identity.of(Ref.of(claim))


def _obstacle(claim: Obj, xr: Composite) -> str:
    if _is_bound(claim, xr):
        return ""
    if owner := controller_of(xr.obj):
        return f"belongs to {owner['kind']} {owner['name']}"
    return f"is bound to the claim {xr.claim.key}" if xr.claim else ""


def mirrored_conditions(xr: Obj) -> list[Condition]:
    """The claim's conditions: Ready and Synced follow the XR's, and their messages carry the root cause."""
    failure = root_cause(xr, (SYNCED,))
    synced = Condition(SYNCED, True, "ReconcileSuccess", failure)
    if dig(find_condition(xr, SYNCED), "status") == "False":
        synced = conditions.reconcile_error(failure)
    ready = conditions.AVAILABLE
    if is_deleting(xr) or not is_true(xr, READY):
        cause = root_cause(xr) or f"Waiting for {Ref.of(xr)} to become ready."
        ready = Condition(READY, False, "Waiting", cause)
    shared = (find_condition(xr, each) for each in (HELD, *(dig(xr, "status", "claimConditionTypes") or ())))
    return [synced, ready, *(condition_from(entry) for entry in shared if entry)]


async def decide_secret(claim: Obj, xr: Composite, reader: Reader) -> Create | Patch | None:
    """The write that copies the XR's connection secret for the claim, or None. The first copy waits for Ready."""
    key = connection_secret_of(claim)
    source = await connection.read_secret(xr.connection_secret, reader) if key else None
    # The XR must control the source Secret. Otherwise a claim could have any Secret of the cluster copied into its own
    # namespace.
    if key is None or source is None or not controls(xr.obj, source):
        return None
    copy = await connection.read_secret(key, reader)
    if not (copy or is_true(xr.obj, READY)):
        return None
    return connection.secret_write(claim, key, copy, source.get("data") or {}, MANAGER)


async def decide_claim_deletion(claim: Obj, type_: CompositeType, reader: Reader) -> ClaimDeletion:
    """Decide a deleted claim's writes. With `compositeDeletePolicy: Foreground`, it waits until its XR is gone."""
    done = remove_finalizer(claim, FINALIZER, MANAGER)
    if done is None or is_orphaning(claim):
        return ClaimDeletion(release=done)
    name = dig(claim, "spec", "resourceRef", "name")
    xr = await reader.get(type_.gvk, name) if name else None
    deletes = []
    if xr and _is_bound(claim, Composite(xr, type_)):
        deletes += [] if is_deleting(xr) else [Delete(xr)]
        if dig(claim, "spec", "compositeDeletePolicy") == "Foreground":
            return ClaimDeletion(deletes, root_cause(xr) or f"Waiting for {Ref.of(xr)} to be deleted.")
    secret = await connection.read_secret(connection_secret_of(claim), reader)
    deletes += [Delete(secret)] if secret and controls(claim, secret) else []
    return ClaimDeletion(deletes, release=done, missing=name if name and not xr else "")
