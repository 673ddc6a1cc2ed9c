"""Runs the steps of a pipeline in order.

Each step sees the same observed state, and the desired state and context that the step before it returned. A failed
pipeline returns no desired state, so that a partial one is never read as a request to delete the rest.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sailplane.api.objects import Obj
from sailplane.api.reads import Reader
from sailplane.api.redaction import secrets_in_objects
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.formats.secret_literals import without_literals
from sailplane.pipeline.contract import (
    Function,
    LimitExceeded,
    Request,
    Requirements,
    Response,
    Severity,
    State,
    StepCondition,
    StepResult,
    Transient,
    fatal,
)
from sailplane.pipeline.requirements import fetch_requirements
from sailplane.telemetry import log_crash

STEP_TIMEOUT = 120.0
_MOST_CALLS = 6
_PAUSE_AFTER_OVERRUN = 300.0
"""Seconds until a retry after `LimitExceeded`. Long, so that an endless loop cannot starve other XRs of workers."""


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    function: Function
    input: Obj | None = None
    credentials: Mapping[str, Mapping[str, bytes]] = field(default_factory=dict, repr=False)
    requirements: Requirements = field(default_factory=Requirements)
    """The requirements that the step declares, which are fetched before the function's first call."""
    function_name: str = ""


@dataclass(slots=True)
class Outcome:
    """The result of a pipeline run. If `failure` is set, `desired` is empty and must not be acted on.

    The results and conditions up to the failure are kept, but the fatal result itself appears only in `failure`.
    """

    desired: State = field(default_factory=State)
    context: Mapping[str, object] = field(default_factory=dict)
    results: list[StepResult] = field(default_factory=list)
    conditions: list[StepCondition] = field(default_factory=list)
    failure: str | None = None
    is_transient: bool = False
    """Whether a retry may succeed even if nothing changes in the cluster."""
    outputs: dict[str, Obj] = field(default_factory=dict)
    printed: list[tuple[str, str]] = field(default_factory=list)
    """The names of Functions, each with what it printed."""
    ttl: float | None = None
    redactor: Redactor = field(default_factory=Redactor)
    """Redacts from messages the secret values that the functions have received or returned."""

    def repeats(self, other: "Outcome") -> bool:
        """Whether both ask the same of the controller. Their texts are compared too, since True equals 1 in Python."""
        ours, theirs = (
            (each.desired, each.results, each.conditions, each.failure, each.printed)
            for each in (self, other)
        )
        return ours == theirs and repr(ours) == repr(theirs) and self.ttl == other.ttl


async def run_pipeline(
    steps: Sequence[Step],
    observed: State,
    reader: Reader,
    context: Mapping[str, object] | None = None,
    timeout: float = STEP_TIMEOUT,
) -> Outcome:
    outcome = Outcome(context=context or {})
    outcome.redactor.learn(observed.secret_values())
    for step in steps:
        request = Request(observed, outcome.desired, step.input, outcome.context, step.credentials)
        response = await _run_step(step, request, reader, outcome, timeout)
        outcome.redactor.learn(response.desired.secret_values())
        if response.printed:
            outcome.printed.append((step.function_name, outcome.redactor(response.printed)))
        outcome.conditions += response.conditions
        outcome.ttl = min(filter(None, (outcome.ttl, response.ttl)), default=None)
        for result in response.results:
            if result.severity is Severity.FATAL:
                # Any function may quote its input, and no Secret that is written out there has been seen yet.
                said = without_literals(_texts_in(step.input), result.message)
                failure = f'pipeline step "{step.name}" failed: {said}'
                return replace(outcome, desired=State(), context={}, failure=failure)
            outcome.results.append(replace(result, step=step.name))
        if response.output is not None:
            outcome.outputs[step.name] = response.output
        outcome.desired, outcome.context = response.desired, response.context
    return outcome


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


async def _run_step(
    step: Step, request: Request, reader: Reader, outcome: Outcome, timeout: float
) -> Response:
    try:
        async with asyncio.timeout(timeout):
            return await _call_until_requirements_settle(step, request, reader, outcome.redactor)
    except LimitExceeded as error:
        return replace(fatal(str(error)), ttl=_PAUSE_AFTER_OVERRUN)
    except SailplaneError as error:
        message, outcome.is_transient = str(error), isinstance(error, Transient)
    except TimeoutError:
        message, outcome.is_transient = f"its function did not answer within {timeout:g} s", True
    except Exception as error:
        log_crash("function crashed", error, step=step.name)
        message = f"its function crashed with {type(error).__name__}; the controller's log says where"
    return fatal(message)


async def _call_until_requirements_settle(
    step: Step, request: Request, reader: Reader, redactor: Redactor
) -> Response:
    asked, given = Requirements(), step.requirements
    for credentials in step.credentials.values():
        redactor.learn(credentials.values())
    for _ in range(_MOST_CALLS):
        wanted = Requirements({**given.resources, **asked.resources}, {**given.schemas, **asked.schemas})
        resources, schemas = await fetch_requirements(wanted, reader)
        for found in resources.values():
            redactor.learn(secrets_in_objects(found))
        response = await step.function(replace(request, resources=resources, schemas=schemas))
        is_fatal = any(each.severity is Severity.FATAL for each in response.results)
        if is_fatal or response.requirements == asked:
            return response
        asked, request = response.requirements, replace(request, context=response.context)
    raise SailplaneError(f"its function required something else in each of {_MOST_CALLS} calls")
