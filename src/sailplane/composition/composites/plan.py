"""Decides the writes for an XR that is not being deleted. Nothing here writes, so a preview can print the same plan.

The order of a plan's writes is what makes it safe:

1. `xr_patch` puts the finalizer and the references on the XR, so that a crash cannot lose what is created.
2. `annotation_patches`, `applies` and `publish` are independent of each other.
3. `deletes` follow only if every apply succeeded, since a refused object may be meant to replace one of them.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeAlias

from sailplane.api.activation import PLACEHOLDER, activation, definition_of, is_activated
from sailplane.api.backups import is_restored, stamp_patch
from sailplane.api.composites import Composite, Scope
from sailplane.api.conditions import HELD
from sailplane.api.lookups import get_in_any_version
from sailplane.api.objects import (
    GVK,
    SECRET,
    Identity,
    Key,
    Obj,
    Ref,
    annotations_of,
    dig,
    labels_of,
    name_of,
    namespace_of,
    uid_of,
)
from sailplane.api.ownership import controls, finalizer_patch, other_controller
from sailplane.api.rbac_hints import with_rbac_hint
from sailplane.api.reads import Reader, secret_data
from sailplane.api.roles import WRITE
from sailplane.api.safety.data import data_under
from sailplane.api.writes import Apply, Create, Delete, Event, Patch
from sailplane.composition.composites import connection, resources_mode
from sailplane.composition.composites.inventory import Composed, has_labels_of, read_inventory
from sailplane.composition.composites.masks import refuse_masks_in_resource
from sailplane.composition.composites.metadata_sync import belongs_to
from sailplane.composition.composites.naming import (
    FINALIZER,
    FORMER_MANAGER,
    MANAGER,
    RESULTS,
    ROOT_LABEL,
    composed_manager,
)
from sailplane.composition.composites.nesting_limit import check_nesting
from sailplane.composition.composites.removal.holds import (
    HOLDING,
    HoldDecision,
    decide_holds,
    held_annotation_patches,
    reason_to_defer_create,
)
from sailplane.composition.composites.removal.order import next_deletes
from sailplane.composition.composites.removal.renames import Move, RenameMatcher, renamed, successors_last
from sailplane.composition.composites.renamed_secret import former_secret
from sailplane.composition.composites.render import (
    UnservedKind,
    inherited_labels,
    render,
    without_copied_move,
)
from sailplane.composition.composites.selection import SelectedRevision, choose
from sailplane.engine.followers import following
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged, patched
from sailplane.pipeline.contract import Item, Severity, State
from sailplane.pipeline.run import Outcome, Step, run_pipeline
from sailplane.pipeline.steps import FunctionSource, steps_of

if TYPE_CHECKING:  # The `render` command starts faster without importing the secret stores.
    from sailplane.secret_stores.publishing import Stores

Runner: TypeAlias = Callable[[Sequence[Step], State, Reader, Obj], Awaitable[Outcome]]
"""Runs a pipeline. A plan has its own, for values that are known only after an apply."""

COMPOSE = "ComposeResources"
CONNECTION_SECRET = "the connection secret"
"""The key under which `problems` lists a fault of the connection secret, beside the resources' names."""


@dataclass(slots=True)
class CompositePlan:
    xr_patch: Patch | None = None
    applies: dict[str, Apply] = field(default_factory=dict)
    publish: Create | Patch | None = field(default=None, repr=False)
    former_secret: Obj | None = field(default=None, repr=False)
    """The connection secret under its earlier name, which is deleted once `publish` has created the new one."""
    deletes: dict[str, Delete] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    held: HoldDecision = field(default_factory=HoldDecision)
    annotation_patches: dict[str, Patch] = field(default_factory=dict)
    """Patches that annotate a resource as held, or as back in use."""
    moves: list[Move] = field(default_factory=list)
    choice: SelectedRevision | None = None

    failure: str = ""
    """Why there is no desired state. If set, the composed resources are left as they are."""

    problems: dict[str, str] = field(default_factory=dict)
    """Why a desired resource, or the connection secret, cannot be written."""

    outcome: Outcome = field(default_factory=Outcome)
    deferred: dict[str, Obj] = field(default_factory=dict)
    """Resources that are not applied: each has another's object name, or may be a held resource's replacement."""
    activations: list[Patch] = field(default_factory=list)
    """Patches that activate the ManagedResourceDefinitions of desired kinds that are not served yet."""
    existing: dict[str, Obj] = field(default_factory=dict)
    """The current objects, for those of `applies` that exist already."""
    leaving: list[Obj] = field(default_factory=list)
    """The composed objects that are not applied: they are no longer desired, held, or being deleted."""
    dropped_refs: list[Ref] = field(default_factory=list)
    """The references that `xr_patch` drops, because the cache shows their objects as gone or owned elsewhere."""

    @property
    def desired(self) -> State:
        return self.outcome.desired

    @property
    def only_applies(self) -> bool:
        """Whether it has no changes to the XR, and nothing is refused, renamed, held or deleted."""
        return not (self.xr_patch or self.problems or self.moves or self.held.holds or self.deletes)


