"""What an XR's pipeline would take away or change of what is stored, and whether the XR's inputs account for that."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from sailplane.api.composites import Composite
from sailplane.api.conditions import READY, find_condition, is_true
from sailplane.api.objects import Obj, Ref, annotations_of, dig, is_deleting
from sailplane.api.ownership import controls
from sailplane.api.reads import Reader, secret_data
from sailplane.api.writes import Patch
from sailplane.composition.composites.inventory import RESOURCE_NAME, Composed
from sailplane.composition.composites.naming import HELD_AS
from sailplane.composition.composites.plan import CompositePlan, decide
from sailplane.composition.composites.removal.changed_values import (
    changed_texts,
    changed_values,
    common_values,
    differing,
    texts_in,
    with_values_replaced,
)
from sailplane.composition.composites.selection import SelectedRevision
from sailplane.engine.contract import ReconcileReader
from sailplane.formats.text import some_of
from sailplane.pipeline.contract import Function, Request, Response, State
from sailplane.pipeline.run import Outcome, Step, run_pipeline
from sailplane.pipeline.steps import FunctionSource

if TYPE_CHECKING:
    from sailplane.secret_stores.publishing import Stores

_REFERENCES = ("resourceRefs", "crossplane")


@dataclass(slots=True)
class _Run:
    plan: CompositePlan = field(default_factory=CompositePlan)
    observed: State = field(default_factory=State)


@dataclass(frozen=True, slots=True)
class Comparison:
    xr: Composite
    reader: ReconcileReader
    functions: FunctionSource
    stores: "Stores | None" = None

    async def unexplained(self, plan: CompositePlan, former: SelectedRevision) -> list[str]:
        """The differences, a line each, or none if the pipeline can be shown to give the stored results still.

        It is tried with the revision that the XR last used, and with the XR's last edit undone.
        """
        if not (lines := await self._differences(self.xr, _Run(plan), _Run(plan))):
            return []
        xr: Composite | None = self.xr
        while xr:
            first, second = [await self._run(xr, former, variation) for variation in (0, 1)]
            if first.plan.failure or second.plan.failure or first.plan.problems.keys() - plan.problems.keys():
                break
            if not await self._differences(xr, first, second):
                return []
            xr = _before_its_edit(xr, first.plan) if xr is self.xr else None
        return lines

    async def _run(self, xr: Composite, choice: SelectedRevision, variation: int) -> _Run:
        run = _Run()

        async def varied(function: Function, request: Request) -> Response:
            return await function(replace(request, variation=variation))

        async def runner(steps: Sequence[Step], observed: State, reader: Reader, context: Obj) -> Outcome:
            run.observed = observed
            steps = [replace(each, function=partial(varied, each.function)) for each in steps]
            return await run_pipeline(steps, observed, reader, context)

        run.plan = await decide(
            xr, self.reader, self.functions, choice=choice, stores=self.stores, runner=runner
        )
        return run

    async def _differences(self, xr: Composite, run: _Run, again: _Run) -> list[str]:
        """A value that is another `again` comes from the time or from chance, so it changes under any engine.

        The pipeline is free to add, as it does for an XR that is still being built.
        """
        lines, plan = [], run.plan
        for obj in plan.leaving:
            notes = annotations_of(obj)
            name = notes.get(RESOURCE_NAME, "")
            if controls(xr.obj, obj) and not (is_deleting(obj) or HELD_AS in notes or name in plan.problems):
                lines.append(f"{Composed(name, obj).label} is no longer returned.")
        if lines and (new := sorted({*plan.applies, *plan.deferred} - plan.existing.keys())):
            lines.append(f"New: {some_of(new)}.")
        for name, live in plan.existing.items():
            write = plan.applies[name]
            desired = common_values(write.obj, again.plan.applies.get(name, write).obj)
            entries = await self.reader.managed_fields(live)
            owned = next((each for each in entries if each.get("manager") == write.manager), {})
            if paths := changed_values(desired, live, owned.get("fieldsV1") or {}):
                lines.append(f"{name} ({Ref.of(live)}) would change in {some_of(paths)}.")
        # Other XRs and resources may take names and passwords from the status and the connection secret. These also
        # change for good reasons: while the XR is being built, and when they pass on what a resource reports.
        ours, others = plan.desired.composite, again.plan.desired.composite
        reported = [[each.resource, each.connection_details] for each in run.observed.resources.values()]
        passed_on = texts_in([reported, xr.obj.get("spec")])

        def changed(first: Any, second: Any, stored: Obj) -> list[str]:
            excused = passed_on if is_true(xr.obj, READY) else None
            return changed_texts(common_values(first, second), stored, excused)

        status = {"status": {**(xr.obj.get("status") or {}), "conditions": None}}
        if paths := changed(ours.resource, others.resource, status):
            lines.append(f"{xr} would change in {some_of(paths)}.")
        if isinstance(plan.publish, Patch) and (
            keys := changed(ours.connection_details, others.connection_details, secret_data(plan.publish.obj))
        ):
            lines.append(f"The connection secret would change in {some_of(keys)}.")
        return lines


def _before_its_edit(xr: Composite, plan: CompositePlan) -> Composite | None:
    """A guess at the XR that gave the stored resources: where its spec has a new value of theirs, it had the old.

    None if it has not been edited. Ready tells, as it is only written once the pipeline's results are applied.
    """
    composed_at = dig(find_condition(xr.obj, READY), "observedGeneration")
    if composed_at is None or composed_at == dig(xr.obj, "metadata", "generation"):
        return None
    pairs = [
        (each.new, each.old)
        for name, live in plan.existing.items()
        for each in differing(plan.applies[name].obj, live)
    ]
    spec = {
        key: value if key in _REFERENCES else with_values_replaced(value, pairs)
        for key, value in xr.obj["spec"].items()
    }
    return None if spec == xr.obj["spec"] else replace(xr, obj=xr.obj | {"spec": spec})
