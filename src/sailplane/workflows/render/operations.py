"""Renders an Operation, or the one that a CronOperation or a WatchOperation would make."""

from sailplane.api import conditions
from sailplane.api.kinds import OPERATION
from sailplane.api.models.operations import Spec
from sailplane.api.objects import Obj, Ref, dig
from sailplane.builtin import table
from sailplane.errors import SailplaneError
from sailplane.operations.operation import SUCCESS, decide, progress
from sailplane.operations.watching import with_watched
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.render import output
from sailplane.workflows.render.functions import function_source
from sailplane.workflows.render.inputs import Inputs, check
from sailplane.workflows.render.project import with_project_functions


async def render_operation(path: str, watched_path: str | None, inputs: Inputs) -> list[Obj]:
    given = inputs.read_one(path, "Operation", "CronOperation", "WatchOperation")
    operation = given.obj
    if given.obj["kind"] != OPERATION.kind:
        spec = dig(operation, "spec", "operationTemplate", "spec")
        operation = operation | {"kind": OPERATION.kind, "spec": spec}
    check(Manifest(operation, given.document, given.at), Spec)
    inputs = await with_project_functions(inputs, given)
    operation = output.with_uid(operation)
    watched = [inputs.read_one(watched_path).obj] if watched_path else []
    for obj in watched:
        operation = with_watched(operation, Ref.of(obj))
    async with function_source(inputs, table.OPERATION) as functions:
        plan = await decide(operation, inputs.cluster(watched), functions, inputs.context())
    output.show_printed(plan.outcome, inputs)
    if plan.failure:
        raise SailplaneError(f"{given.where()}: {plan.outcome.redactor(plan.failure)}")
    applied = [apply.obj for apply in plan.applies.values()]
    status = conditions.with_conditions({}, [conditions.RECONCILE_SUCCESS, SUCCESS], output.TIME)
    shown = operation if inputs.include_whole else output.header_of(operation)
    shown = shown | {"status": status | progress({}, plan, list(map(Ref.of, applied)))}
    return [shown, *applied, *output.appendix(plan.events, plan.outcome, inputs)]