class SameOutcome(Exception):
    """The pipeline has returned what the caller has acted on already, so there is nothing to plan."""


async def decide(
    xr: Composite,
    reader: Reader,
    functions: FunctionSource,
    context: Obj | None = None,
    choice: SelectedRevision | None = None,
    stores: "Stores | None" = None,
    holds_dropped: bool = True,
    acted_on: Outcome | None = None,
    runner: Runner = run_pipeline,
) -> CompositePlan:
    """Raises `SameOutcome` if the pipeline's outcome repeats `acted_on`."""
    try:
        choice = choice or await choose(xr, reader)
    except SailplaneError as error:
        event = Event(xr.obj, "SelectComposition", str(error), warning=True)
        return CompositePlan(failure=str(error), events=[event])
    plan, changes = CompositePlan(), _configuration(xr, choice, holds_dropped)
    may_publish = stores and stores.serves_composites and xr.type.scope is Scope.LEGACY_CLUSTER
    store = dig(choice.revision, "spec", "publishConnectionDetailsWithStoreConfigRef", "name")
    has_target = dig(xr.obj, "spec", "publishConnectionDetailsTo")
    if may_publish and store not in (None, "default") and not has_target:
        target = {"name": uid_of(xr.obj), "configRef": {"name": store}}
        changes = merged(changes, {"spec": {"publishConnectionDetailsTo": target}})
    configured = replace(xr, obj=merged(xr.obj, changes))
    try:
        await check_nesting(xr, choice.composition, reader)
        composed = await _compose(
            configured,
            choice,
            plan,
            reader,
            functions,
            context or {},
            stores,
            holds_dropped,
            acted_on,
            runner,
        )
        changes = merged(changes, composed)
    except SailplaneError as error:
        failure = f"In the Composition {choice.composition}: {error}"
        events = [*plan.events, Event(xr.obj, COMPOSE, failure, warning=True)]
        plan = CompositePlan(failure=failure, events=events, outcome=replace(plan.outcome, desired=State()))
    plan.xr_patch = Patch(xr.obj, changes, MANAGER) if changes else None
    plan.choice = choice
    return plan


def _configuration(xr: Composite, choice: SelectedRevision, holds_dropped: bool) -> Obj:
    """A merge patch with what the XR needs before its pipeline runs: finalizer, labels, and selected revision."""
    changes = finalizer_patch(xr.obj, FINALIZER)
    if xr.obj["metadata"].get("resourceVersion") and not is_restored(xr.obj):
        changes = merged(changes, stamp_patch(xr.obj))
    if annotations_of(xr.obj).get(HOLDING) != (switch := None if holds_dropped else "off"):
        changes = merged(changes, {"metadata": {"annotations": {HOLDING: switch}}})
    if not labels_of(xr.obj).get(ROOT_LABEL):
        changes = merged(changes, {"metadata": {"labels": {ROOT_LABEL: name_of(xr.obj)}}})
    selected = {"compositionRef": choice.composition, "compositionRevisionRef": name_of(choice.revision)}
    for key, name in selected.items():
        if xr.machinery(key, "name") != name:
            changes = merged(changes, xr.machinery_changes({key: {"name": name}}))
    if namespace := dig(choice.revision, "spec", "writeConnectionSecretsToNamespace"):
        changes = merged(changes, xr.connection_secret_changes(Key(namespace, uid_of(xr.obj))))
    return changes


