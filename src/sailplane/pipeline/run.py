"""Runs the steps of a pipeline in order.

Each step sees the same observed state, and the desired state and context that the step before it returned.
A pipeline that fails desires nothing, so a half-built state can never be taken for a wish to delete the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import structlog

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import (
    Function,
    Request,
    Response,
    Severity,
    State,
    StepCondition,
    StepResult,
)
from sailplane.telemetry import origin_of

log = structlog.get_logger()


class Step(NamedTuple):
    name: str
    function: Function
    input: Obj | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    """Where `failure` is set, `desired` is empty and must not be acted on.

    The results and conditions up to the failure are kept. A fatal result is only in `failure`.
    """

    desired: State
    context: Mapping[str, object] = field(default_factory=dict)
    results: Sequence[StepResult] = ()
    conditions: Sequence[StepCondition] = ()
    failure: str | None = None


async def run_pipeline(
    steps: Sequence[Step], observed: State, context: Mapping[str, object] | None = None
) -> Outcome:
    desired = State()
    context = context or {}
    results: list[StepResult] = []
    conditions: list[StepCondition] = []
    for step in steps:
        response = await _call(step, Request(observed, desired, step.input, context))
        conditions += response.conditions
        for result in response.results:
            if result.severity is Severity.FATAL:
                failure = f'pipeline step "{step.name}" failed: {result.message}'
                return Outcome(State(), {}, results, conditions, failure)
            results.append(replace(result, step=step.name))
        desired, context = response.desired, response.context
    return Outcome(desired, context, results, conditions)


async def _call(step: Step, request: Request) -> Response:
    try:
        return await step.function(request)
    except SailplaneError as error:
        message = str(error)
    except Exception as error:
        log.error("function crashed", step=step.name, error=type(error).__name__, origin=origin_of(error))
        message = f"its function crashed with {type(error).__name__}; the controller's log says where"
    return Response(State(), results=[StepResult(Severity.FATAL, message)])
