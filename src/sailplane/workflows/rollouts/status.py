"""Reads rollouts from their revisions, for the command and for the web page."""

from collections.abc import Iterator, Sequence

import msgspec

from sailplane.api.conditions import find_condition
from sailplane.api.errors import NotFound
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION
from sailplane.api.models.rollouts import Rollout
from sailplane.api.objects import Obj, annotations_of, controller_of, dig, labels_of, name_of
from sailplane.composition.revisions import NAME_LABEL, history_of
from sailplane.composition.rollouts.controller import ROLLED_OUT
from sailplane.composition.rollouts.policy import WAVES, asks_for_rollouts
from sailplane.composition.rollouts.release import RELEASED, UNDONE, is_gated, is_undone, last_good, number_of
from sailplane.errors import SailplaneError
from sailplane.formats.text import did_you_mean
from sailplane.kube.client import Client
from sailplane.workflows.live_reader import LiveReader


class NoRevisionYet(SailplaneError):
    """The Composition was edited a moment ago, or the controller is not running."""


class Report(msgspec.Struct, rename="camel"):
    """One rollout. Its fields are also the keys of the command's JSON."""

    composition: str
    revision: str
    last_good: str
    """The revision that new XRs get meanwhile, and that an undo returns to. Empty if there is none."""
    rollout: Rollout


def report_of(revision: Obj, stored: Sequence[Obj]) -> Report:
    composition = dig(controller_of(revision), "name") or labels_of(revision).get(NAME_LABEL, "")
    others = [each for each in stored if each is not revision]
    rollout, condition = Rollout.of(revision), find_condition(revision, ROLLED_OUT) or {}
    if not (is_gated(revision) or is_undone(revision)):
        rollout = Rollout(number_of(revision), "Complete", "It is from before the Composition had rollouts.")
    elif condition.get("reason") == "InvalidAnnotation":
        rollout = msgspec.structs.replace(rollout, message=condition.get("message"))
    return Report(composition, name_of(revision), name_of(last_good(others) or {}), rollout)


def reports_of(stored: Sequence[Obj]) -> list[Report]:
    """The latest revision's rollout, after any that are still under way for XRs with a revision selector."""
    earlier = (report_of(each, stored) for each in stored[:-1] if dig(each, "status", "rollout"))
    over = ("Complete", "Superseded", "Undone")
    return [*(each for each in earlier if each.rollout.phase not in over), report_of(stored[-1], stored)]


async def all_reports(client: Client) -> list[Report]:
    # Revisions are large, and the page asks again and again. So only those of Compositions with rollouts are fetched.
    everything = (await client.list(COMPOSITION_REVISION, metadata_only=True)).items
    marked = (each for each in everything if {RELEASED, UNDONE} & {*annotations_of(each)})
    reports = []
    for label in sorted({labels_of(each).get(NAME_LABEL, "") for each in marked}):
        found = (await client.list(COMPOSITION_REVISION, None, f"{NAME_LABEL}={label}")).items
        stored = sorted(found, key=number_of)
        if any(is_gated(each) or is_undone(each) for each in stored[-1:]):
            reports += reports_of(stored)
    return reports


async def read_history(client: Client, name: str) -> list[Obj]:
    """The revisions of a Composition that asks for rollouts, oldest first."""
    try:
        composition = await client.get(COMPOSITION, name)
    except NotFound:
        known = map(name_of, (await client.list(COMPOSITION, metadata_only=True)).items)
        raise SailplaneError(f"there is no Composition {name}.{did_you_mean(name, known)}") from None
    if not asks_for_rollouts(composition):
        raise SailplaneError(
            f"the Composition {name} has no rollouts, so each revision reaches all XRs at once. "
            f"To ask for them, give it the annotation {WAVES}"
        )
    stored, current = await history_of(composition, LiveReader(client))
    if [name_of(each) for each in stored[-1:]] != [name_of(current)]:
        raise NoRevisionYet(
            f"the controller has not yet made a revision of the latest edit of the Composition {name}. Try again"
        )
    return stored


def find_revision(stored: Sequence[Obj], number: int | None) -> Obj:
    """The revision with that number, or else the latest."""
    if found := [each for each in stored if number in (None, number_of(each))]:
        return found[-1]
    raise SailplaneError(f"there is no revision {number}; the latest is {number_of(stored[-1])}")


def lines(report: Report, *, with_plan: bool) -> Iterator[str]:
    rollout = report.rollout
    waves = [f"[{each}]" if at == rollout.wave else each for at, each in enumerate(rollout.waves, 1)]
    rows = {
        "Composition": report.composition,
        "Revision": f"{rollout.revision} ({report.revision})",
        "Phase": rollout.phase + (f", since {rollout.since}" if rollout.since else ""),
        "Waves": ", ".join(waves) if rollout.phase != "Complete" else "",
        "XRs": f"{rollout.updated} of {rollout.total} have it" if rollout.progress else "",
        "Last good": report.last_good if rollout.phase != "Complete" else "",
        "Message": rollout.message,
        "Next": _next_step(report),
    }
    for title, text in rows.items():
        if text:
            yield f"{title + ':':<13}{text}".replace("\n", "\n" + " " * 13)
    if with_plan and rollout.plan and rollout.phase == "AwaitingApproval":
        yield from ("", f"The plan, made at {rollout.plan.time}:", "", rollout.plan.details.rstrip())


def _next_step(report: Report) -> str:
    name, number = report.composition, report.rollout.revision
    approve, undo = (f"sailplane rollout {verb} {name} --revision {number}" for verb in ("approve", "undo"))
    back = f", or go back with `{undo}`" if report.last_good else ""
    return {
        "AwaitingApproval": approve,
        "Halted": f"Correct the Composition{back}.\nTo try again: {approve}",
    }.get(report.rollout.phase, "")
