"""Whole rollouts, with the real reconcilers of revisions and rollouts, and the real choice of an XR's revision."""

import json
from contextlib import suppress
from unittest.mock import AsyncMock

import pytest

from sailplane.api.conditions import find_condition, reconcile_error, with_conditions
from sailplane.api.errors import Conflict, Forbidden
from sailplane.api.objects import Key, Ref, annotations_of, name_of
from sailplane.api.writes import SetStatus
from sailplane.composition.rollouts.decide import BATCH, GRACE
from sailplane.errors import SailplaneError
from sailplane.formats.patches import patched
from tests.composition.rollouts.world import PART, Killed, World

FIVE = {"waves": "5, 50%", "pause": "10s", "timeout": "1m"}
PAUSED = {"annotations": {"crossplane.io/paused": "true"}}
MANUAL = {"compositionUpdatePolicy": "Manual"}
FIRST_FIVE = [f"x00{number}" for number in range(5)]


@pytest.fixture
def start(monkeypatch):
    async def started(count=20, **annotations):
        return await World(monkeypatch, count, **annotations).run()

    return started


async def halted(start, content="refused"):
    world = await start(**FIVE)
    world.edit(content, **FIVE)
    await world.until("Halted")
    return world


async def test_a_good_revision_goes_through_its_waves_with_a_pause_between_them(start):
    world = await start(**FIVE)
    world.edit("b", **FIVE)
    seen = [(await world.run(1)).counts["b"] for _ in range(30)]
    assert list(dict.fromkeys(seen)) == [5, 10, 20]
    assert min(seen.count(5), seen.count(10)) >= 10
    assert (world.state.phase, world.result.requeue_after) == ("Complete", None)
    assert find_condition(world.revision(), "RolledOut")["status"] == "True"


async def test_waves_by_label(start):
    world, waves = await start(4), {"waves": "env=test, env=dev, env=dev2", "pause": "5s"}
    world.add("dev", labels={"env": "dev"})
    await world.run()
    world.edit("b", **waves)
    assert (await world.run(4)).on("b") == ["dev"]
    await world.until("Complete")
    assert len(world.on("b")) == 5


async def test_labels_that_no_xr_has_do_not_send_the_revision_to_all(start):
    world = await start()
    world.edit("b", waves="env=typo")
    await world.until("Halted")
    assert "No XR is in the waves env=typo" in world.state.message
    assert world.ever_on("b") == []
    world.annotate("approved", world.state.approval)
    await world.until("Complete")


@pytest.mark.parametrize(
    ("content", "said", "after"),
    [
        ("refused", "has broken x000, x001, x002, x003, x004.\nx000: Part x000 is not Synced: no", GRACE),
        ("unready", "was not healthy after 1m0s, because of x000", 60),
    ],
)
async def test_a_bad_revision_touches_the_first_wave_and_halts(start, content, said, after):
    world = await start(**FIVE)
    began = world.now
    world.edit(content, **FIVE)
    await world.until("Halted")
    assert said in world.state.message
    assert after <= (world.now - began).total_seconds() <= after + 2
    assert (world.events[-1].reason, world.events[-1].warning) == ("Halted", True)
    assert (await world.run(3600, 600)).ever_on(content) == FIRST_FIVE


@pytest.mark.parametrize("writes", range(11))
async def test_a_kill_after_any_write_admits_no_more(start, writes):
    world = await start(**FIVE)
    world.edit("refused", **FIVE)
    world.writes_left = writes
    with suppress(Killed, ExceptionGroup):
        await world.run(5)
    world.writes_left = None
    # Those that were admitted and not yet moved no longer look like the best choice.
    world.add("a-newcomer")
    await world.until("Halted")
    assert len(world.ever_on("refused")) == 5


async def test_a_replica_with_an_outdated_revision_admits_nobody(start):
    world = await start(**FIVE)
    world.edit("refused", **FIVE)
    await world.run()
    current = world.revision()
    world.live[Ref.of(current)] = current
    world.put({key: value for key, value in current.items() if key != "status"})
    for name in FIRST_FIVE:
        world.remove(world.xr(name))
    with pytest.raises(Conflict):
        await world.reconcile_rollouts()
    assert world.on("refused") == []


