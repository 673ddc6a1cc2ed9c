"""Decides what a live XR needs. Nothing here writes, so a preview can print the same plan.

The order of a plan's writes is what makes it safe:

1. `record` puts the finalizer and the references on the XR, so that a crash cannot lose what is created.
2. `applies` and `publish` are independent of each other.
3. `deletes` follow only if every apply succeeded, since a refused object may be the successor of one of them.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sailplane.api.composites import Composite
from sailplane.api.conditions import Condition
from sailplane.api.objects import (
    SECRET,
    Key,
    Obj,
    Ref,
    dig,
    finalizers_of,
    is_deleting,
    labels_of,
    name_of,
    namespace_of,
    uid_of,
)
from sailplane.api.reads import Reader
from sailplane.api.writes import Apply, Create, Delete, Event, Patch
from sailplane.composition.composites import connection
from sailplane.composition.composites.inventory import Composed, Identity, read_inventory
from sailplane.composition.composites.naming import FINALIZER, MANAGER, ROOT_LABEL, composed_manager
from sailplane.composition.composites.rendering import render
from sailplane.composition.composites.selection import (
    FunctionSource,
    installed_function,
    select_composition,
    steps_of,
)
from sailplane.composition.ownership import controls, other_controller
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Item, Severity, State
from sailplane.pipeline.run import Outcome, run_pipeline

COMPOSE = "ComposeResources"
CONNECTION_SECRET = "the connection secret"
"""Stands among the names of composed resources where problems are listed."""


@dataclass(slots=True)
class Plan:
    record: Patch | None = None
    applies: dict[str, Apply] = field(default_factory=dict)
    publish: Create | Patch | None = field(default=None, repr=False)
    deletes: dict[str, Delete] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)

    failure: str = ""
    """Why there is no desired state. If set, the composed resources are left as they are."""

    problems: dict[str, str] = field(default_factory=dict)
    """Why a desired resource, or the connection secret, cannot be written."""

    desired: State = field(default_factory=State)
    conditions: Sequence[Condition] = ()
    existing: dict[str, Obj] = field(default_factory=dict)
    """The objects that `applies` would change, as they stand."""

    forgotten: list[Ref] = field(default_factory=list)
    """The references that `record` drops, because their objects seem to be gone or another's."""

    secrets: set[str] = field(default_factory=set, repr=False)
    """Values that no message may show."""


async def decide(xr: Composite, reader: Reader, functions: FunctionSource = installed_function) -> Plan:
    try:
        composition = await select_composition(xr, reader)
    except SailplaneError as error:
        return Plan(failure=str(error), events=[Event(xr.obj, "SelectComposition", str(error), warning=True)])
    plan, changes = Plan(), _configuration(xr, composition)
    try:
        configured = replace(xr, obj=_merged(xr.obj, changes))
        refs = await _compose(configured, composition, plan, reader, functions)
    except SailplaneError as error:
        events = [*plan.events, Event(xr.obj, COMPOSE, str(error), warning=True)]
        plan = Plan(failure=str(error), events=events, conditions=plan.conditions, secrets=plan.secrets)
    else:
        if refs != set(xr.resource_refs):
            changes = _merged(changes, xr.resource_ref_changes(refs))
            kept = set(map(Identity.of, refs))
            plan.forgotten = [ref for ref in xr.resource_refs if Identity.of(ref) not in kept]
    plan.record = Patch(xr.obj, changes, MANAGER) if changes else None
    return plan


def _configuration(xr: Composite, composition: Obj) -> Obj:
    """What the XR lacks of the things that it is given once, as a merge patch."""
    changes: Obj = {}
    if FINALIZER not in finalizers_of(xr.obj):
        changes["metadata"] = {"finalizers": [*finalizers_of(xr.obj), FINALIZER]}
    if not labels_of(xr.obj).get(ROOT_LABEL):
        changes = _merged(changes, {"metadata": {"labels": {ROOT_LABEL: name_of(xr.obj)}}})
    if xr.machinery("compositionRef", "name") != name_of(composition):
        changes = _merged(changes, xr.machinery_changes({"compositionRef": {"name": name_of(composition)}}))
    if namespace := dig(composition, "spec", "writeConnectionSecretsToNamespace"):
        changes = _merged(changes, xr.connection_secret_changes(Key(namespace, uid_of(xr.obj))))
    return changes


def _merged(base: Obj, changes: Obj) -> Obj:
    return base | {
        key: _merged(base.get(key) or {}, value) if isinstance(value, dict) else value
        for key, value in changes.items()
    }


