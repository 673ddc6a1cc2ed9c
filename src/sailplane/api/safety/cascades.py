"""Which objects the deletion of a CRD, an XRD or a Configuration cascades to, and whether that is allowed.

The webhook, the controllers, `delete` and `plan` all use this module, so they agree on the approval value: `<token of
the definition>-<digest of the objects at risk><creation time of the newest one>`. A delete request needs the exact
value. Once the deletion has begun, objects disappear one by one and the digest no longer matches. From then on the
value is accepted as long as no object at risk is newer than its creation time.
"""

import re
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sailplane.api.activation import is_placeholder
from sailplane.api.composites import storage_gvk
from sailplane.api.conditions import is_true
from sailplane.api.kinds import CONFIGURATION, CONFIGURATION_REVISION, XRD
from sailplane.api.lookups import controllers_above, crd_of, get_in_any_version
from sailplane.api.objects import CRD, GVK, Obj, Ref, dig, is_deleting, name_of, served_versions, uid_of
from sailplane.api.ownership import controls, is_orphaning
from sailplane.api.reads import Reader
from sailplane.api.safety.data import data_lost_with, tree_of
from sailplane.api.safety.destruction import (
    APPROVE_DELETION,
    Approval,
    Cause,
    Destruction,
    Ground,
    Objection,
    approvals_on,
    is_deleted_with_crd,
    kind_approval,
    objection,
    token,
)
from sailplane.api.safety.protection import is_protected
from sailplane.api.writes import Patch
from sailplane.api.xrd.crds import claim_crd_name
from sailplane.formats.text import some_of

MOST_NAMED = 10
_DEFINITIONS = frozenset(map(str, (CRD, XRD, CONFIGURATION)))
_VALUE = re.compile(r"(?P<token>k[0-9a-f]{12})-[0-9a-f]{8}(?P<newest>[0-9a-f]+)")


@dataclass(frozen=True, slots=True)
class AtRisk:
    """An object that would be deleted with its definition, although no user has deleted it."""

    obj: Obj
    data: Sequence[Obj] = ()
    """The object and its descendants whose data would be destroyed."""
    protected: Sequence[Obj] = ()

    def case(self, approval: Approval | None) -> Destruction:
        subject = self.protected[0] if self.protected else self.obj
        return Destruction(subject, Cause.DEFINITION, holds_data=bool(self.data), approval=approval)

    def __str__(self) -> str:
        if beneath := [str(Ref.of(each)) for each in self.data if each is not self.obj]:
            return f"{Ref.of(self.obj)} (with the data of {some_of(beneath)})"
        return f"{Ref.of(self.obj)} ({'with its data' if self.data else 'which a Usage protects'})"


def is_definition(gvk: GVK) -> bool:
    return str(gvk) in _DEFINITIONS


async def xrds_of(configuration: Obj, reader: Reader) -> list[Obj]:
    revisions = await revisions_of(configuration, reader)
    return [xrd for xrd in await reader.select(XRD) if is_deleted_with_package(xrd, configuration, revisions)]


async def revisions_of(configuration: Obj, reader: Reader) -> list[Obj]:
    return [each for each in await reader.select(CONFIGURATION_REVISION) if controls(configuration, each)]


def is_deleted_with_package(xrd: Obj, package: Obj, revisions: Sequence[Obj]) -> bool:
    """Whether the garbage collector deletes the XRD with the package, which it does unless the XRD has other owners.

    In a foreground deletion the package may already be gone from the XRD's owners, which leaves only a revision.
    """
    owners = dig(xrd, "metadata", "ownerReferences") or ()
    going = {uid_of(each) for each in (package, *revisions)}
    is_owned = any(each["uid"] in going for each in owners)
    return is_owned and all(GVK.of(each).group == CONFIGURATION.group for each in owners)


async def crds_under(definition: Obj, reader: Reader) -> list[Obj]:
    if definition["kind"] == CRD.kind:
        return [definition]
    if definition["kind"] == CONFIGURATION.kind:
        return [crd for xrd in await xrds_of(definition, reader) for crd in await crds_under(xrd, reader)]
    names = filter(None, (name_of(definition), claim_crd_name(definition)))
    found = [await reader.get(CRD, name) for name in names]
    return [crd for crd in found if crd and controls(definition, crd)]


async def objects_of(crd: Obj, reader: Reader) -> list[Obj]:
    """All objects of a CRD. They are read in the storage version if it is served, since that needs no conversion."""
    # The API server accepts objects as soon as it has accepted the names, a moment before the CRD is Established.
    if is_placeholder(crd) or not (is_true(crd, "Established") or is_true(crd, "NamesAccepted")):
        return []
    gvk, served = storage_gvk(crd), served_versions(crd)
    if served and gvk.version not in served:
        gvk = gvk._replace(version=served[0])
    return await reader.select(gvk)


