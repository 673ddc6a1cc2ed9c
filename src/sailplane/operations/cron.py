"""The reconciler of CronOperations. If several scheduled times were missed, only the latest one is run."""

from dataclasses import dataclass, field
from datetime import datetime

from sailplane import clock
from sailplane.api import conditions
from sailplane.api.conditions import Condition
from sailplane.api.errors import AlreadyExists, ApiError
from sailplane.api.kinds import CRON_OPERATION
from sailplane.api.objects import Key, dig, is_deleting, is_paused
from sailplane.api.writes import Create, Delete, SetStatus
from sailplane.engine.contract import DONE, ReconcileContext, Result
from sailplane.errors import SailplaneError
from sailplane.formats.cron import parse_schedule
from sailplane.operations.operation import MANAGER, report_missing_spec
from sailplane.operations.recurring import History, operation_from

_SCHEDULING = "Scheduling"


@dataclass(frozen=True, slots=True)
class CronPlan:
    conditions: list[Condition]
    writes: list[Create | Delete] = field(default_factory=list)
    next_in: float | None = None


def decide(history: History, now: datetime) -> CronPlan:
    cron = history.owner
    if is_paused(cron):
        return CronPlan([Condition(_SCHEDULING, False, "SchedulePaused"), conditions.RECONCILE_PAUSED])
    created = clock.parse_timestamp(dig(cron, "metadata", "creationTimestamp")) or now
    try:
        due, upcoming = parse_schedule(cron["spec"]["schedule"]).around(now, created)
    except SailplaneError as error:
        message = f"spec.schedule: {error}."
        invalid = Condition(_SCHEDULING, False, "ScheduleInvalid", message)
        return CronPlan([invalid, conditions.reconcile_error(message)])
    last = clock.parse_timestamp(history.status().get("lastScheduleTime")) or created
    deadline = cron["spec"].get("startingDeadlineSeconds")
    writes = None
    if due and due > last and (deadline is None or (now - due).total_seconds() <= deadline):
        writes = history.writes_to_start(operation_from(cron, str(int(due.timestamp()))))
    active = [Condition(_SCHEDULING, True, "ScheduleActive"), conditions.RECONCILE_SUCCESS]
    return CronPlan(active, writes or [], (upcoming - now).total_seconds() if upcoming else None)


async def reconcile_cron(key: Key, ctx: ReconcileContext) -> Result:
    cron = await ctx.get(CRON_OPERATION, key.name)
    if cron is None or is_deleting(cron):
        return DONE
    if not cron.get("spec"):
        return await report_missing_spec(ctx, cron, "a schedule and an operationTemplate")
    plan = decide(await History.of(cron, ctx), clock.now())
    updates, failed = plan.conditions, False
    try:
        for write in plan.writes:
            await ctx.perform(write)
    except ApiError as error:
        if failed := not isinstance(error, AlreadyExists):
            updates = [conditions.reconcile_error(f"Its Operation cannot be created: {error}")]
    history = await History.of(cron, ctx)
    status = history.status() | {"conditions": conditions.merge_conditions(cron, updates, clock.now())}
    await ctx.perform(SetStatus(cron, status, MANAGER))
    # Old Operations are deleted only after `lastScheduleTime` is stored, or their scheduled time would run again.
    for delete in history.expired():
        await ctx.perform(delete)
    return Result(requeue_after=plan.next_in, no_jitter=True, failed=failed)
