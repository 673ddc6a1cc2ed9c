"""Webhooks that refuse to delete a definition (a CRD, XRD or Configuration), or edit an XRD, if data would be lost."""

import asyncio
from functools import partial

from sailplane.api.admission import VALIDATION, AdmissionResponse, Webhook, rule
from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import CONFIGURATION, MRD, XRD
from sailplane.api.objects import CRD, Obj, Ref, annotations_of, dig, is_deleting, name_of
from sailplane.api.ownership import controls
from sailplane.api.reads import Reader, Readers
from sailplane.api.safety.cascades import deletion_objection, objects_at_risk, objects_of, unknown_objection
from sailplane.api.safety.data import HOLDS_DATA, categories_of
from sailplane.api.safety.destruction import Objection
from sailplane.api.xrd.schema_edits import pruning_objection

_CRDS, _XRDS = "customresourcedefinitions", "compositeresourcedefinitions"
_CONFIGURATIONS, _MRDS = "configurations", "managedresourcedefinitions"
_CRDS_OF_DEFINITIONS = [
    f"{_XRDS}.{XRD.group}",
    f"{_MRDS}.{MRD.group}",
    f"{_CONFIGURATIONS}.{CONFIGURATION.group}",
]
_PROVIDER = "sailplane.dev/provider"
_TIMEOUT = 30
# Listing a new kind is retried, because the controller gets its RBAC role a moment after the kind appears.
_ATTEMPTS, _PAUSE = 8, 0.5


def webhooks(readers: Readers) -> list[Webhook]:
    """The three webhooks. Only the one for deletions of definitions fails closed while the controller is down.

    Edits fail open, because the XRD's controller checks again before it changes a CRD. So do deletions of "holders",
    which take definitions along (the CRD of XRDs, for example), so that Sailplane's CRDs can be removed after
    Sailplane.
    """
    may_hold_data = (
        f"request.resource.resource != '{_CRDS}'"
        " || oldObject.spec.names.?categories.orValue([]).exists(c, c in ['composite', 'claim', 'managed'])"
        f" || oldObject.metadata.?annotations[?'{HOLDS_DATA}'].orValue('false') != 'false'"
    )
    # The thousands of ManagedResourceDefinitions that a Provider installs are skipped, since they own no CRD.
    holds_definitions = (
        f"request.resource.resource == '{_MRDS}'"
        f" ? !oldObject.metadata.?annotations[?'{_PROVIDER}'].hasValue()"
        f" : oldObject.metadata.name in {_CRDS_OF_DEFINITIONS}"
    )
    crds = rule(CRD.group, _CRDS, "DELETE")
    deletions = [crds, rule(XRD.group, _XRDS, "DELETE"), rule(CONFIGURATION.group, _CONFIGURATIONS, "DELETE")]
    holders, edits = [crds, rule(MRD.group, _MRDS, "DELETE")], [rule(XRD.group, _XRDS, "UPDATE")]
    return [
        Webhook(
            VALIDATION,
            f"{name}.sailplane.dev",
            f"/guard-{name}",
            {
                "rules": rules,
                "matchConditions": [{"name": "guarded", "expression": expression}],
                "failurePolicy": policy,
                "timeoutSeconds": _TIMEOUT,
            },
            partial(judge, readers),
        )
        for name, rules, expression, policy, judge in (
            ("definition-deletions", deletions, may_hold_data, "Fail", admit_deletion),
            ("definition-holders", holders, holds_definitions, "Ignore", admit_holder_deletion),
            ("definition-edits", edits, "object.spec != oldObject.spec", "Ignore", admit_edit),
        )
    ]


async def admit_deletion(readers: Readers, request: Obj) -> AdmissionResponse:
    definition = request["oldObject"]
    if _takes_nothing_along(request):
        return AdmissionResponse()
    found, reader = await _objection_to_deleting(definition, readers)
    if found:
        return AdmissionResponse(found.message)
    if definition["kind"] == CRD.kind and await _has_objects(definition, reader):
        # Deletion timestamps are whole seconds. An object that a user deleted in the same second as its CRD would look
        # as if the CRD had taken it along. Delaying this answer makes the CRD's timestamp a later one.
        await asyncio.sleep(1)
    return AdmissionResponse()


async def admit_holder_deletion(readers: Readers, request: Obj) -> AdmissionResponse:
    """Check every definition that would be deleted with this object. Each needs its own approval."""
    holder = request["oldObject"]
    if _takes_nothing_along(request):
        return AdmissionResponse()
    for definition in await _definitions_in(holder, readers()):
        if found := (await _objection_to_deleting(definition, readers))[0]:
            return AdmissionResponse(f"The {Ref.of(definition)} would go with it. {found.message}")
    return AdmissionResponse()


async def admit_edit(readers: Readers, request: Obj) -> AdmissionResponse:
    xrd = request["object"]
    found = None if is_deleting(xrd) else await pruning_objection(xrd, readers(), is_stored=False)
    return AdmissionResponse(found.message if found else "")


def _takes_nothing_along(request: Obj) -> bool:
    """Whether the deletion cascades to nothing. A CRD's objects are deleted whatever the propagation policy."""
    obj, options = request["oldObject"], request.get("options")
    orphans = dig(options, "propagationPolicy") == "Orphan" or dig(options, "orphanDependents") is True
    return is_deleting(obj) or (orphans and obj["kind"] != CRD.kind)


async def _objection_to_deleting(definition: Obj, readers: Readers) -> tuple[Objection | None, Reader]:
    attempts = _ATTEMPTS
    while True:
        reader, attempts = readers(), attempts - 1
        try:
            return deletion_objection(definition, await objects_at_risk(definition, reader)), reader
        except (Forbidden, KindNotServed) as error:
            if isinstance(error, Forbidden) and _is_foreign(definition):
                return None, reader
            if not attempts:
                return unknown_objection(definition, error), reader
        await asyncio.sleep(_PAUSE)


def _is_foreign(definition: Obj) -> bool:
    """Whether this is a third party's CRD, not annotated as holding data. We have no right to list its objects."""
    annotations = annotations_of(definition)
    is_claimed = _PROVIDER in annotations or annotations.get(HOLDS_DATA, "false") != "false"
    is_composed = bool(categories_of(definition) & {"composite", "claim"})
    return definition["kind"] == CRD.kind and not (is_claimed or is_composed)


async def _has_objects(crd: Obj, reader: Reader) -> bool:
    try:
        return bool(await objects_of(crd, reader))
    except (Forbidden, KindNotServed):
        return False


async def _definitions_in(holder: Obj, reader: Reader) -> list[Obj]:
    if holder["kind"] == MRD.kind:
        crd = await reader.get(CRD, name_of(holder))
        return [crd] if crd and controls(holder, crd) else []
    held = await objects_of(holder, reader)
    if holder["spec"]["names"]["kind"] == MRD.kind:
        return [crd for mrd in held for crd in await _definitions_in(mrd, reader)]
    return held
