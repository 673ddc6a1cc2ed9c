"""The admission webhook that refuses to delete an object while a Usage protects it."""

from contextlib import suppress
from functools import partial

from sailplane.api.admission import NO_USAGES, AdmissionResponse, Webhook, rule
from sailplane.api.errors import ApiError
from sailplane.api.objects import Obj, Ref, annotations_of, dig
from sailplane.api.reads import Reader
from sailplane.api.usages import IN_USE, usage_ref
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.protection.usages import ATTEMPT, MANAGER, usages_of


def webhook(reader: Reader, client: Client) -> Webhook:
    matching = {
        "rules": [rule("*", "*", "DELETE")],
        "objectSelector": {"matchLabels": {IN_USE: "true"}},
        "failurePolicy": "Fail",
        "sideEffects": "NoneOnDryRun",
    }
    name = "nousages.protection.crossplane.io"
    return Webhook(
        NO_USAGES, name, "/validate-no-usages", matching, partial(_refuse_if_in_use, reader, client)
    )


async def _refuse_if_in_use(reader: Reader, client: Client, request: Obj) -> AdmissionResponse:
    obj = request["oldObject"]
    ref = Ref.of(obj)
    if not (usages := await usages_of(ref, reader)):
        return AdmissionResponse()
    policy = dig(request, "options", "propagationPolicy") or "Background"
    if annotations_of(obj).get(ATTEMPT) != policy and not request.get("dryRun"):
        # The deletion is refused either way; only its later replay depends on this annotation.
        with suppress(ApiError):
            changes = {"metadata": {"annotations": {ATTEMPT: policy}}}
            await client.patch(ref.gvk, ref.name, ref.namespace, changes, MANAGER)
    return AdmissionResponse(in_use_message(usages), 409)


def in_use_message(usages: list[Obj]) -> str:
    return f"This resource is in-use by {len(usages)} usage(s): {some_of(map(_purpose, usages))}."


def _purpose(usage: Obj) -> str:
    user = usage_ref(usage, "by")
    return f"{Ref.of(usage)} ({f'by {user}' if user else dig(usage, 'spec', 'reason')})"
