"""An XR's status: what its pipeline returned, and conditions that say what is wrong and why."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from sailplane.api import conditions
from sailplane.api.composites import Composite, Scope
from sailplane.api.conditions import (
    HELD,
    READY,
    SYNCED,
    Condition,
    condition_from,
    conditions_of,
    find_condition,
    merge_conditions,
    with_conditions,
)
from sailplane.api.objects import Obj
from sailplane.api.schemas.prune import Omissions, prune_and_default
from sailplane.api.writes import Event
from sailplane.clock import timestamp
from sailplane.composition.composites.plan import COMPOSE, CONNECTION_SECRET, CompositePlan
from sailplane.composition.composites.removal.holds import held_condition
from sailplane.composition.root_causes import NAMED, explain, root_cause
from sailplane.formats.text import some_of

_RESERVED_CONDITIONS = frozenset((READY, SYNCED, HELD, "Healthy", "UpToDate", "Responsive"))
COMPOSES_NOTHING = (
    "The pipeline returns no resources and no status, so nothing is composed. Check the conditions and loops of its "
    "templates, and the fields of the spec that they read."
)


@dataclass(frozen=True, slots=True)
class Report:
    status: Obj
    events: list[Event]


def report(
    xr: Composite, plan: CompositePlan, refused: Mapping[str, str], published: bool, now: datetime
) -> Report:
    """The XR's new status and events. `refused` has the write errors; `published` is whether its Secret changed."""
    events = list(plan.events)
    if plan.failure:
        status = _after_failure(xr, plan, now)
    else:
        status = _after_pipeline(xr, plan, plan.problems | dict(refused), events, now)
    for_claim = {each.condition.type for each in plan.outcome.conditions if each.for_claim}
    for_claim -= _RESERVED_CONDITIONS
    if for_claim and xr.type.scope is Scope.LEGACY_CLUSTER:
        status["claimConditionTypes"] = sorted({*for_claim, *status.get("claimConditionTypes", ())})
    if published:
        status["connectionDetails"] = {"lastPublishedTime": timestamp(now)}
    return Report(status, [replace(event, message=plan.outcome.redactor(event.message)) for event in events])


def failed(xr: Obj, message: str, now: datetime, others: Iterable[Condition] = ()) -> Obj:
    """The status after a failed reconcile. Ready keeps its value, since the failure changed no resource."""
    first = [] if find_condition(xr, READY) else [conditions.creating()]
    return with_conditions(xr, [conditions.reconcile_error(message), *first, *others], now)


def _after_failure(xr: Composite, plan: CompositePlan, now: datetime) -> Obj:
    returned = _from_functions(plan)
    known = _RESERVED_CONDITIONS | {condition.type for condition in returned}
    unknown = [
        Condition(entry["type"], None, "FatalError", "The pipeline failed before it set this condition.")
        for entry in conditions_of(xr.obj)
        if entry["type"] not in known
    ]
    return failed(xr.obj, plan.outcome.redactor(plan.failure), now, [*returned, *unknown])


def _after_pipeline(
    xr: Composite, plan: CompositePlan, errors: dict[str, str], events: list[Event], now: datetime
) -> Obj:
    omissions = Omissions()
    given = plan.desired.composite.resource.get("status")
    fields = dict(given) if isinstance(given, dict) else {}
    fields.pop("conditions", None)
    status: Obj = prune_and_default(fields, xr.type.status_schema, "status", omissions)
    errors = {name: plan.outcome.redactor(error) for name, error in errors.items()}
    ready, synced = _ready(plan, errors), conditions.RECONCILE_SUCCESS
    warnings = []
    if errors:
        synced = conditions.reconcile_error(explain("Unsynced resources", errors))
        warnings.append(synced.message)
    elif plan.held.wrong_approval:
        synced = conditions.reconcile_error(plan.held.wrong_approval)
        warnings.append(synced.message)
    elif unsynced := _ready_but_unsynced(plan):
        synced = replace(synced, message=plan.outcome.redactor(explain("Unsynced resources", unsynced)))
    if omissions.undeclared:
        warnings.append(f"The pipeline sets {some_of(omissions.undeclared)}, which the XRD does not declare.")
    if omissions.incomplete and ready.status:
        warnings.append(
            f"The pipeline leaves gaps in the list {some_of(omissions.incomplete)}, so it is left out."
        )
    if not fields and _returns_nothing(plan):
        warnings.append(COMPOSES_NOTHING)
    events += [Event(xr.obj, COMPOSE, message, warning=True) for message in warnings]
    held = held_condition(xr.obj, plan.held.holds, plan.existing)
    updates = [synced, ready, *held, *_from_functions(plan)]
    return status | xr.machinery_status | {"conditions": merge_conditions(xr.obj, updates, now)}


def _returns_nothing(plan: CompositePlan) -> bool:
    outcome, composite = plan.outcome, plan.desired.composite
    said = (
        outcome.results
        or outcome.conditions
        or conditions_of(composite.resource)
        or composite.ready is not None
    )
    return not (plan.desired.resources or composite.connection_details or said or plan.held.holds)


def _ready_but_unsynced(plan: CompositePlan) -> dict[str, str]:
    """The errors of resources that are Ready but not Synced. They are reported without failing the XR."""
    ready = {name: obj for name, obj in plan.existing.items() if plan.desired.resources[name].ready}
    return {name: said for name, obj in ready.items() if (said := root_cause(obj, (SYNCED,)))}


def _from_functions(plan: CompositePlan) -> list[Condition]:
    """The conditions that functions returned, either in the response's own field or in the desired status."""
    in_status = conditions_of(plan.desired.composite.resource)
    returned = [condition_from(each) for each in in_status if each.get("type")]
    returned += [each.condition for each in plan.outcome.conditions]
    last = {condition.type: condition for condition in returned}
    return [
        replace(condition, message=plan.outcome.redactor(condition.message))
        for condition in last.values()
        if condition.type not in _RESERVED_CONDITIONS
    ]


def _ready(plan: CompositePlan, errors: Mapping[str, str]) -> Condition:
    verdict = plan.desired.composite.ready
    unready = {}
    for name, item in plan.desired.resources.items():
        existing = plan.existing.get(name)
        if existing is None and name in errors:
            unready[name] = errors[name]
        elif not item.ready:
            unready[name] = root_cause(existing) if existing else ""
    if CONNECTION_SECRET in errors:
        unready[CONNECTION_SECRET] = errors[CONNECTION_SECRET]
    if verdict or (verdict is None and not unready):
        return conditions.AVAILABLE
    parts = [explain("Unready resources", unready)] if unready else []
    if verdict is False:
        warnings = [event.message for event in plan.events if event.warning]
        parts += warnings[:NAMED] or ([] if unready else ["The pipeline says that it is not ready."])
    return conditions.creating(plan.outcome.redactor("\n".join(parts)))


def differs_only_in_ready_message(old: Obj, new: Obj) -> bool:
    """Whether two statuses differ in nothing but the message of Ready."""

    def essence(status: Obj) -> Obj:
        entries = conditions_of({"status": status})
        return status | {"conditions": [c | {"message": ""} if c["type"] == READY else c for c in entries]}

    return essence(old) == essence(new)
