"""The controllers of Usages. They label what is in use, so that `usage_webhook` is called for its deletion."""

from functools import partial

from sailplane import clock
from sailplane.api import conditions
from sailplane.api.errors import ApiError, Conflict
from sailplane.api.objects import GVK, Key, is_deleting, is_paused, uid_of
from sailplane.api.rbac_hints import with_rbac_hint
from sailplane.api.roles import WRITE
from sailplane.api.usages import USAGE_KINDS
from sailplane.api.writes import SetStatus
from sailplane.engine.contract import DONE, FAILED, Controller, Controllers, ReconcileContext, Result
from sailplane.errors import SailplaneError
from sailplane.protection.decide import decide
from sailplane.protection.usages import MANAGER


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
