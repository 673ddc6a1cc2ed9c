"""An XR's status: what its pipeline returned, and conditions that say what is wrong and why."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from sailplane.api import conditions
from sailplane.api.composites import Composite
from sailplane.api.conditions import READY, SYNCED, Condition, conditions_of, find_condition, merge_conditions
from sailplane.api.objects import Obj, Ref
from sailplane.api.writes import Event
from sailplane.clock import timestamp
from sailplane.composition.composites.fitting import Omissions, fit
from sailplane.composition.composites.plan import COMPOSE, CONNECTION_SECRET, Plan
from sailplane.composition.wording import NAMED, redact
from sailplane.formats.text import some_of

_RESERVED_CONDITIONS = frozenset((READY, SYNCED, "Healthy", "UpToDate", "Responsive"))
_MAX_CAUSE = 1500


@dataclass(frozen=True, slots=True)
class Report:
    status: Obj
    events: list[Event]


def report(xr: Composite, plan: Plan, refused: Mapping[str, str], published: bool, now: datetime) -> Report:
    """`refused` has the errors of the plan's writes; `published` says that the connection secret changed."""
    events = list(plan.events)
    if plan.failure:
        status = _after_failure(xr, plan, now)
    else:
        status = _after_pipeline(xr, plan, plan.problems | dict(refused), events, now)
    if published:
        status["connectionDetails"] = {"lastPublishedTime": timestamp(now)}
    return Report(status, [replace(event, message=redact(event.message, plan.secrets)) for event in events])


def with_conditions(xr: Obj, updates: Iterable[Condition], now: datetime) -> Obj:
    return (xr.get("status") or {}) | {"conditions": merge_conditions(xr, updates, now)}


def failed(xr: Obj, message: str, now: datetime, others: Iterable[Condition] = ()) -> Obj:
    """What was ready stays ready: a failure to compose changes nothing that exists."""
    first = [] if find_condition(xr, READY) else [conditions.creating()]
    return with_conditions(xr, [conditions.reconcile_error(message), *first, *others], now)


def _after_failure(xr: Composite, plan: Plan, now: datetime) -> Obj:
    returned = _from_functions(plan)
    known = _RESERVED_CONDITIONS | {condition.type for condition in returned}
    unknown = [
        Condition(entry["type"], None, "FatalError", "The pipeline failed before it set this condition.")
        for entry in conditions_of(xr.obj)
        if entry["type"] not in known
    ]
    return failed(xr.obj, redact(plan.failure, plan.secrets), now, [*returned, *unknown])


def _after_pipeline(
    xr: Composite, plan: Plan, errors: dict[str, str], events: list[Event], now: datetime
) -> Obj:
    omissions = Omissions()
    given = plan.desired.composite.resource.get("status")
    fields = (
        {key: value for key, value in given.items() if key != "conditions"} if isinstance(given, dict) else {}
    )
    status: Obj = fit(fields, xr.type.status_schema, "status", omissions)
    errors = {name: redact(error, plan.secrets) for name, error in errors.items()}
    ready, synced = _ready(plan, errors), conditions.RECONCILE_SUCCESS
    warnings = []
    if errors:
        synced = conditions.reconcile_error(explain("Unsynced resources", errors))
        warnings.append(synced.message)
    if omissions.undeclared:
        warnings.append(f"The pipeline sets {some_of(omissions.undeclared)}, which the XRD does not declare.")
    if omissions.incomplete and ready.status:
        warnings.append(
            f"The pipeline leaves gaps in the list {some_of(omissions.incomplete)}, so it is left out."
        )
    events += [Event(xr.obj, COMPOSE, message, warning=True) for message in warnings]
    updates = [synced, ready, *_from_functions(plan)]
    return status | xr.machinery_status | {"conditions": merge_conditions(xr.obj, updates, now)}


def _from_functions(plan: Plan) -> list[Condition]:
    """A function can return conditions as such, or within the status that it desires."""
    written = [
        Condition(
            str(entry["type"]),
            {"True": True, "False": False}.get(str(entry.get("status"))),
            str(entry.get("reason", "")),
            str(entry.get("message", "")),
        )
        for entry in conditions_of(plan.desired.composite.resource)
        if entry.get("type")
    ]
    last = {condition.type: condition for condition in (*written, *plan.conditions)}
    return [
        replace(condition, message=redact(condition.message, plan.secrets))
        for condition in last.values()
        if condition.type not in _RESERVED_CONDITIONS
    ]


def _ready(plan: Plan, errors: Mapping[str, str]) -> Condition:
    verdict = plan.desired.composite.ready
    unready = {}
    for name, item in plan.desired.resources.items():
        existing = plan.existing.get(name)
        if existing is None and name in errors:
            unready[name] = errors[name]
        elif not item.ready:
            unready[name] = complaint(existing) if existing else ""
    if CONNECTION_SECRET in errors:
        unready[CONNECTION_SECRET] = errors[CONNECTION_SECRET]
    if verdict or (verdict is None and not unready):
        return conditions.AVAILABLE
    parts = [explain("Unready resources", unready)] if unready else []
    if verdict is False:
        warnings = [event.message for event in plan.events if event.warning]
        parts += warnings[:NAMED] or ([] if unready else ["The pipeline says that it is not ready."])
    return conditions.creating(redact("\n".join(parts), plan.secrets))


def complaint(obj: Obj) -> str:
    """What an object's own conditions say is wrong with it."""
    for type_ in (SYNCED, READY):
        condition = find_condition(obj, type_) or {}
        if condition.get("status") == "False" and condition.get("message"):
            return f"{Ref.of(obj)}: {condition['message']}"
    return ""


def explain(heading: str, causes: Mapping[str, str]) -> str:
    """Names the first few, those with a known cause first, and gives each cause a line."""
    names = sorted(causes, key=lambda name: (not causes[name], name))
    lines = [f"{name}: {causes[name][:_MAX_CAUSE]}" for name in names[:NAMED] if causes[name]]
    return "\n".join([f"{heading}: {some_of(names)}", *lines])


def only_rewords(old: Obj, new: Obj) -> bool:
    """Whether two statuses differ in nothing but the message of Ready."""

    def essence(status: Obj) -> Obj:
        entries = conditions_of({"status": status})
        return status | {"conditions": [c | {"message": ""} if c["type"] == READY else c for c in entries]}

    return essence(old) == essence(new)