async def _compose(
    xr: Composite,
    choice: SelectedRevision,
    plan: CompositePlan,
    reader: Reader,
    functions: FunctionSource,
    context: Obj,
    stores: "Stores | None",
    holds_dropped: bool,
    acted_on: Outcome | None,
    runner: Runner,
) -> Obj:
    """Fills in `plan`, and returns what must be recorded on the XR."""
    spec = choice.revision["spec"]
    is_native = resources_mode.is_native(spec)
    steps = resources_mode.native_steps(spec)
    with following():
        steps += [] if is_native else await steps_of(spec.get("pipeline") or (), reader, functions)
        if not steps:
            raise SailplaneError("it has no steps. Add one to spec.pipeline.")
        environment, changes = await resources_mode.environment(xr, spec, reader)
    inventory = await read_inventory(xr, reader)
    inventory = resources_mode.with_names(inventory, xr) if is_native else inventory
    secret = await connection.read_secret(xr.connection_secret, reader)
    # A pipeline may keep a generated password by reading it back from the Secret. So after the Secret is renamed, the
    # pipeline is shown the old one until the new one exists.
    plan.former_secret = None if secret else await former_secret(xr.obj, xr.connection_secret, reader)

    async def run(objects: list[Composed]) -> Outcome:
        observed = await _observe(xr, secret or plan.former_secret, objects, reader, stores)
        outcome = await runner(steps, observed, reader, context | environment)
        if acted_on and not (changes or plan.moves) and outcome.repeats(acted_on):
            raise SameOutcome
        return outcome

    inventory = await _run_with_moves(xr, inventory, run, plan, reader)
    await _plan_applies(xr, inventory, plan, reader, is_native)
    refs = await _plan_drops(xr, inventory, plan, reader, holds_dropped)
    refs |= {Ref.of(apply.obj) for apply in plan.applies.values()}
    try:
        details = {**secret_data(plan.former_secret), **plan.desired.composite.connection_details}
        plan.publish = connection.connection_write(xr, secret, details)
    except SailplaneError as error:
        plan.problems[CONNECTION_SECRET] = str(error)
    if is_native:
        changes = merged(await resources_mode.composite_changes(xr, plan.desired, reader), changes)
    if refs != set(xr.resource_refs):
        changes = merged(changes, xr.resource_ref_changes(refs))
        kept = set(map(Identity.of, refs))
        plan.dropped_refs = [ref for ref in xr.resource_refs if Identity.of(ref) not in kept]
    return changes


async def _run_with_moves(
    xr: Composite,
    inventory: list[Composed],
    run: Callable[[list[Composed]], Awaitable[Outcome]],
    plan: CompositePlan,
    reader: Reader,
) -> list[Composed]:
    """Run the pipeline again after each detected rename. Return the inventory with the new resource names.

    The output of a run that saw a renamed resource as absent must not be applied: it may hold a newly generated
    password, or lack everything that depends on that resource. Each name moves at most once, so the loop ends.
    """
    is_sorted = False
    while True:
        plan.outcome = await run(inventory)
        plan.events = await _results_as_events(xr, plan.outcome, reader)
        if plan.outcome.failure:
            raise SailplaneError(plan.outcome.failure)
        desired = {name: without_copied_move(xr, it.resource) for name, it in plan.desired.resources.items()}
        matching = RenameMatcher(xr, desired, inventory, plan.moves)
        if found := await matching.moves(reader):
            plan.moves += found
            inventory = successors_last(renamed(inventory, found), desired)
            continue
        ordered = successors_last(inventory, desired)
        if is_sorted or _observed(ordered) == _observed(inventory):
            break
        inventory, is_sorted = ordered, True
    matching.check_nothing_is_missed()
    return inventory


def _observed(inventory: list[Composed]) -> dict[str, int]:
    return {each.name: id(each) for each in inventory if each.name}


async def _observe(
    xr: Composite, secret: Obj | None, inventory: list[Composed], reader: Reader, stores: "Stores | None"
) -> State:
    async def item(obj: Obj, details: dict[str, bytes]) -> Item:
        if RESULTS in annotations_of(obj):
            # A pipeline may copy annotations into tags, and an upgrade, which adds this one, must not change those.
            obj = patched(obj, {"metadata": {"annotations": {RESULTS: None}}})
        return Item(obj, {**await stores.read(obj, reader), **details} if stores else details)

    own_details = secret_data(secret) if secret and connection.may_write(xr.obj, secret) else {}
    resources = {
        composed.name: await item(composed.obj, await connection.published_details(composed.obj, reader))
        for composed in inventory
        if composed.name
    }
    return State(await item(xr.obj, own_details), resources)


async def _results_as_events(xr: Composite, outcome: Outcome, reader: Reader) -> list[Event]:
    claim = None
    if xr.claim and any(result.for_claim for result in outcome.results):
        claim = await get_in_any_version(xr.claim.gvk, xr.claim.name, xr.claim.namespace, reader.untracked)
    events = []
    for result in outcome.results:
        message = f'Pipeline step "{result.step}": {result.message}'
        is_warning = result.severity is Severity.WARNING
        for about in [xr.obj, claim] if claim and result.for_claim else [xr.obj]:
            events.append(Event(about, result.reason or COMPOSE, message, is_warning))
    return events


