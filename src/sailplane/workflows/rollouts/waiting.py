"""Waits until a rollout has ended, or needs a person."""

import asyncio
from collections.abc import Callable

from sailplane.api.kinds import COMPOSITION
from sailplane.api.objects import Obj, annotations_of
from sailplane.composition.rollouts.policy import policy_of
from sailplane.composition.rollouts.release import APPROVED, is_undone
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.workflows.objects.wait import Deadline
from sailplane.workflows.rollouts.status import NoRevisionYet, Report, find_revision, read_history, report_of


async def until_at_rest(
    client: Client, name: str, number: int | None, deadline: Deadline, say: Callable[[str], None]
) -> Report:
    said = ""
    while True:
        try:
            stored = await read_history(client, name)
        except NoRevisionYet:
            news = "Waiting for the revision."
        else:
            revision = find_revision(stored, number)
            if _is_at_rest(report := report_of(revision, stored), revision):
                return report
            if not is_undone(revision):
                policy_of(
                    await client.get(COMPOSITION, name)
                )  # A wrong annotation stops the rollout, so raise.
            news = f"{report.rollout.phase}: {report.rollout.message or ''}".partition("\n")[0]
        if deadline.has_passed:
            raise SailplaneError(f"after {deadline}, the rollout of {name} is still under way. {news}")
        if news != said:
            say(said := news)
        await asyncio.sleep(deadline.interval)


def _is_at_rest(report: Report, revision: Obj) -> bool:
    """The status may not show an undo or an approval yet that the annotations do."""
    if is_undone(revision):
        return report.rollout.phase == "Undone"
    if report.rollout.approval:
        return annotations_of(revision).get(APPROVED) != report.rollout.approval
    return report.rollout.phase in ("Complete", "Superseded", "Undone")
