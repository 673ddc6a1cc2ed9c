"""What the controllers of claims and composite resources would write."""

from base64 import b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from sailplane import clock
from sailplane.api.composites import Composite
from sailplane.api.conditions import AVAILABLE, HELD, READY, find_condition, is_true, with_conditions
from sailplane.api.errors import Forbidden
from sailplane.api.objects import GVK, SECRET, Obj, Ref, annotations_of, dig, is_paused, name_of
from sailplane.api.reads import Reader
from sailplane.api.usages import is_usage
from sailplane.api.writes import Apply, Create, Patch
from sailplane.composition.claims import decide as claims
from sailplane.composition.claims import sync
from sailplane.composition.composites import status
from sailplane.composition.composites.inventory import RESOURCE_NAME, read_inventory
from sailplane.composition.composites.metadata_sync import owner_reference_patches, protection_patches
from sailplane.composition.composites.plan import CompositePlan, decide
from sailplane.composition.composites.removal.differences import Comparison
from sailplane.composition.composites.removal.holds import HOLDING
from sailplane.composition.composites.removal.kcl_upgrade import checked_after_upgrade, is_checked
from sailplane.composition.root_causes import explain
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.formats.text import some_of
from sailplane.formats.unknown import UNKNOWN_MARKER, holds_unknown, is_unknown
from sailplane.pipeline.contract import Function
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.composite_types import composite_type
from sailplane.workflows.plan.function_versions import planned_function
from sailplane.workflows.plan.holds import deferred_changes, held_changes
from sailplane.workflows.plan.results import Change, Prediction, change_of
from sailplane.workflows.plan.simulated_cluster import Entry, result_of
from sailplane.workflows.plan.trust import PlanFunctions
from sailplane.workflows.plan.unknowns.pipelines import OTHER_KEYS, PlannedPipeline
from sailplane.workflows.plan.validation import refusals_of
from sailplane.workflows.schemas.checking import problems_in


