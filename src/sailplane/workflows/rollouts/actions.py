"""Approves a rollout or undoes it, by annotating its revision. The Composition is never edited: Git may own it."""

from sailplane.api.kinds import COMPOSITION_REVISION
from sailplane.api.objects import Obj, annotations_of, name_of
from sailplane.composition.revisions import own_labels
from sailplane.composition.rollouts.release import APPROVED, UNDONE, is_released, is_undone, number_of
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.workflows.rollouts.status import find_revision, read_history, report_of

_MANAGER = "sailplane-rollout"


async def approve(client: Client, name: str, number: int | None) -> str:
    """Let a rollout begin, or go on after a halt. Return what to tell the user."""
    stored = await read_history(client, name)
    revision = find_revision(stored, number)
    rollout, subject = report_of(revision, stored).rollout, _subject(revision, name)
    if is_undone(revision):
        raise SailplaneError(f"{subject} was undone. Edit the Composition to start another rollout")
    if rollout.phase in ("Pending", "Planning") and not annotations_of(revision).get(APPROVED):
        raise SailplaneError(
            f"{subject} has no plan to approve yet. `sailplane rollout status {name} --wait` waits for it"
        )
    if rollout.approval is None:
        raise SailplaneError(f"{subject} waits for no approval: its phase is {rollout.phase}")
    await _annotate(client, revision, APPROVED, rollout.approval)
    if rollout.phase == "Halted" or rollout.plan is None:
        return f"Resumed {subject}. It halts again if its XRs are still broken."
    return f"Approved {subject}. {rollout.plan.summary}"


async def undo(client: Client, name: str, number: int | None, *, even_if_complete: bool) -> str:
    """Send a revision's XRs back to the last good one. Return what to tell the user."""
    stored = await read_history(client, name)
    revision = find_revision(stored, number)
    report, subject = report_of(revision, stored), _subject(revision, name)
    if is_undone(revision):
        return f"Nothing to do: {subject} is undone already."
    if not report.last_good:
        raise SailplaneError(f"{subject} cannot be undone, since no other revision has ever reached all XRs")
    target = report.last_good
    if len({frozenset(own_labels(each).items()) for each in stored}) > 1:
        target += " (or, with a revision selector, to the last good revision that they match)"
    if is_released(revision) and not even_if_complete:
        raise SailplaneError(
            f"{subject} is complete, so an undo would move all of its XRs to {target} at once. "
            "If that is what you want, pass --yes"
        )
    await _annotate(client, revision, UNDONE, str(number_of(revision)))
    return f"Undoing {subject}: its XRs go back to {target}."


def _subject(revision: Obj, composition: str) -> str:
    return f"revision {number_of(revision)} of {composition}"


async def _annotate(client: Client, revision: Obj, key: str, value: str) -> None:
    """The write needs no resourceVersion: the value names the rollout, and counts for no other."""
    changes = {"metadata": {"annotations": {key: value}}}
    await client.patch(COMPOSITION_REVISION, name_of(revision), "", changes, _MANAGER)