async def test_a_failure_that_passes_soon_does_not_halt(start):
    world = await start(**FIVE)
    world.edit("b", **FIVE)
    await world.run()
    world.broken = {"x000"}
    assert (await world.run(20)).counts["b"] == 5
    world.broken = set()
    await world.until("Complete")


async def test_an_earlier_wave_that_breaks_later_halts_it_for_good(start):
    world = await start(**FIVE)
    world.edit("b", **FIVE)
    await world.run(15)
    world.broken = {"x000"}
    await world.until("Halted")
    world.broken = set()
    assert ((await world.run(100)).state.phase, world.counts["b"]) == ("Halted", 10)
    world.annotate("approved", world.state.approval)
    await world.until("Complete")


async def test_a_resumed_rollout_that_is_still_broken_halts_again(start):
    world = await halted(start)
    world.annotate("approved", first := world.state.approval)
    assert (await world.run(1)).state.phase == "Progressing"
    await world.until("Halted")
    assert (world.state.approval != first, world.ever_on("refused")) == (True, FIRST_FIVE)


async def test_xrs_that_were_broken_before_go_last_and_neither_halt_nor_hang_it(start):
    world = await start(**FIVE)
    world.broken = set(FIRST_FIVE)
    world.edit("b", **FIVE)
    assert not world.broken & {*(await world.run()).on("b")}
    await world.until("Complete")


async def test_conditions_from_before_the_move_prove_nothing(start):
    world = await start(**FIVE)
    world.edit("b", **FIVE)
    world.reconcile_xrs = AsyncMock()
    await world.until("Halted")
    assert "Widget x000 has not been reconciled yet" in world.state.message


async def test_a_wave_that_only_the_cache_shows_as_healthy_lets_no_other_follow(start):
    world = await start(**FIVE)
    world.edit("b", **FIVE)
    await world.run()
    part = world.store[PART][Key("", "x000")]
    world.live[Ref.of(part)] = part | {"status": with_conditions(part, [reconcile_error("no")], world.now)}
    assert (await world.run(100)).counts["b"] == 5


async def test_an_xr_that_cannot_be_moved_halts_it(start):
    world = await start(**FIVE)
    perform = world.perform

    async def refusing(write):
        if name_of(write.obj) == "x001":
            raise Forbidden("a policy says no")
        return await perform(write)

    world.perform = refusing
    world.edit("b", **FIVE)
    await world.until("Halted")
    assert "x001: It could not be moved" in world.state.message
    assert "x001: a policy says no" in [each.message for each in world.events]


async def test_manual_paused_and_deleted_xrs_are_in_no_wave(start):
    world = await start(8, **FIVE)
    world.change(world.xr("x000"), spec=MANUAL)
    world.change(world.xr("x001"), metadata=PAUSED)
    world.change(world.xr("x002"), metadata={"deletionTimestamp": "2026-01-01T00:00:00Z"})
    world.edit("b", **FIVE)
    assert (await world.run()).on("a") == ["x000", "x001", "x002"]
    world.remove(world.xr("x003"))
    await world.until("Complete")
    world.change(world.xr("x001"), metadata={"annotations": None})
    assert (await world.run()).on("a") == ["x000"]


@pytest.mark.parametrize(
    ("changes", "said"),
    [({"metadata": PAUSED}, "x000: It is paused"), ({"spec": MANUAL}, "has lost all of its XRs")],
)
async def test_rescuing_the_xrs_of_a_bad_wave_does_not_let_the_next_go(start, changes, said):
    world = await start(**FIVE)
    world.edit("unready", **FIVE)
    await world.run(5)
    for name in FIRST_FIVE:
        world.change(world.xr(name), **changes)
    await world.until("Halted")
    assert (said in world.state.message, world.ever_on("unready")) == (True, FIRST_FIVE)


async def test_a_rollout_can_go_on_without_a_broken_xr_that_is_made_manual(start):
    world = await start(**FIVE)
    world.edit("b", waves="1")
    await world.run()
    world.broken = {"x000"}
    await world.until("Halted")
    world.change(world.xr("x000"), spec=MANUAL)
    world.annotate("approved", world.state.approval)
    await world.until("Complete")


async def test_no_xr_moves_if_an_outdated_crd_drops_the_record(start):
    world = await start(**FIVE)
    put = world.put
    world.put = lambda obj: put(patched(obj, {"status": {"rollout": None}}) if "status" in obj else obj)
    world.edit("b", **FIVE)
    with pytest.raises(SailplaneError, match="core init"):
        await world.run()
    assert world.on("b") == []


