"""What the controllers of claims and composite resources would write."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from sailplane import clock
from sailplane.api.composites import Composite, CompositeType
from sailplane.api.conditions import HELD, READY, find_condition, is_true, with_conditions
from sailplane.api.kinds import FUNCTION, XRD
from sailplane.api.objects import GVK, Obj, Ref, annotations_of, dig, is_paused, name_of
from sailplane.api.packages import ENDPOINT, asks_for_image, image_of
from sailplane.api.reads import Reader
from sailplane.api.writes import Apply, Create, Patch
from sailplane.builtin.function_lookup import Functions
from sailplane.builtin.table import COMPOSITION
from sailplane.composition.claims import decide as claims
from sailplane.composition.claims import sync
from sailplane.composition.composites import status
from sailplane.composition.composites.inventory import read_inventory
from sailplane.composition.composites.metadata_sync import owner_reference_patches, protection_patches
from sailplane.composition.composites.plan import decide
from sailplane.composition.composites.removal.holds import HOLDING
from sailplane.composition.root_causes import explain
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Function
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.holds import held_changes
from sailplane.workflows.plan.results import Prediction, change_of
from sailplane.workflows.plan.simulated_cluster import Entry, result_of
from sailplane.workflows.schemas.catalog import crds_from
from sailplane.workflows.schemas.checking import problems_in


@dataclass(slots=True)
class ComposingPreview:
    entry: Entry
    view: ClusterView
    functions: Functions
    enqueue: Callable[[Entry], None]
    """Queues another object, such as a composed resource, to be previewed too."""
    delete: Callable[[Ref], Awaitable[None]]

    async def claim(self) -> Prediction:
        claim, cluster = self.entry.current, self.view.cluster
        if claim is None or is_paused(claim):
            return self._paused()
        type_ = await self._type("claimNames")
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
        mirrored = with_conditions(claim, claims.mirrored_conditions(xr), clock.now())
        self._report(mirrored | sync.status_fields(xr))
        return Prediction()

    async def composite(self) -> Prediction:
        obj, cluster = self.entry.current, self.view.cluster
        if obj is None or is_paused(obj):
            return self._paused()
        xr = Composite(obj, await self._type("names"))
        with suppress(SailplaneError):  # `decide` below reports what cannot be read.
            inventory = await read_inventory(xr, self.view)
            owners = await owner_reference_patches(xr, inventory, self.view)
            for patch in (*owners.values(), *protection_patches(xr, inventory).values()):
                await self._patch_child(patch)
        holds_dropped = annotations_of(self.entry.live or {}).get(HOLDING) != "off"
        plan = await decide(xr, self.view, self._function, holds_dropped=holds_dropped)
        cluster.redactor.learn(plan.desired.secret_values())
        self._record(plan.xr_patch)
        if plan.failure:
            return Prediction(unknown=plan.outcome.redactor(plan.failure))
        problems = dict(plan.problems)
        for name, write in plan.applies.items():
            if self.entry.live is None and dig(write.obj, "metadata", "generateName"):
                cluster.placeholders.add(name_of(write.obj))
            if problem := await self._apply(write):
                problems[name] = problem
        for delete in () if problems else plan.deletes.values():
            await self.delete(Ref.of(delete.obj))
        held = await held_changes(cluster, xr, plan.held.holds, self.delete)
        if isinstance(secret := plan.publish, Create | Patch):
            (await cluster.apply(result_of(secret))).is_shown = False
        self._report(report := status.report(xr, plan, {}, False, clock.now()).status)
        redact = plan.outcome.redactor
        notes = [redact(each.message) for each in plan.events if each.warning and each.reason != HELD]
        if problems or plan.held.wrong_approval:
            unknown = explain("These cannot be composed", problems) if problems else plan.held.wrong_approval
            return Prediction([change_of(self.entry.ref, "none"), *held], unknown=redact(unknown))
        was_unready = self.entry.live and not is_true(self.entry.live, READY)
        if not (was_unready or is_true({"status": report}, READY)):
            waiting = str(dig(find_condition({"status": report}, READY), "message")).partition("\n")[0]
            notes.append(f"{waiting}. What its pipeline composes only once those are ready is not shown.")
        return Prediction([change_of(self.entry.ref, "none", notes=notes), *held])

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
        cluster, gvk = self.view.cluster, GVK.of(write.obj)
        entry = await cluster.apply(write.obj, write.manager, write.former_manager)
        self.enqueue(entry)
        if entry.written == entry.live:
            return ""
        if not (schema := await cluster.schema(gvk)) or not await cluster.crd(gvk):
            return ""
        whole = cluster.converted(entry.written or {}, gvk)
        problems = [*problems_in(write.obj, schema, is_partial=True), *problems_in(whole, schema)]
        return next((each.message for each in problems if not each.is_warning), "")

    async def _type(self, names: str) -> CompositeType:
        gvk = self.entry.ref.gvk
        for xrd in await self.view.select(XRD):
            if (xrd["spec"]["group"], dig(xrd, "spec", names, "kind")) == (gvk.group, gvk.kind):
                return CompositeType.of(xrd, crds_from(xrd)[0])
        raise SailplaneError(f"No XRD defines {gvk}.")

    async def _function(self, name: str, reader: Reader) -> Function:
        """Return the named Function. A built-in one is found by image, since a new Function has no revision yet."""
        package = await reader.get(FUNCTION, name)
        is_plain = package and not (ENDPOINT in annotations_of(package) or asks_for_image(package))
        builtin = self.functions.builtin(image_of(package or {}), COMPOSITION) if is_plain else None
        return builtin or await self.functions.for_composition(name, reader)
