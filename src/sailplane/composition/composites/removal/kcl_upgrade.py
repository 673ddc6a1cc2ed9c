"""Stops an XR whose KCL gives other results than under the release that composed it.

Earlier releases had another KCL engine than function-kcl, which among other things stripped white space from strings.
So the same program can now return other names and values, and an upgrade would delete or change resources that nobody
asked it to. The old results cannot be computed again, but the composed resources still have them. So each XR that runs
KCL is compared with its resources once, and then gets the annotation `RESULTS`.
"""

from dataclasses import replace

from sailplane.api.composites import Composite
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION
from sailplane.api.objects import Obj, Ref, annotations_of, dig, is_deleting, name_of
from sailplane.api.ownership import controls
from sailplane.api.reads import secret_data
from sailplane.api.writes import Event, Patch
from sailplane.composition.composites.inventory import RESOURCE_NAME, Composed
from sailplane.composition.composites.naming import HELD_AS, MANAGER, RESULTS
from sailplane.composition.composites.plan import CompositePlan
from sailplane.composition.composites.removal.changed_values import changed_values, respaced_values
from sailplane.composition.composites.selection import SelectedRevision, is_manual
from sailplane.composition.revisions import BY_COMPOSITION, label_for
from sailplane.composition.rollouts.admission import Admission
from sailplane.engine.contract import ReconcileReader
from sailplane.formats.patches import merged
from sailplane.formats.text import some_of
from sailplane.pipeline.contract import State

APPROVE_RESULTS = "sailplane.dev/approve-kcl-results"
_PRESENT_RESULTS = "2"
_MOST_LINES = 15


async def checked_after_upgrade(xr: Composite, plan: CompositePlan, reader: ReconcileReader) -> CompositePlan:
    """The plan with the annotation `RESULTS` added to the XR, or else a plan that writes nothing and says why."""
    if annotations_of(xr.obj).get(RESULTS) == _PRESENT_RESULTS or plan.choice is None:
        return plan
    if not _runs_kcl(plan.choice.revision):
        # Once someone has pinned an XR to a new revision with KCL, only the mark shows that it had no KCL before.
        if not is_manual(xr):
            return plan
    elif xr.resource_refs and await _ran_kcl_before(xr, plan.choice, reader):
        if plan.failure:
            return plan
        composition = await reader.get(COMPOSITION, plan.choice.composition) or {}
        if not any(annotations_of(each).get(APPROVE_RESULTS) == "true" for each in (xr.obj, composition)):
            if differences := await _differences(xr, plan, reader):
                return _stopped(xr, plan, plan.choice.composition, differences)
            if plan.problems:  # The resources that have problems could not be compared.
                return plan
    changes = plan.xr_patch.changes if plan.xr_patch else {}
    marked = merged(changes, {"metadata": {"annotations": {RESULTS: _PRESENT_RESULTS}}})
    return replace(plan, xr_patch=Patch(xr.obj, marked, MANAGER))


async def _ran_kcl_before(xr: Composite, choice: SelectedRevision, reader: ReconcileReader) -> bool:
    """Whether KCL has composed the XR's resources, rather than a revision that is being rewritten in KCL."""
    name = xr.machinery("compositionRevisionRef", "name") or ""
    if (admission := Admission.of(xr.obj)) and admission.revision == name:
        # A rollout has moved the reference already, so the XR comes from one of the other revisions.
        stored = await reader.lookup(COMPOSITION_REVISION, BY_COMPOSITION, label_for(choice.composition))
        return any(_runs_kcl(each) for each in stored if name_of(each) != name)
    previous = await reader.get(COMPOSITION_REVISION, name) if name else None
    return previous is None or _runs_kcl(previous)


def _runs_kcl(revision: Obj) -> bool:
    return any(map(_is_kcl, dig(revision, "spec", "pipeline") or ()))


def _is_kcl(step: Obj) -> bool:
    names = (dig(step, "functionRef", "name"), dig(step, "input", "apiVersion"), dig(step, "input", "kind"))
    return bool(dig(step, "input", "spec", "source")) and "kcl" in str(names).lower()


async def _differences(xr: Composite, plan: CompositePlan, reader: ReconcileReader) -> list[str]:
    """What the plan would take away or change. It is free to add, as it does for an XR that is still being built."""
    lines = []
    for obj in plan.leaving:
        notes = annotations_of(obj)
        name = notes.get(RESOURCE_NAME, "")
        if controls(xr.obj, obj) and not (is_deleting(obj) or HELD_AS in notes or name in plan.problems):
            lines.append(f"{Composed(name, obj).label} is no longer returned.")
    if lines and (new := sorted({*plan.applies, *plan.deferred} - plan.existing.keys())):
        lines.append(f"New: {some_of(new)}.")
    for name, live in plan.existing.items():
        write = plan.applies[name]
        entries = (each for each in await reader.managed_fields(live) if each.get("manager") == write.manager)
        if paths := changed_values(write.obj, live, next(entries, {}).get("fieldsV1") or {}):
            lines.append(f"{name} ({Ref.of(live)}) would change in {some_of(paths)}.")
    # Other XRs and resources may take names and passwords from these. They also change for good reasons at any time,
    # so only a difference in white space counts.
    composite = plan.desired.composite
    if paths := respaced_values({"status": composite.resource.get("status")}, xr.obj):
        lines.append(f"{xr} would change in {some_of(paths)}.")
    if isinstance(plan.publish, Patch) and (
        keys := respaced_values(composite.connection_details, secret_data(plan.publish.obj))
    ):
        lines.append(f"The connection secret would change in {some_of(keys)}.")
    return lines


def _stopped(xr: Composite, plan: CompositePlan, composition: str, lines: list[str]) -> CompositePlan:
    if len(lines) > _MOST_LINES:
        lines = [*lines[:_MOST_LINES], f"There are {len(lines) - _MOST_LINES} more."]
    message = "\n".join(
        [
            f"Nothing is applied, because the Composition {composition} returns other results than before Sailplane "
            "was upgraded. Its KCL now runs as in function-kcl v0.12.2, which keeps the white space of triple-quoted "
            "strings, and may drop the last line break of an object's last string.",
            *lines,
            "Change the KCL so that it returns what it did. Or, to apply the new results, set the annotation "
            f"{APPROVE_RESULTS}=true on {xr}, or on the Composition for all of its composite resources.",
        ]
    )
    event = Event(xr.obj, "KCLResultsChanged", message, warning=True)
    return CompositePlan(failure=message, events=[event], outcome=replace(plan.outcome, desired=State()))