async def _compose(
    xr: Composite, composition: Obj, plan: Plan, reader: Reader, functions: FunctionSource
) -> set[Ref]:
    """Fills in `plan`, and returns the references that the XR must hold."""
    steps = await steps_of(composition, reader, functions)
    inventory = await read_inventory(xr, reader)
    secret = await connection.read_secret(xr.connection_secret, reader)
    observed = await _observe(xr, secret, inventory, reader)
    outcome = await run_pipeline(steps, observed)
    _take_outcome(xr, observed, outcome, plan)
    if outcome.failure:
        raise SailplaneError(f"In the Composition {name_of(composition)}, {outcome.failure}")
    await _plan_applies(xr, inventory, plan, reader)
    refs = {Ref.of(apply.obj) for apply in plan.applies.values()}
    refs |= _plan_deletes(xr, inventory, refs, plan)
    try:
        plan.publish = connection.publish(xr, secret, outcome.desired.composite.connection_details)
    except SailplaneError as error:
        plan.problems[CONNECTION_SECRET] = str(error)
    return refs


async def _observe(xr: Composite, secret: Obj | None, inventory: list[Composed], reader: Reader) -> State:
    own_details = connection.details_in(secret) if secret and connection.may_write(xr, secret) else {}
    resources = {
        composed.name: Item(composed.obj, await connection.published_details(composed.obj, reader))
        for composed in inventory
        if composed.name
    }
    return State(Item(xr.obj, own_details), resources)


def _take_outcome(xr: Composite, observed: State, outcome: Outcome, plan: Plan) -> None:
    plan.desired = outcome.desired
    plan.conditions = [returned.condition for returned in outcome.conditions]
    for result in outcome.results:
        message = f'Pipeline step "{result.step}": {result.message}'
        plan.events.append(
            Event(xr.obj, result.reason or COMPOSE, message, result.severity is Severity.WARNING)
        )
    for state in (observed, outcome.desired):
        for item in (state.composite, *state.resources.values()):
            plan.secrets.update(value.decode(errors="replace") for value in item.connection_details.values())
            if (item.resource.get("apiVersion"), item.resource.get("kind")) == (SECRET.version, SECRET.kind):
                for data in (item.resource.get("data"), item.resource.get("stringData")):
                    plan.secrets.update(map(str, data.values() if isinstance(data, dict) else ()))


async def _plan_applies(xr: Composite, inventory: list[Composed], plan: Plan, reader: Reader) -> None:
    namesakes = defaultdict(list)
    for composed in inventory:
        namesakes[composed.name].append(composed)
    manager = composed_manager(xr.obj)
    taken: dict[Identity, str] = {}
    # Those that exist go first, so that a newcomer cannot take one's object by asking for its name.
    for name in sorted(plan.desired.resources, key=lambda name: (name not in namesakes, name)):
        desired = plan.desired.resources[name].resource
        try:
            obj = await render(xr, name, desired, namesakes.get(name, ()), reader)
            ref = Ref.of(obj)
            if (first := taken.setdefault(Identity.of(ref), name)) != name:
                raise SailplaneError(f"it would be {ref}, which is {first} already. Give it another name.")
            existing = await reader.get(ref.gvk, ref.name, ref.namespace)
            if existing and (other := other_controller(xr.obj, existing)):
                raise SailplaneError(f"{ref} exists and belongs to {other}. Give it another name.")
        except SailplaneError as error:
            plan.problems[name] = str(error)
            continue
        plan.applies[name] = Apply(obj, manager)
        if existing:
            plan.existing[name] = existing
        if namespace_of(xr.obj) and namespace_of(desired) not in ("", ref.namespace):
            message = f"{name} asks for the namespace {namespace_of(desired)}, but goes into {ref.namespace}."
            plan.events.append(Event(xr.obj, "NamespaceOverridden", message, warning=True))


def _plan_deletes(xr: Composite, inventory: list[Composed], applied: set[Ref], plan: Plan) -> set[Ref]:
    """Returns the references to what is not applied, but must be remembered until it has gone."""
    wanted = set(map(Identity.of, applied))
    rest = [composed for composed in inventory if Identity.of(composed.ref) not in wanted]
    if plan.problems:
        return {composed.ref for composed in rest}
    owned = [composed for composed in rest if controls(xr.obj, composed.obj)]
    plan.deletes = {str(each.ref): Delete(each.obj) for each in owned if not is_deleting(each.obj)}
    return {composed.ref for composed in owned}
