"""What `sailplane rollout` reads, writes and refuses."""

from types import SimpleNamespace

import pytest

from sailplane.api.errors import NotFound
from sailplane.errors import SailplaneError
from sailplane.workflows.objects.wait import Deadline
from sailplane.workflows.rollouts import actions, status
from sailplane.workflows.rollouts.waiting import until_at_rest
from tests.composition.rollouts.world import World

WAVES = {"waves": "1", "pause": "0s"}


class Client:
    def __init__(self, world):
        self.world, self.resource = world, world.resource

    async def get(self, gvk, name, namespace=""):
        if found := await self.world.get(gvk, name):
            return found
        raise NotFound(name)

    async def list(self, gvk, *_, **__):
        return SimpleNamespace(items=await self.world.select(gvk))

    async def patch(self, gvk, name, namespace, changes, manager):
        self.world.change(await self.get(gvk, name), **changes)


@pytest.fixture
async def world(monkeypatch):
    return await World(monkeypatch, 3).run()


async def shown(world):
    (report,) = await status.all_reports(Client(world))
    return "\n".join(status.lines(report, with_plan=True))


async def refused(command, said):
    with pytest.raises(SailplaneError, match=said):
        await command


async def test_an_approval_needs_the_plan_and_counts_for_one_revision(world):
    client = Client(world)
    world.edit("b", **WAVES, approval="true")
    await refused(actions.approve(client, "plain", None), "not yet made a revision")
    await world.run()
    await refused(actions.approve(client, "plain", None), "no plan to approve yet")
    await world.until("AwaitingApproval")
    assert (await shown(world)).endswith("--revision 2\n\nThe plan, made at 2026-01-01T00:00:00Z:\n\ndetails")
    world.edit("c", **WAVES, approval="true")
    await world.until("AwaitingApproval")
    await refused(actions.approve(client, "plain", 2), "its phase is Superseded")
    await refused(actions.approve(client, "plain", 9), "no revision 9; the latest is 3")
    assert await actions.approve(client, "plain", 3) == "Approved revision 3 of plain. Some to update."
    await world.until("Complete")
    await refused(actions.undo(client, "plain", None, even_if_complete=False), "pass --yes")
    await actions.undo(client, "plain", None, even_if_complete=True)
    assert (await world.run()).counts["a"] == 3


async def test_a_halt_is_shown_resumed_and_undone(world):
    client = Client(world)
    world.edit("refused", **WAVES)
    await world.until("Halted")
    said = await shown(world)
    assert all(text in said for text in ("[1], 100%", "1 of 3 have it", "rollout undo plain"))
    assert (await actions.approve(client, "plain", None)).startswith("Resumed")
    assert "go back to plain-" in await actions.undo(client, "plain", None, even_if_complete=False)
    assert "undone already" in await actions.undo(client, "plain", None, even_if_complete=False)
    await refused(actions.approve(client, "plain", None), "was undone")


async def test_what_has_no_rollout_is_refused(world):
    client = Client(world)
    assert await status.all_reports(client) == []
    await refused(status.read_history(client, "plian"), "no Composition plian. Did you mean plain?")
    await refused(status.read_history(client, "plain"), "has no rollouts")
    world.edit("a", **WAVES)
    await refused(actions.undo(client, "plain", None, even_if_complete=True), "no other revision")


@pytest.mark.looptime
async def test_waiting_does_not_end_on_a_status_from_before_the_edit_the_approval_or_the_undo(world):
    client = Client(world)

    def waited():
        return until_at_rest(client, "plain", None, Deadline.starting_now(5), lambda _: None)

    world.edit("refused", **WAVES)
    await refused(waited(), "Waiting for the revision")
    await world.until("Halted")
    assert (await waited()).rollout.phase == "Halted"
    await actions.approve(client, "plain", None)
    await refused(waited(), "still under way")
    await actions.undo(client, "plain", None, even_if_complete=False)
    await refused(waited(), "still under way")
    await world.until("Undone")
    assert (await waited()).rollout.phase == "Undone"


@pytest.mark.looptime
async def test_waiting_ends_at_once_for_an_annotation_that_stops_the_rollout(world):
    world.edit("b", waves="five")
    await world.run()
    with pytest.raises(SailplaneError, match=r"^The annotation .* is invalid"):
        await until_at_rest(Client(world), "plain", None, Deadline.starting_now(5), lambda _: None)


async def test_a_halt_offers_no_undo_without_a_last_good_revision(world):
    world.remove(world.revision())
    world.edit("refused", **WAVES)
    await world.until("Halted")
    assert "undo" not in await shown(world)


async def test_an_undo_says_that_a_revision_selector_may_lead_elsewhere(world):
    world.edit("refused", **WAVES)
    await world.until("Halted")
    first, _ = await status.read_history(Client(world), "plain")
    world.change(first, metadata={"labels": {"channel": "stable"}})
    assert "with a revision selector" in await actions.undo(
        Client(world), "plain", None, even_if_complete=False
    )
