"""Stops an XR whose KCL gives other results than under the release that composed it.

Earlier releases had another KCL engine than function-kcl, which among other things stripped white space from strings.
So the same program can now return other names and values, and an upgrade would delete or change resources that nobody
asked it to. The engines also differ in how they evaluate, so no program can be told to be safe from its text.

The old results cannot be computed again, but the composed resources still have them. So each XR that runs KCL is
compared with its resources once, and then gets the annotation `RESULTS`.
"""

from dataclasses import replace

from sailplane.api.backups import STAMP
from sailplane.api.composites import Composite
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION
from sailplane.api.objects import Obj, annotations_of, dig, finalizers_of, name_of
from sailplane.api.reads import Reader
from sailplane.api.writes import Event, Patch
from sailplane.composition.composites.naming import FINALIZER, MANAGER, RESULTS
from sailplane.composition.composites.plan import CompositePlan
from sailplane.composition.composites.removal.differences import Comparison
from sailplane.composition.composites.selection import SelectedRevision, is_manual
from sailplane.composition.revisions import BY_COMPOSITION, label_for
from sailplane.composition.rollouts.admission import Admission
from sailplane.formats.patches import merged
from sailplane.pipeline.contract import State

APPROVE_RESULTS = "sailplane.dev/approve-kcl-results"
_PRESENT_RESULTS = "2"
_MOST_LINES = 15


def is_checked(xr: Obj) -> bool:
    return annotations_of(xr).get(RESULTS) == _PRESENT_RESULTS


async def checked_after_upgrade(
    plan: CompositePlan, comparison: Comparison, *, was_checked: bool = False
) -> CompositePlan:
    """The plan with the annotation `RESULTS` added to the XR, or else a plan that writes nothing and says why.

    `was_checked` says that the XR has had the annotation, which `kubectl replace` drops.
    """
    xr, reader, choice = comparison.xr, comparison.reader, plan.choice
    if is_checked(xr.obj) or choice is None:
        return plan
    runs_kcl = _runs_kcl(choice.revision)
    is_due = bool(xr.resource_refs) and not (was_checked or _is_from_crossplane(xr.obj))
    former = await _former_kcl(xr, choice, reader) if is_due and (runs_kcl or plan.failure) else None
    if former and plan.failure:
        # The XR keeps naming the revision that has composed it, for the comparison that is still to come.
        return replace(plan, xr_patch=None)
    if former:
        composition = await reader.get(COMPOSITION, choice.composition) or {}
        if not any(annotations_of(each).get(APPROVE_RESULTS) == "true" for each in (xr.obj, composition)):
            if differences := await comparison.unexplained(plan, former):
                return _stopped(xr, plan, choice.composition, differences)
            if plan.problems:  # The resources that have problems could not be compared.
                return plan
    elif not runs_kcl:
        # Once someone has pinned an XR to a revision with KCL, only the mark shows that it had no KCL before.
        if plan.failure or not is_manual(xr):
            return plan
        if not (plan.xr_patch or any(map(_runs_kcl, await _revisions(choice, reader)))):
            return plan
    changes = plan.xr_patch.changes if plan.xr_patch else {}
    marked = merged(changes, {"metadata": {"annotations": {RESULTS: _PRESENT_RESULTS}}})
    return replace(plan, xr_patch=Patch(xr.obj, marked, MANAGER))


def _is_from_crossplane(xr: Obj) -> bool:
    """Whether function-kcl itself has composed the XR. Sailplane adds the stamp together with the finalizer."""
    return FINALIZER in finalizers_of(xr) and STAMP not in annotations_of(xr)


async def _former_kcl(xr: Composite, choice: SelectedRevision, reader: Reader) -> SelectedRevision | None:
    """The revision that has composed the XR's resources, or `choice` if that is not known. None if it has no KCL."""
    name = xr.machinery("compositionRevisionRef", "name") or ""
    if (admission := Admission.of(xr.obj)) and admission.revision == name:
        # A rollout has moved the reference already, so the XR comes from one of the other revisions.
        others = [each for each in await _revisions(choice, reader) if name_of(each) != name]
        return choice if any(map(_runs_kcl, others)) else None
    previous = await reader.get(COMPOSITION_REVISION, name) if name else None
    if previous is None:
        return choice if _runs_kcl(choice.revision) else None
    return choice._replace(revision=previous) if _runs_kcl(previous) else None


async def _revisions(choice: SelectedRevision, reader: Reader) -> list[Obj]:
    return await reader.lookup(COMPOSITION_REVISION, BY_COMPOSITION, label_for(choice.composition))


def _runs_kcl(revision: Obj) -> bool:
    return any(map(_is_kcl, dig(revision, "spec", "pipeline") or ()))


def _is_kcl(step: Obj) -> bool:
    names = (dig(step, "functionRef", "name"), dig(step, "input", "apiVersion"), dig(step, "input", "kind"))
    return bool(dig(step, "input", "spec", "source")) and "kcl" in str(names).lower()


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
