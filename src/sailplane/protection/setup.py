"""The controllers of Usages, and the webhook that enforces them."""

from contextlib import suppress
from functools import partial

from sailplane import clock
from sailplane.api import conditions
from sailplane.api.admission import NO_USAGES, AdmissionResponse, Webhook, rule
from sailplane.api.errors import ApiError, Conflict
from sailplane.api.objects import GVK, Key, Obj, Ref, annotations_of, dig, is_deleting, is_paused, uid_of
from sailplane.api.rbac_hints import with_rbac_hint
from sailplane.api.reads import Reader
from sailplane.api.roles import WRITE
from sailplane.api.usages import IN_USE, USAGE_KINDS, usage_ref
from sailplane.api.writes import SetStatus
from sailplane.engine.contract import DONE, FAILED, Controller, Controllers, ReconcileContext, Result
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.protection.decide import decide
from sailplane.protection.usages import ATTEMPT, MANAGER, usages_of


def start(controllers: Controllers) -> None:
    for gvk in USAGE_KINDS:
        controllers.start(Controller(f"usage/{str(gvk).lower()}", gvk, partial(_reconcile, gvk)))


async def _reconcile(gvk: GVK, key: Key, ctx: ReconcileContext) -> Result:
    usage = await ctx.get(gvk, key.name, key.namespace)
    if usage is None:
        return DONE
    updates, result, was_deleting = [conditions.RECONCILE_PAUSED], DONE, is_deleting(usage)
    try:
        if not is_paused(usage):
            plan = await decide(usage, ctx)
            updates = plan.conditions
            for write in plan.writes:
                written = await ctx.perform(write)
                usage = written if uid_of(written) == uid_of(usage) else usage
            if not updates and not was_deleting:
                # The Usage has deleted itself, and our own write would not trigger the reconcile that removes its
                # finalizer.
                return await _reconcile(gvk, key, ctx)
    except Conflict:
        raise
    except SailplaneError as error:
        message = with_rbac_hint(error, WRITE)
        updates = [conditions.reconcile_error(message), conditions.unavailable(message)]
        result = FAILED if isinstance(error, ApiError) else DONE
    if updates:
        await ctx.perform(SetStatus(usage, conditions.with_conditions(usage, updates, clock.now()), MANAGER))
    return result


def webhook(reader: Reader, client: Client) -> Webhook:
    matching = {
        "rules": [rule("*", "*", "DELETE")],
        "objectSelector": {"matchLabels": {IN_USE: "true"}},
        "failurePolicy": "Fail",
        "sideEffects": "NoneOnDryRun",
    }
    name = "nousages.protection.crossplane.io"
    return Webhook(NO_USAGES, name, "/validate-no-usages", matching, partial(_admit, reader, client))


async def _admit(reader: Reader, client: Client, request: Obj) -> AdmissionResponse:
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
    return AdmissionResponse(
        f"This resource is in-use by {len(usages)} usage(s): {some_of(map(_purpose, usages))}.", 409
    )


def _purpose(usage: Obj) -> str:
    user = usage_ref(usage, "by")
    return f"{Ref.of(usage)} ({f'by {user}' if user else dig(usage, 'spec', 'reason')})"
