"""An opt-in webhook that refuses to delete an XRD while it has XRs, even XRs that hold no data."""

from functools import partial

from sailplane.api.admission import VALIDATION, AdmissionResponse, Webhook, rule
from sailplane.api.errors import ApiError
from sailplane.api.kinds import XRD
from sailplane.api.objects import CRD, Key, Obj, is_deleting, name_of
from sailplane.api.reads import Reader
from sailplane.composition.definitions.decide import served_kind
from sailplane.formats.text import some_of

GUARD = "sailplane.dev/protect-while-used"


def guard_webhook(reader: Reader, guards_all: bool) -> Webhook:
    """The webhook. It matches only guarded XRDs, so that the others can be deleted while it is down."""
    guarded = f"oldObject.metadata.?annotations[?'{GUARD}'].orValue('{str(guards_all).lower()}') != 'false'"
    matching = {
        "rules": [rule(XRD.group, "compositeresourcedefinitions", "DELETE")],
        "matchConditions": [{"name": "guarded", "expression": guarded}],
        "failurePolicy": "Fail",
    }
    return Webhook(
        VALIDATION, "definitions.sailplane.dev", "/guard-definitions", matching, partial(_admit, reader)
    )


async def _admit(reader: Reader, request: Obj) -> AdmissionResponse:
    xrd = request["oldObject"]
    gvk = served_kind(xrd, await reader.get(CRD, name_of(xrd)))
    try:
        composites = await reader.select(gvk) if gvk and not is_deleting(xrd) else []
    except ApiError as error:
        return AdmissionResponse(f"It is not known whether it has composite resources: {error}")
    if not composites:
        return AdmissionResponse()
    return AdmissionResponse(
        f"Deleting it would delete {some_of(str(Key.of(xr)) for xr in composites)} and all that is composed. "
        f'Delete those first, or set the annotation {GUARD} to "false".'
    )
