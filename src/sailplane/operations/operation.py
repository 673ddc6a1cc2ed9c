"""An Operation runs its pipeline until that has succeeded once, or has failed too often."""

from dataclasses import dataclass, field

from sailplane import clock
from sailplane.api import conditions
from sailplane.api.conditions import Condition, find_condition, with_conditions
from sailplane.api.errors import ApiError
from sailplane.api.kinds import OPERATION
from sailplane.api.objects import Key, Obj, Ref, dig, is_deleting, is_paused, name_of, uid_of
from sailplane.api.rbac_hints import with_rbac_hint
from sailplane.api.reads import Reader
from sailplane.api.roles import WRITE
from sailplane.api.writes import Apply, Event, SetStatus
from sailplane.builtin.function_lookup import pipeline_validity
from sailplane.engine.contract import DONE, FAILED, ReconcileContext, Result
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Severity, State
from sailplane.pipeline.printing import log_printed
from sailplane.pipeline.run import Outcome, run_pipeline
from sailplane.pipeline.steps import FunctionSource, steps_of

MANAGER = "ops.crossplane.io/operation"
SUCCEEDED = "Succeeded"
SUCCESS = Condition(SUCCEEDED, True, "PipelineSuccess")
_RUNNING = Condition(SUCCEEDED, None, "PipelineRunning")
_DEFAULT_RETRY_LIMIT = 5


@dataclass(slots=True)
class OperationPlan:
    outcome: Outcome = field(default_factory=Outcome)
    applies: dict[str, Apply] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    failure: str = ""


def has_succeeded(operation: Obj) -> bool | None:
    """Whether the Operation succeeded, or None while it has not ended."""
    return {"True": True, "False": False}.get(dig(find_condition(operation, SUCCEEDED), "status"))


async def decide(
    operation: Obj, reader: Reader, functions: FunctionSource, context: Obj | None = None
) -> OperationPlan:
    try:
        steps = await steps_of(operation["spec"]["pipeline"], reader, functions)
    except SailplaneError as error:
        return OperationPlan(failure=str(error))
    outcome = await run_pipeline(steps, State(), reader, context)
    plan = OperationPlan(outcome, failure=outcome.failure or "")
    for result in outcome.results:
        message = outcome.redactor(f'Pipeline step "{result.step}": {result.message}')
        warning = result.severity is Severity.WARNING
        plan.events.append(Event(operation, result.reason or "RunPipelineStep", message, warning))
    for name, item in sorted(outcome.desired.resources.items()):
        obj = item.resource
        identity = obj.get("apiVersion"), obj.get("kind"), name_of(obj)
        if not all(isinstance(part, str) and part for part in identity):
            failure = f"The resource {name} needs an apiVersion, a kind and a name."
            return OperationPlan(outcome, {}, plan.events, failure)
        plan.applies[name] = Apply(obj, f"{MANAGER}/{uid_of(operation)}")
    return plan


async def reconcile_operation(key: Key, ctx: ReconcileContext, functions: FunctionSource) -> Result:
    operation = await ctx.get(OPERATION, key.name)
    if operation is None or is_deleting(operation) or has_succeeded(operation) is not None:
        return DONE
    if not operation.get("spec"):
        return await report_missing_spec(ctx, operation, "a pipeline")
    if is_paused(operation):
        await _report(ctx, operation, [conditions.RECONCILE_PAUSED])
        return DONE
    # The Operation waits for a missing Function, and that does not count against its retry limit.
    validity = await pipeline_validity(operation["spec"]["pipeline"], ctx, functions)
    waiting = [] if validity.status else [conditions.reconcile_error(validity.message)]
    # The status write is conditional, so a stale cache cannot make a finished Operation run again.
    operation = await _report(ctx, operation, [validity, _RUNNING, *waiting])
    if waiting:
        return DONE
    async with ctx.long_call():
        plan = await decide(operation, ctx.untracked, functions)
    log_printed(plan.outcome, operation)
    applied = await _apply(plan, ctx)
    return await _conclude(ctx, await ctx.get(OPERATION, key.name) or operation, plan, applied)


async def _apply(plan: OperationPlan, ctx: ReconcileContext) -> list[Ref]:
    applied = []
    for name, apply in plan.applies.items():
        try:
            applied.append(Ref.of(await ctx.perform(apply)))
        except ApiError as error:
            plan.failure = f"The resource {name} cannot be applied: {with_rbac_hint(error, WRITE)}"
            break
    return applied


def reference_to(ref: Ref) -> Obj:
    entry = {
        "apiVersion": ref.gvk.api_version,
        "kind": ref.gvk.kind,
        "namespace": ref.namespace,
        "name": ref.name,
    }
    return {key: value for key, value in entry.items() if value}


def progress(operation: Obj, plan: OperationPlan, applied: list[Ref]) -> Obj:
    """The fields of the status that say what has been done."""
    earlier = dig(operation, "status", "appliedResourceRefs") or []
    refs = [*earlier, *(each for each in map(reference_to, applied) if each not in earlier)]
    fields = {
        "appliedResourceRefs": sorted(refs, key=lambda ref: list(ref.values())),
        "pipeline": [{"step": step, "output": output} for step, output in plan.outcome.outputs.items()],
    }
    return {name: value for name, value in fields.items() if value}


async def _conclude(ctx: ReconcileContext, operation: Obj, plan: OperationPlan, applied: list[Ref]) -> Result:
    fields = progress(operation, plan, applied)
    updates = [conditions.RECONCILE_SUCCESS, SUCCESS]
    result = DONE
    if failure := plan.outcome.redactor(plan.failure):
        plan.events.append(Event(operation, "RunPipelineStep", failure, warning=True))
        fields["failures"] = (dig(operation, "status", "failures") or 0) + 1
        limit = operation["spec"].get("retryLimit", _DEFAULT_RETRY_LIMIT)
        if fields["failures"] < limit:
            updates, result = [conditions.reconcile_error(failure)], FAILED
        else:
            message = f"failure limit of {limit} reached: {failure}"
            updates[1] = Condition(SUCCEEDED, False, "PipelineError", message)
    for event in plan.events:
        ctx.record(event)
    await _report(ctx, operation, updates, fields)
    return result


async def report_missing_spec(ctx: ReconcileContext, obj: Obj, needs: str) -> Result:
    """Report an object without a spec, which Crossplane's CRDs accept."""
    message = f"spec is missing, so nothing runs. Add a spec with {needs}."
    await _report(ctx, obj, [conditions.reconcile_error(message)])
    return DONE


async def _report(
    ctx: ReconcileContext, operation: Obj, updates: list[Condition], fields: Obj | None = None
) -> Obj:
    status = with_conditions(operation, updates, clock.now()) | (fields or {})
    return await ctx.perform(SetStatus(operation, status, MANAGER))