async def _plan_applies(
    xr: Composite, inventory: list[Composed], plan: CompositePlan, reader: Reader, is_native: bool
) -> None:
    same_name = defaultdict(list)
    for composed in inventory:
        same_name[composed.name].append(composed)
    manager = composed_manager(xr.obj)
    taken: dict[Identity, str] = {}
    names = {(str(each.ref.gvk), each.ref.name) for each in inventory}
    # Existing resources go first, so that each keeps its object if a new resource asks for the same `metadata.name`.
    for name in sorted(plan.desired.resources, key=lambda name: (name not in same_name, name)):
        desired = without_copied_move(xr, plan.desired.resources[name].resource)
        try:
            obj = await render(xr, name, desired, same_name.get(name, ()), names, reader)
            obj = await resources_mode.pruned_like_a_create(obj, reader) if is_native else obj
            ref = Ref.of(obj)
            refuse_masks_in_resource(obj)
            if (first := taken.setdefault(Identity.of(ref), name)) != name:
                plan.deferred[name] = obj
                raise SailplaneError(f"it would be {ref}, which is {first} already. Give it another name.")
            existing = await reader.get(ref.gvk, ref.name, ref.namespace)
            if existing and (obstacle := await adoption_refusal(xr, existing, reader)):
                raise SailplaneError(obstacle)
        except SailplaneError as error:
            plan.problems[name] = with_rbac_hint(error, WRITE)
            if isinstance(error, UnservedKind):
                plan.activations += await _activation_of(error.gvk, reader)
            continue
        if not existing and PLACEHOLDER in (await reader.resource(ref.gvk)).categories:
            # The apply would activate the kind too, but each new kind would then wait in turn.
            plan.activations += await _activation_of(ref.gvk, reader.untracked)
        plan.applies[name] = Apply(obj, manager, former_manager=FORMER_MANAGER, uid=uid_of(existing or {}))
        if existing:
            plan.existing[name] = existing
        if namespace_of(xr.obj) and namespace_of(desired) not in ("", ref.namespace):
            message = f"{name} asks for the namespace {namespace_of(desired)}, but goes into {ref.namespace}."
            plan.events.append(Event(xr.obj, "NamespaceOverridden", message, warning=True))


async def _activation_of(gvk: GVK, reader: Reader) -> list[Patch]:
    mrd = await definition_of(gvk, reader)
    return [activation(mrd)] if mrd and not is_activated(mrd) else []


async def adoption_refusal(xr: Composite, existing: Obj, reader: Reader) -> str:
    """Why the XR may not adopt an existing object, or "". Adopted data would be deleted with the XR."""
    ref = Ref.of(existing)
    if other := other_controller(xr.obj, existing):
        return f"{ref} exists and belongs to {other}. Give it another name."
    if controls(xr.obj, existing) or has_labels_of(xr.obj, existing):
        return ""
    # A Secret that we did not compose counts as data: its values may exist nowhere else, and we cannot recreate it.
    if not ((ref.gvk == SECRET and existing.get("data")) or await data_under(existing, reader)):
        return ""
    labels = " ".join(f"{key}={value}" for key, value in inherited_labels(xr.obj).items())
    return (
        f"{ref} exists, holds data, and was not composed by {xr}. Give it another name or, to hand that object "
        f"over, label it {labels}."
    )


async def _plan_drops(
    xr: Composite, inventory: list[Composed], plan: CompositePlan, reader: Reader, holds_dropped: bool
) -> set[Ref]:
    """Plan holds and deletes for resources that are no longer desired. Return the references to keep."""
    wanted = {Identity.of(Ref.of(apply.obj)) for apply in plan.applies.values()}
    rest = [each for each in inventory if Identity.of(each.ref) not in wanted]
    plan.leaving = [each.obj for each in rest]
    dropped = [
        each for each in rest if each.name not in plan.problems and await belongs_to(xr, each.obj, reader)
    ]
    plan.held = await decide_holds(xr, dropped, reader, holds_dropped)
    plan.events += [Event(xr.obj, HELD, hold.message, warning=True) for hold in plan.held.holds]
    held = {hold.composed.ref: hold.composed for hold in plan.held.holds}
    plan.annotation_patches = held_annotation_patches(held.values(), plan.existing.values())
    for name in sorted(plan.applies.keys() - plan.existing.keys()):
        if question := await reason_to_defer_create(name, plan.applies[name].obj, plan.held, reader):
            plan.problems[name], plan.deferred[name] = question, plan.applies.pop(name).obj
    if plan.problems or plan.held.wrong_approval:
        return {each.ref for each in rest}
    plan.deletes = next_deletes([each.obj for each in dropped if each.ref not in held])
    tracked = {each.ref for each in dropped}
    for each in rest:
        if each.ref not in tracked:
            message = f"{each.label} has no owner and is not desired, so it is left alone."
            plan.events.append(Event(xr.obj, COMPOSE, message, warning=True))
    return tracked