@dataclass(slots=True)
class ComposingPreview:
    entry: Entry
    view: ClusterView
    functions: PlanFunctions
    enqueue: Callable[[Entry], None]
    """Queues another object, such as a composed resource, to be previewed too."""
    delete: Callable[[Ref], Awaitable[None]]

    async def claim(self) -> Prediction:
        claim, cluster = self.entry.current, self.view.cluster
        if claim is None or is_paused(claim):
            return self._paused()
        type_ = await composite_type(self.entry.ref.gvk, self.view)
        if protection := await claims.decide_protection(claim, type_, self.view):
            await self._patch_child(protection)
        binding = await claims.decide_binding(claim, type_, self.view)
        self._record(binding.claim_patch)
        if binding.apply is None:
            return Prediction(
                unknown="Its composite resource is being deleted, and is made again once it has gone."
            )
        if self.entry.live is None and binding.existing is None:
            cluster.placeholders.add(name_of(binding.apply.obj))
        if problem := await self._apply(binding.apply):
            return Prediction(unknown=problem)
        xr = await self.view.get(GVK.of(binding.apply.obj), name_of(binding.apply.obj)) or {}
        with suppress(Forbidden):  # Nor could the user then see what reads the copy.
            if secret := await claims.decide_secret(claim, Composite(xr, type_), self.view):
                (await cluster.apply(result_of(secret))).is_shown = False
        mirrored = with_conditions(claim, claims.mirrored_conditions(xr), clock.now())
        self._report(mirrored | sync.status_fields(xr))
        return Prediction()

    async def composite(self) -> Prediction:
        obj, cluster = self.entry.current, self.view.cluster
        if obj is None or is_paused(obj):
            return self._paused()
        xr = Composite(obj, await composite_type(self.entry.ref.gvk, self.view))
        with suppress(SailplaneError):  # `decide` below reports what cannot be read.
            inventory = await read_inventory(xr, self.view)
            owners = await owner_reference_patches(xr, inventory, self.view)
            for patch in (*owners.values(), *protection_patches(xr, inventory).values()):
                await self._patch_child(patch)
        holds_dropped = annotations_of(self.entry.live or {}).get(HOLDING) != "off"
        pipeline = PlannedPipeline(cluster.unknowns, cluster.placeholders)
        plan = await decide(xr, self.view, self._function, holds_dropped=holds_dropped, runner=pipeline)
        cluster.redactor.learn(plan.desired.secret_values())
        plan = await self._checked_after_upgrade(xr, plan)
        self._record(plan.xr_patch)
        if plan.failure:
            return Prediction(unknown=plan.outcome.redactor(plan.failure))
        deferred = deferred_changes(xr, plan)
        problems = {name: each for name, each in plan.problems.items() if name not in deferred}
        wanted = {name: each.obj for name, each in plan.applies.items()} | plan.deferred
        if self.entry.live is None:
            cluster.placeholders.update(
                name_of(each) for each in wanted.values() if dig(each, "metadata", "generateName")
            )
        for name, write in plan.applies.items():
            if name not in pipeline.doubts and (problem := await self._apply(write)):
                problems[name] = problem
        undecided, held = await self._drop(xr, plan, pipeline.doubts, may_delete=not (problems or deferred))
        held += () if undecided else deferred.values()
        if isinstance(secret := plan.publish, Create | Patch):
            (await cluster.apply(result_of(secret))).is_shown = False
        reported = status.report(xr, plan, {}, False, clock.now())
        self._report(report := reported.status)
        redact = plan.outcome.redactor
        notes = [redact(each.message) for each in plan.events if each.warning and each.reason != HELD]
        if not pipeline.doubts:
            notes += [each.message for each in reported.events if each.message == status.COMPOSES_NOTHING]
        if problems or plan.held.wrong_approval:
            unknown = explain("These cannot be composed", problems) if problems else plan.held.wrong_approval
            return Prediction(
                [change_of(self.entry.ref, "none"), *held], unknown=f"{redact(unknown)} {undecided}".strip()
            )
        was_unready = self.entry.live and not is_true(self.entry.live, READY)
        if not (was_unready or is_true({"status": report}, READY)):
            waiting = str(dig(find_condition({"status": report}, READY), "message")).partition("\n")[0]
            notes.append(f"{waiting}. What its pipeline composes only once those are ready is not shown.")
        return Prediction([change_of(self.entry.ref, "none", notes=notes), *held], unknown=undecided)

    async def _checked_after_upgrade(self, xr: Composite, plan: CompositePlan) -> CompositePlan:
        if (live := self.entry.live) is None or is_checked(live):
            return plan
        if dig(self.entry.written, "spec") != live.get("spec"):
            generation = (dig(live, "metadata", "generation") or 0) + 1
            xr = replace(xr, obj=merged(xr.obj, {"metadata": {"generation": generation}}))
        return await checked_after_upgrade(plan, Comparison(xr, self.view, self._function))

    async def _drop(
        self, xr: Composite, plan: CompositePlan, doubts: list[str], *, may_delete: bool
    ) -> tuple[str, list[Change]]:
        """Simulate the deletes. Return what is left undecided, and the changes for the resources that are held."""
        cluster = self.view.cluster
        if doubts or any(map(is_unknown, plan.desired.resources)):
            # The real values may well lead to a name that the stand-ins did not.
            leaving = [each for each in plan.leaving if (await cluster.entry(Ref.of(each))).live]
            names = [annotations_of(each).get(RESOURCE_NAME) or name_of(each) for each in leaving]
            if undecided := _undecided(doubts, names):
                return undecided, []
        for delete in plan.deletes.values() if may_delete else ():
            await self.delete(Ref.of(delete.obj))
        return "", await held_changes(cluster, xr, plan.held.holds, self.delete)

    async def _patch_child(self, write: Patch) -> None:
        self.view.cluster.record(await self.view.cluster.entry(Ref.of(write.obj)), write.changes)

    def _paused(self) -> Prediction:
        notes = ["It is paused, so nothing beneath it changes."]
        return Prediction([change_of(self.entry.ref, "none", notes=notes)])

    def _record(self, write: Patch | None) -> None:
        if write:
            self.view.cluster.record(self.entry, write.changes)

    def _report(self, new: Obj) -> None:
        self.view.cluster.change(self.entry, outcome={"status": new})

    async def _apply(self, write: Apply) -> str:
        """Simulate an apply. Returns why the API server would refuse it, or ""."""
        cluster = self.view.cluster
        entry = await cluster.apply(_with_encoded_markers(write.obj), write.manager, write.former_manager)
        if entry.live is None and is_usage(write.obj) and not entry.outcome:
            # Nothing previews a Usage, and what waits for its XR to be ready would not show without this.
            cluster.change(entry, outcome={"status": with_conditions({}, [AVAILABLE], clock.now())})
        # No controller would ever see an object that is refused.
        if not (refusal := await self._refusal(write, entry)):
            self.enqueue(entry)
        return refusal

    async def _refusal(self, write: Apply, entry: Entry) -> str:
        cluster, gvk = self.view.cluster, GVK.of(write.obj)
        if entry.written == entry.live:
            return ""
        if not (schema := await cluster.schema(gvk)):
            return ""
        old = entry.live and cluster.converted(entry.live, gvk)
        problems = [
            *problems_in(write.obj, schema, is_partial=True, old=old),
            *await refusals_of(cluster, entry, gvk),
        ]
        return next((each.message for each in problems if not each.is_warning), "")

    async def _function(self, name: str, reader: Reader) -> Function:
        return await planned_function(name, reader, self.functions, self.view.cluster)


def _with_encoded_markers(obj: Obj) -> Obj:
    """A Secret's data must be base64, also where all that is known of it is a marker."""
    if GVK.of(obj) != SECRET or not holds_unknown(data := obj.get("data")):
        return obj
    encoded = {
        key: b64encode(str(value).encode()).decode() if UNKNOWN_MARKER in str(value) else value
        for key, value in (data if isinstance(data, dict) else {OTHER_KEYS: data}).items()
    }
    return obj | {"data": encoded}


def _undecided(doubts: list[str], leaving: list[str]) -> str:
    """Names the resources whose fate depends on an unknown value. `leaving` are those that no run has desired."""
    names = [*filter(None, doubts), *(["resources whose names are not known yet"] if "" in doubts else [])]
    parts = [f"whether and how it composes {some_of(names)}"] if names else []
    parts += [f"whether it still composes {some_of(leaving)}"] if leaving else []
    return f"Values that are known only after an apply decide {', and '.join(parts)}." if parts else ""
