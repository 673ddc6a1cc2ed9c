"""Decides what an XRD needs. Nothing here writes."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from sailplane.api.backups import is_restored, stamp_patch
from sailplane.api.composites import storage_gvk
from sailplane.api.conditions import Condition, find_condition, is_true, merge_conditions
from sailplane.api.errors import ApiError
from sailplane.api.objects import CRD, GVK, Key, Obj, controller_of, dig, finalizers_of, is_deleting, name_of
from sailplane.api.ownership import (
    controls,
    finalizer_patch,
    is_orphaning,
    other_controller,
    remove_finalizer,
)
from sailplane.api.reads import Reader, Readers
from sailplane.api.safety.cascades import approval_patch, deletion_objection, objects_at_risk
from sailplane.api.writes import Apply, Delete, Patch
from sailplane.api.xrd.schema_edits import pruning_objection
from sailplane.composition.definitions.defined_kinds import CLAIMS, COMPOSITES, DefinedKind
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.formats.text import some_of

MANAGER = "apiextensions.crossplane.io/definition"


@dataclass(frozen=True, slots=True)
class DefinitionPlan:
    established: Condition | None = None
    """The Established or Offered condition. None while the API server has yet to establish the CRD."""

    finalizer: Patch | None = None
    crd: Apply | Patch | Delete | None = None
    composites: dict[str, Delete] = field(default_factory=dict)
    retry: bool = False
    """Whether the API server has contradicted the cache. Its reads subscribe to nothing, so no event may follow."""


def served_kind(xrd: Obj, crd: Obj | None) -> GVK | None:
    """The kind to run a controller for, or None. It comes from the CRD, so an invalid or deleted XRD keeps it."""
    return storage_gvk(crd) if crd and controls(xrd, crd) and is_true(crd, "Established") else None


async def decide_confirmed(xrd: Obj, cached: Reader, live: Readers, kind: DefinedKind) -> DefinitionPlan:
    """Decide from the cache, and again from the API server if the plan could destroy something.

    The cache may lack an XR that was just created, which a narrower CRD would prune and a deleted one would take along.
    """
    plan = await decide(xrd, cached, kind)
    if not (plan.crd or plan.composites or (plan.finalizer and is_deleting(xrd))):
        return plan
    confirmed = await decide(xrd, live(), kind)
    return plan if _writes(confirmed) == _writes(plan) else replace(confirmed, retry=True)


def _writes(plan: DefinitionPlan) -> object:
    return type(plan.crd), plan.composites.keys(), plan.finalizer


async def decide(xrd: Obj, reader: Reader, kind: DefinedKind = COMPOSITES) -> DefinitionPlan:
    crd = await reader.get(CRD, kind.crd_name(xrd))
    if is_deleting(xrd):
        return await _terminate(xrd, crd, reader, kind)
    if crd and not (controls(xrd, crd) or _restored_with(xrd, crd, kind)):
        return DefinitionPlan(kind.failing("ConflictingCRD", _conflict(xrd, crd)))
    if crd and is_deleting(crd):
        message = "Its CRD is being deleted, and is created again once it has gone."
        return DefinitionPlan(kind.failing("TerminatingCRD", message))
    try:
        generated = kind.generate(xrd)
    except SailplaneError as error:
        return DefinitionPlan(kind.failing("InvalidDefinition", str(error)))
    hold = merged(finalizer_patch(xrd, kind.finalizer), {} if is_restored(xrd) else stamp_patch(xrd))
    finalizer = Patch(xrd, hold, MANAGER) if hold else None
    if refusal := await _refused_edit(xrd, reader, kind):
        return DefinitionPlan(refusal, finalizer)
    established = _established(crd, generated.ignored, kind) if crd else None
    return DefinitionPlan(established, finalizer, Apply(generated.obj, MANAGER))


async def _refused_edit(xrd: Obj, reader: Reader, kind: DefinedKind) -> Condition | None:
    """A failing condition if updating the CRD would prune values from existing XRs, or else None.

    The webhook checks this too, but it may have been down, or an XR may have changed since.
    """
    try:
        found = await pruning_objection(xrd, reader, is_stored=True)
    except ApiError as error:
        message = f"Its CRD stays as it is until it is known which values the edit would prune: {error}"
        return kind.failing("ReconcileError", message)
    return kind.failing("UnapprovedEdit", f"Its CRD stays as it is. {found.message}") if found else None


def _restored_with(xrd: Obj, crd: Obj, kind: DefinedKind) -> bool:
    """Whether the CRD was restored from a backup along with the XRD. A restore leaves the CRD without an owner."""
    categories = crd["spec"]["names"].get("categories", ())
    return is_restored(xrd) and not controller_of(crd) and kind.noun in categories


def _conflict(xrd: Obj, crd: Obj) -> str:
    if other := other_controller(xrd, crd):
        return f"The CRD {name_of(crd)} exists and belongs to {other}. Choose another group or plural."
    return (
        f"The CRD {name_of(crd)} exists and does not belong to this XRD. Choose another group or plural, "
        "or hand the CRD over by giving it a controller owner reference to this XRD."
    )


def _established(crd: Obj, ignored: list[str], kind: DefinedKind) -> Condition | None:
    names = find_condition(crd, "NamesAccepted") or {}
    if names.get("status") == "False":
        message = f"Another CRD of the group has one of its names: {names.get('message')}. Choose another."
        return kind.failing("ConflictingCRD", message)
    if not is_true(crd, "Established"):
        return None
    note = f"Ignored, because they are not schema keywords: {some_of(ignored)}." if ignored else ""
    return kind.working(note)


async def _terminate(xrd: Obj, crd: Obj | None, reader: Reader, kind: DefinedKind) -> DefinitionPlan:
    has_claims = kind.finalizer == COMPOSITES.finalizer and CLAIMS.finalizer in finalizers_of(xrd)
    claims_first = DefinitionPlan(kind.terminating("Waiting for its claims to be deleted."))
    if crd is None or not controls(xrd, crd) or is_orphaning(xrd):
        released = DefinitionPlan(finalizer=remove_finalizer(xrd, kind.finalizer, MANAGER))
        return claims_first if has_claims else released
    gvk = served_kind(xrd, crd)
    try:
        composites = await reader.select(gvk) if gvk else []
        found = deletion_objection(xrd, await objects_at_risk(xrd, reader))
        swept = await objects_at_risk(crd, reader) if is_deleting(crd) else []
    except ApiError as error:
        return DefinitionPlan(kind.terminating(f"Its {kind.plural} cannot be listed: {error}"))
    if found:
        message = f"Nothing is deleted. {found.message} To keep them, delete it again with --cascade=orphan."
        return DefinitionPlan(kind.failing("UnapprovedDeletion", message))
    if swept:
        # The garbage collector has deleted the CRD first. The XRs check the CRD for an approval of their deletion, so
        # the XRD's approval is copied there.
        waiting = kind.terminating("Waiting for its CRD to be deleted.")
        return DefinitionPlan(waiting, crd=approval_patch(crd, swept, MANAGER))
    if has_claims:
        return claims_first
    if not composites:
        delete = None if is_deleting(crd) else Delete(crd)
        return DefinitionPlan(kind.terminating("Waiting for its CRD to be deleted."), crd=delete)
    names = some_of(str(Key.of(xr)) for xr in composites)
    return DefinitionPlan(
        kind.terminating(f"Waiting for its {kind.plural} to be deleted: {names}."),
        composites={str(Key.of(xr)): Delete(xr) for xr in composites if not is_deleting(xr)},
    )


def status_of(xrd: Obj, established: Condition, served: GVK | None, now: datetime, kind: DefinedKind) -> Obj:
    running = dict(dig(xrd, "status", "controllers") or {})
    running.pop(kind.status_field, None)
    if served:
        running[kind.status_field] = {"apiVersion": served.api_version, "kind": served.kind}
    status: Obj = {"conditions": merge_conditions(xrd, [established], now)}
    return status | {"controllers": running} if running else status