async def test_a_revision_is_not_released_untried_while_all_xrs_are_paused(start):
    world = await start(1, **FIVE)
    world.change(world.xr("x000"), metadata=PAUSED)
    world.edit("b", **FIVE)
    assert "paused" in (await world.run(100)).state.message
    world.change(world.xr("x000"), metadata={"annotations": None})
    await world.until("Complete")


async def test_a_new_xr_gets_the_last_good_revision_until_the_rollout_is_complete(start):
    world = await halted(start)
    world.add("new")
    assert "new" in (await world.run()).on("a")
    world.edit("c", **FIVE)
    await world.until("Complete")
    world.add("newer")
    assert {"new", "newer"} <= {*(await world.run()).on("c")}


async def test_undo_brings_the_xrs_back_and_leaves_the_composition(start):
    world = await halted(start)
    world.change(world.xr("x000"), metadata=PAUSED)
    world.annotate("undone", "2")
    await world.reconcile_rollouts()
    assert world.state.phase == "Undoing"
    await world.until("Undone")
    assert (world.on("refused"), "x000" in world.state.message) == (["x000"], True)
    world.change(world.xr("x000"), metadata={"annotations": None})
    assert (await world.run(100)).counts["a"] == 20
    assert "Composition" not in {write.obj["kind"] for write in world.writes}


async def test_undo_of_a_complete_rollout_and_the_same_revision_once_more(start):
    world = await start(**FIVE)
    world.edit("b", **FIVE)
    await world.until("Complete")
    world.annotate("undone", "2")
    await world.until("Undone")
    assert world.counts["a"] == 20
    world.edit("a", **FIVE)
    await world.until("Complete")
    world.edit("b", **FIVE)
    assert (await world.run(1)).counts["b"] == 5


async def test_a_newer_revision_goes_first_to_the_xrs_that_its_predecessor_broke(start):
    world = await halted(start)
    world.edit("fixed", **FIVE)
    assert (await world.run()).on("fixed") == FIRST_FIVE
    assert world.revision("refused")["status"]["rollout"]["phase"] == "Superseded"
    await world.until("Complete")


async def test_a_newer_revision_that_is_no_cure_halts_on_the_same_xrs(start):
    world = await halted(start)
    world.edit("refused again", waves="2")
    await world.until("Halted")
    assert (world.counts["refused again"], world.counts["refused"]) == (2, 3)
    world.annotate("undone", "3")
    await world.until("Undone")
    assert world.counts["a"] == 20


async def test_a_revert_to_the_last_good_revision_waits_for_nothing(start):
    world = await halted(start)
    world.edit("a", **FIVE, approval="true")
    await world.run()
    assert (world.counts["a"], world.state.revision, world.state.phase) == (20, 3, "Complete")


async def test_a_revert_to_an_older_revision_is_a_rollout_of_its_own(start):
    world, gated = await start(), FIVE | {"approval": "true"}
    for content, number in (("b", "2"), ("a", "3"), ("b", "4")):
        world.edit(content, **gated)
        await world.until("AwaitingApproval")
        world.add(f"new{number}")
        assert (await world.run(100, 10)).counts[content] == 0
        world.annotate("approved", number)
        assert (await world.run()).counts[content] == 5
        await world.until("Complete")
    assert world.planned == [("b", 20), ("a", 21), ("b", 22)]


@pytest.mark.parametrize(("is_complete", "plans"), [(True, 2), (False, 7)])
async def test_a_plan_is_renewed_while_it_waits(start, is_complete, plans):
    world = await start(2)
    world.plan_is_complete = is_complete
    world.edit("b", approval="true")
    await world.run(3900, 100)
    assert (len(world.planned), world.state.message) == (plans, "It waits for approval. Some to update.")


async def test_the_first_revision_needs_no_approval(start):
    world = await start(approval="true")
    assert (world.state.phase, world.counts["a"], world.planned) == ("Complete", 20, [])


async def test_a_kind_that_is_not_defined_yet_has_no_xrs_to_wait_for(monkeypatch):
    world = World(monkeypatch, **FIVE)
    world.store = {gvk: each for gvk, each in world.store.items() if gvk.kind == "Composition"}
    assert (await world.run()).state.phase == "Complete"


