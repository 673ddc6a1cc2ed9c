"""Decides what an XRD needs. Nothing here writes."""

from dataclasses import dataclass, field
from datetime import datetime

from sailplane.api.composite_crds import composite_crd
from sailplane.api.composites import storage_gvk
from sailplane.api.conditions import Condition, find_condition, is_true, merge_conditions
from sailplane.api.failures import ApiError
from sailplane.api.objects import CRD, GVK, Key, Obj, dig, finalizers_of, is_deleting, name_of
from sailplane.api.reads import Reader
from sailplane.api.writes import Apply, Delete, Patch
from sailplane.composition.ownership import controls, is_orphaning, other_controller, release
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of

FINALIZER = "defined.apiextensions.crossplane.io"
MANAGER = "apiextensions.crossplane.io/definition"
ESTABLISHED = "Established"

_NOT_OFFERED = Condition(
    "Offered", False, "NotSupported", "Claims are not supported yet. Create the composite resource itself."
)


@dataclass(frozen=True, slots=True)
class Plan:
    established: Condition | None = None
    """None while there is nothing to say, because the API server is about to establish the CRD."""

    finalizer: Patch | None = None
    crd: Apply | Delete | None = None
    composites: dict[str, Delete] = field(default_factory=dict)


def served_kind(xrd: Obj, crd: Obj | None) -> GVK | None:
    """The kind that needs a controller: that of the CRD as it stands, even if the XRD is broken or going."""
    return storage_gvk(crd) if crd and controls(xrd, crd) and is_true(crd, ESTABLISHED) else None


def not_established(reason: str, message: str) -> Condition:
    return Condition(ESTABLISHED, False, reason, message)


async def decide(xrd: Obj, reader: Reader) -> Plan:
    crd = await reader.get(CRD, name_of(xrd))
    if is_deleting(xrd):
        return await _terminate(xrd, crd, reader)
    if crd and not controls(xrd, crd):
        return Plan(not_established("ConflictingCRD", _conflict(xrd, crd)))
    if crd and is_deleting(crd):
        message = "Its CRD is being deleted, and is created again once it has gone."
        return Plan(not_established("TerminatingCRD", message))
    try:
        generated = composite_crd(xrd)
    except SailplaneError as error:
        return Plan(not_established("InvalidDefinition", str(error)))
    finalizers = finalizers_of(xrd)
    hold = Patch(xrd, {"metadata": {"finalizers": [*finalizers, FINALIZER]}}, MANAGER)
    return Plan(
        established=_established(crd, generated.ignored) if crd else None,
        finalizer=None if FINALIZER in finalizers else hold,
        crd=Apply(generated.obj, MANAGER),
    )


def _conflict(xrd: Obj, crd: Obj) -> str:
    if other := other_controller(xrd, crd):
        return f"The CRD {name_of(crd)} exists and belongs to {other}. Choose another group or plural."
    return (
        f"The CRD {name_of(crd)} exists and does not belong to this XRD. Choose another group or plural, "
        "or hand the CRD over by giving it a controller owner reference to this XRD."
    )


def _established(crd: Obj, ignored: list[str]) -> Condition | None:
    names = find_condition(crd, "NamesAccepted") or {}
    if names.get("status") == "False":
        message = f"Another CRD of the group has one of its names: {names.get('message')}. Change spec.names."
        return not_established("ConflictingCRD", message)
    if not is_true(crd, ESTABLISHED):
        return None
    note = f"Ignored, because they are not schema keywords: {some_of(ignored)}." if ignored else ""
    return Condition(ESTABLISHED, True, "WatchingCompositeResource", note)


async def _terminate(xrd: Obj, crd: Obj | None, reader: Reader) -> Plan:
    if crd is None or not controls(xrd, crd) or is_orphaning(xrd):
        return Plan(finalizer=release(xrd, FINALIZER, MANAGER))
    gvk = served_kind(xrd, crd)
    try:
        composites = await reader.select(gvk) if gvk else []
    except ApiError as error:
        return Plan(terminating(f"Its composite resources cannot be listed: {error}"))
    if not composites:
        delete = None if is_deleting(crd) else Delete(crd)
        return Plan(terminating("Waiting for its CRD to be deleted."), crd=delete)
    names = some_of(str(Key.of(xr)) for xr in composites)
    return Plan(
        terminating(f"Waiting for its composite resources to be deleted: {names}."),
        composites={str(Key.of(xr)): Delete(xr) for xr in composites if not is_deleting(xr)},
    )


def terminating(message: str) -> Condition:
    return not_established("TerminatingCompositeResource", message)


def status_of(xrd: Obj, established: Condition, served: GVK | None, now: datetime) -> Obj:
    offers_claim = bool(dig(xrd, "spec", "claimNames"))
    conditions = merge_conditions(xrd, [established, _NOT_OFFERED] if offers_claim else [established], now)
    status: Obj = {"conditions": [c for c in conditions if offers_claim or c["type"] != _NOT_OFFERED.type]}
    if served:
        kind = {"apiVersion": served.api_version, "kind": served.kind}
        status["controllers"] = {"compositeResourceType": kind}
    return status
