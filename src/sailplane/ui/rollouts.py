"""The rollouts of all Compositions, each with the commands that move it on."""

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import Obj
from sailplane.kube.client import Client
from sailplane.ui.commands import Commands
from sailplane.workflows.rollouts.status import Report, all_reports


async def rollouts_of(client: Client, commands: Commands) -> Obj:
    try:
        reports = await all_reports(client)
    except Forbidden:  # A user of one namespace may not read revisions, and the rest of the page still works.
        return {"rollouts": [], "forbidden": True}
    except KindNotServed:
        reports = []
    return {"rollouts": [{"report": each, "commands": commands_for(each, commands)} for each in reports]}


def commands_for(report: Report, commands: Commands) -> dict[str, str]:
    """The commands by what they do. Each names the revision, so that it cannot act on a later one."""
    approve, undo = (
        commands.sailplane("rollout", verb, report.composition, "--revision", str(report.rollout.revision))
        for verb in ("approve", "undo")
    )
    back = {"To go back to the last good revision": undo} if report.last_good else {}
    return {
        "AwaitingApproval": {"To approve it": approve},
        "Halted": {"To try again": approve, **back},
        "Progressing": back,
        "Pausing": back,
    }.get(report.rollout.phase, {})