async def test_annotations_that_come_with_the_bad_change_count(start):
    world = await start()
    world.edit("refused", **FIVE)
    await world.reconcile_xrs()  # The revision is not stored yet.
    await world.until("Halted")
    assert world.ever_on("refused") == FIRST_FIVE


async def test_the_annotations_alone_make_no_revision(start):
    world = await start()
    before = world.revisions
    for annotations in (FIVE, {"approval": "true"}, {}):
        world.edit("a", **annotations)
        assert (await world.run()).revisions == before
    assert not annotations_of(before[0])


async def test_without_the_annotations_all_xrs_take_a_revision_at_once(start):
    world = await halted(start)
    world.edit("refused")
    assert (await world.run()).counts["refused"] == 20
    assert world.revision()["status"] == {"conditions": []}
    world.edit("c")
    assert (await world.run()).counts["c"] == 20


async def test_an_invalid_annotation_that_has_passed_the_webhook_moves_nothing(start):
    world = await start()
    world.edit("b", wave="5")
    assert (await world.run(100)).ever_on("b") == []
    assert "rollout-wave is unknown" in find_condition(world.revision(), "RolledOut")["message"]
    world.edit("b", **FIVE)
    await world.until("Complete")


async def test_an_edit_of_the_waves_does_not_widen_one_that_is_open(start):
    world = await start(**FIVE)
    world.edit("refused", **FIVE)
    await world.run()
    world.edit("refused", waves="100%")
    await world.until("Halted")
    assert world.ever_on("refused") == FIRST_FIVE


async def test_each_selector_has_a_rollout_of_its_own(start):
    world = await start(4)
    world.edit("stable", {"channel": "stable"})
    for number in range(8):
        world.add(f"s{number}", {"compositionRevisionSelector": {"matchLabels": {"channel": "stable"}}})
    await world.run()
    world.edit("stable 2", {"channel": "stable"}, **FIVE, approval="true")
    await world.run()
    world.edit("refused", {"channel": "dev"}, waves="1", pause="5s")
    await world.run(100)
    assert world.counts == {"a": 0, "stable": 3, "stable 2": 8, "refused": 1}


async def test_a_restored_rollout_halts_although_its_xrs_are_not_back_yet(start):
    world = await halted(start)
    xrs = world.store.pop(Ref.of(world.xr("x000")).gvk)
    world.change(world.revision(), status=None, metadata={"uid": "another"})
    assert "backup" in (await world.run(5)).state.message
    for each in xrs.values():
        world.put(each)
    world.annotate("approved", world.state.approval)
    assert (await world.run(200)).ever_on("refused") == FIRST_FIVE


async def test_the_status_stays_small_and_is_written_seldom_for_many_xrs(start):
    world = await start(3 * BATCH + 50, waves="5", pause="0s")
    world.edit("b", waves="5", pause="0s")
    world.writes.clear()
    await world.until("Complete")
    statuses = [each.status for each in world.writes if isinstance(each, SetStatus)]
    assert len(statuses) < 15
    assert max(len(json.dumps(each)) for each in statuses) < 2000


@pytest.mark.parametrize("approval", ["false", "true"])
@pytest.mark.parametrize("cure", ["annotation", "label", "another typo", "none"])
async def test_a_rollout_that_halted_for_a_misspelt_label_uses_the_corrected_waves(start, cure, approval):
    world = await start()
    world.change(world.xr("x007"), metadata={"labels": {"env": "dev"}})
    world.edit("b", waves="env=dve", approval=approval)
    if approval == "true":
        await world.until("AwaitingApproval")
        world.annotate("approved", world.state.approval)
    await world.until("Halted")
    if cure == "label":
        world.change(world.xr("x007"), metadata={"labels": {"env": "dve"}})
    elif cure != "none":
        world.edit("b", waves="env=dev" if cure == "annotation" else "env=edv", approval=approval)
    assert (await world.run(5)).state.phase == "Halted"
    world.annotate("approved", world.state.approval)
    await world.run(5)
    if cure == "none":
        assert len(world.on("b")) == 20
    elif cure == "another typo":
        assert (world.state.phase, world.ever_on("b")) == ("Halted", [])
    else:
        assert world.ever_on("b") == ["x007"]