async def objects_at_risk(definition: Obj, reader: Reader, going: Collection[str] = ()) -> list[AtRisk]:
    """The objects that block the definition's deletion: those with data, protection or a Usage.

    `going` has the UIDs of objects to treat as already deleted. Raises if a kind cannot be listed.
    """
    at_risk = []
    for crd in await crds_under(definition, reader):
        for obj in await objects_of(crd, reader):
            if not await is_deletion_requested(obj, reader, going):
                protected = [each async for each in tree_of(obj, reader) if is_protected(each)]
                at_risk.append(AtRisk(obj, await data_lost_with(obj, reader), protected))
    return [each for each in at_risk if objection(each.case(None))]


async def is_deletion_requested(obj: Obj, reader: Reader, going: Collection[str] = ()) -> bool:
    """Whether someone has deleted the object, or an XR or claim above it."""
    async for each in _self_and_ancestors(obj, reader):
        if each is not obj and is_orphaning(each):
            return False
        if uid_of(each) in going or (
            is_deleting(each) and not await _is_unapproved_crd_cascade(each, reader)
        ):
            return True
    return False


async def _self_and_ancestors(obj: Obj, reader: Reader) -> AsyncIterator[Obj]:
    yield (top := obj)
    async for top in controllers_above(obj, reader):
        yield top
    named = dig(top, "spec", "claimRef")
    if all(isinstance(dig(named, key), str) for key in ("apiVersion", "kind", "namespace", "name")):
        claim = await get_in_any_version(GVK.of(named), named["name"], named["namespace"], reader)
        if claim and dig(claim, "spec", "resourceRef", "name") == name_of(top):
            yield claim


async def _is_unapproved_crd_cascade(obj: Obj, reader: Reader) -> bool:
    """Whether the object is being deleted only because its CRD is, without a user's approval."""
    crd = await crd_of(GVK.of(obj), reader)
    if crd is None or not is_deleted_with_crd(obj, crd):
        return False
    approval = kind_approval(obj, crd)
    return approval.needed not in approval.given


def approval_value(definition: Obj, at_risk: Sequence[AtRisk]) -> str:
    uids = sorted({uid_of(obj) for each in at_risk for obj in (each.obj, *each.data)})
    return f"{token('k', uid_of(definition))}-{token('', uids)[:8]}{_newest(at_risk):x}"


def approval_patch(definition: Obj, at_risk: Sequence[AtRisk], manager: str) -> Patch:
    """Annotates the definition with the approval that the user gave elsewhere: on its parent, or in a command."""
    changes = {"metadata": {"annotations": {APPROVE_DELETION: approval_value(definition, at_risk)}}}
    return Patch(definition, changes, manager, conditional=False)


def _newest(at_risk: Sequence[AtRisk]) -> int:
    times = [dig(obj, "metadata", "creationTimestamp") for each in at_risk for obj in (each.obj, *each.data)]
    return max((int(datetime.fromisoformat(each).timestamp()) for each in times if each), default=0)


def deletion_objection(definition: Obj, at_risk: Sequence[AtRisk]) -> Objection | None:
    approval = _approval(definition, at_risk)
    objections = [(each, found) for each in at_risk if (found := objection(each.case(approval)))]
    if not objections:
        return None
    if protected := [pair for pair in objections if pair[1].ground is Ground.PROTECTED]:
        names = list(dict.fromkeys(str(Ref.of(obj)) for each, _ in protected for obj in each.protected))
        return Objection(
            Ground.PROTECTED,
            f"Deleting the {Ref.of(definition)} would delete {some_of(names, MOST_NAMED)}. "
            f"{f'As for {names[0]}: ' if names[1:] else ''}{protected[0][1].message}",
        )
    return Objection(
        Ground.UNAPPROVED,
        f"Deleting the {Ref.of(definition)} would delete {some_of(map(str, at_risk), MOST_NAMED)}. "
        f"{objections[0][1].message}",
        objections[0][1].awaited,
    )


def unknown_objection(definition: Obj, cause: Exception) -> Objection | None:
    """The objection for a definition whose objects cannot be listed, and so are assumed to hold data."""
    found = objection(Destruction(definition, Cause.DEFINITION, approval=_approval(definition, ())))
    said = f"It is not known what would go with the {Ref.of(definition)}: {str(cause).rstrip('.')}."
    return found and replace(found, message=f"{said} {found.message}")


def _approval(definition: Obj, at_risk: Sequence[AtRisk]) -> Approval:
    needed, given = approval_value(definition, at_risk), approvals_on(definition)
    if is_deleting(definition):
        given = [needed if _covers(each, definition, at_risk) else each for each in given]
    return Approval(needed, given, place=f"on the {Ref.of(definition)}", on=definition)


def _covers(value: str, definition: Obj, at_risk: Sequence[AtRisk]) -> bool:
    parts = _VALUE.fullmatch(value)
    if parts is None or parts["token"] != token("k", uid_of(definition)):
        return False
    return int(parts["newest"], 16) >= _newest(at_risk)