async def test_going_on_after_a_restore_is_no_approval_of_a_plan(start):
    world = await start()
    world.edit("b", approval="true")
    await world.until("AwaitingApproval")
    world.change(world.revision(), metadata={"uid": "another"})
    await world.until("Halted")
    world.annotate("approved", world.state.approval)
    assert ((await world.run(5)).state.phase, world.ever_on("b")) == ("AwaitingApproval", [])


@pytest.mark.parametrize(("waves", "touched"), [("5", 5), ("100%", 20)])
async def test_a_return_to_a_halted_revision_starts_with_the_xrs_that_still_have_it(start, waves, touched):
    world = await start()
    world.edit("refused", waves=waves)
    await world.until("Halted")
    world.edit("c", waves=waves, approval="true")
    await world.until("AwaitingApproval")
    world.edit("refused", waves=waves)
    await world.run(100)
    assert (world.state.phase, len(world.ever_on("refused"))) == ("Halted", touched)


async def test_a_wave_that_keeps_failing_and_recovering_halts(start):
    world = await start(**FIVE)
    world.edit("b", **FIVE)
    for _ in range(10):
        await world.run(5)
        world.broken.add("x000")
        await world.run(10)
        world.broken.clear()
    assert (world.state.phase, world.ever_on("b")) == ("Halted", FIRST_FIVE)


async def test_each_wave_has_the_whole_timeout(start):
    world = await start(waves="1, 2", pause="5s", timeout="1m")
    world.edit("b", waves="1, 2", pause="5s", timeout="1m")
    await world.run()
    for name in ("x000", "x001"):
        while name not in world.on("b"):
            await world.run(1)
        world.broken.add(name)
        await world.run(25)
        world.broken.clear()
        await world.run(1)
        world.broken.add(name)
        await world.run(25)
        world.broken.clear()
    await world.until("Complete")


@pytest.mark.parametrize("pending", [False, True])
async def test_deleting_the_latest_revisions_sends_no_xr_to_an_earlier_one(start, pending):
    world = await start(**FIVE)
    world.edit("b", **FIVE)
    await world.until("Complete")
    if pending:
        world.edit("c", approval="true")
        await world.until("AwaitingApproval")
    for revision in world.revisions[1:]:
        world.remove(revision)
    await world.reconcile_xrs()  # They are woken at the same time as the controller that stores it again.
    assert world.on("a") == []
    await world.run(30)
    assert world.on("a") == []
    assert world.state.phase == ("AwaitingApproval" if pending else "Complete")


async def test_xrs_that_only_lack_their_revision_must_be_synced_with_the_next(start, monkeypatch):
    world = await start(**FIVE)
    world.remove(world.revision())  # As when the Composition is deleted, and created anew.
    world.edit("b", **FIVE)
    await world.run()
    # The pipeline of the new revision fails, which leaves an XR Ready.
    for xr in map(world.xr, world.on("b")):
        world.change(xr, status=with_conditions(xr, [reconcile_error("boom")], world.now))
    monkeypatch.setattr(world, "reconcile_xrs", AsyncMock())
    await world.run(100)
    assert (world.state.phase, world.on("b")) == ("Halted", FIRST_FIVE)


async def test_a_superseded_revision_does_not_start_while_the_latest_is_deleted(start):
    world = await start()
    world.edit("b", approval="true")
    await world.until("AwaitingApproval")
    world.edit("c", **FIVE)
    await world.run(2)
    world.remove(world.revision("c"))
    await world.reconcile_rollouts()
    assert world.on("b") == []


async def test_going_on_after_a_restore_does_not_skip_the_waves_whose_xrs_are_not_back(start):
    world = await start()
    world.edit("b", waves="env=dev")
    await world.run()
    world.change(world.revision(), status=None, metadata={"uid": "another"})
    assert "backup" in (await world.run()).state.message
    world.annotate("approved", world.state.approval)
    assert ("No XR is in" in (await world.run(5)).state.message, world.ever_on("b")) == (True, [])


async def test_a_newer_revision_goes_to_the_broken_xrs_before_the_healthy_ones_of_earlier_rollouts(start):
    world = await start(**FIVE)
    world.edit("b", **FIVE)
    assert (await world.run(15)).counts["b"] == 10
    for content in ("refused", "refused too"):
        world.edit(content, **FIVE)
        await world.until("Halted")
        assert world.ever_on(content) == FIRST_FIVE
