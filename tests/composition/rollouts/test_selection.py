"""Which revision an XR chooses by itself, also when its caches are behind."""

import hashlib
import json

import pytest

from sailplane.api.composites import Composite
from sailplane.api.errors import Conflict
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION
from sailplane.api.objects import Ref, name_of
from sailplane.api.writes import Patch
from sailplane.composition.composites.selection import choose
from sailplane.composition.revisions import BY_COMPOSITION, history_of
from sailplane.composition.rollouts.departure import confirm_departure
from sailplane.errors import SailplaneError
from tests.composition.rollouts.world import TYPE, World, content_of
from tests.composition.widgets import composition, stored
from tests.support.reader import Snapshot

ONE = {"waves": "1", "pause": "1h"}
ANY_REVISION = {"matchExpressions": [{"key": "absent", "operator": "DoesNotExist"}]}


async def chosen(xr, *objects):
    return content_of((await choose(Composite(xr, TYPE), Snapshot(objects))).revision)


async def before_and_after(monkeypatch):
    """The Composition and the revisions, before and after an edit that also adds the annotations."""
    world = await World(monkeypatch, 2).run()
    world.add("x002", {"compositionRevisionSelector": ANY_REVISION})
    await world.run()
    old = await world.select(COMPOSITION), world.revisions
    world.edit("b", **ONE)
    await world.run()
    return world, old, (await world.select(COMPOSITION), world.revisions)


async def test_no_mix_of_old_and_new_caches_lets_an_xr_go_early(monkeypatch):
    world, old, new = await before_and_after(monkeypatch)
    for compositions in (old[0], new[0]):
        for revisions in (old[1], new[1]):
            for name in ("x001", "x002"):
                assert await chosen(world.xr(name), *compositions, *revisions) == "a"


async def test_an_outdated_composition_does_not_send_a_moved_xr_back(monkeypatch):
    world, old, new = await before_and_after(monkeypatch)
    assert await chosen(world.xr("x000"), *old[0], *new[1]) == "b"


async def test_a_cache_that_lacks_the_new_revision_does_not_send_a_moved_xr_back(monkeypatch):
    world, old, _ = await before_and_after(monkeypatch)
    xr, revision = Composite(world.xr("x000"), TYPE), world.revision()
    back = Patch(xr.obj, {"spec": {"compositionRevisionRef": {"name": name_of(old[1][0])}}}, "")
    await confirm_departure(xr, back, world)
    world.remove(revision)
    await confirm_departure(xr, back, world)
    world.live[Ref.of(revision)] = revision
    await confirm_departure(xr, Patch(xr.obj, {"spec": {"resourceRefs": []}}, ""), world)
    with pytest.raises(Conflict):
        await confirm_departure(xr, back, world)


async def test_an_xr_whose_revision_is_deleted_waits_for_its_wave(monkeypatch):
    world, _, (compositions, revisions) = await before_and_after(monkeypatch)
    with pytest.raises(SailplaneError, match="has not been rolled out to this object"):
        await chosen(world.xr("x001"), *compositions, revisions[-1])
    world.remove(revisions[0])
    world.edit("b", waves="1", pause="1s")
    await world.until("Complete")
    assert len(world.on("b")) == 3


async def test_an_xr_that_comes_from_another_composition_gets_the_last_good_revision(monkeypatch):
    world, _, new = await before_and_after(monkeypatch)
    xr = world.change(world.xr("x001"), spec={"compositionRevisionRef": {"name": "plain-too-0123abc"}})
    assert await chosen(xr, *new[0], *new[1]) == "a"


async def test_a_new_manual_xr_is_pinned_to_the_last_good_revision_unless_it_names_another(monkeypatch):
    world, *_ = await before_and_after(monkeypatch)
    manual = {"compositionUpdatePolicy": "Manual"}
    world.add("plain", manual)
    world.add("pinned", manual | {"compositionRevisionRef": {"name": name_of(world.revision())}})
    await world.run()
    assert ("plain" in world.on("a"), "pinned" in world.on("b")) == (True, True)


async def test_only_what_a_choice_depends_on_wakes_the_xrs(monkeypatch):
    world, *_ = await before_and_after(monkeypatch)

    def summary(**changes):
        return BY_COMPOSITION.summary(world.change(world.revision(), **changes))

    first = summary()
    assert summary(status={"rollout": {"wave": 2}}) == first
    assert summary(metadata={"annotations": {"sailplane.dev/rollout-approved": "2"}}) == first
    for changes in ({"released": "2"}, {"undone": "2"}):
        before, annotations = summary(), {f"sailplane.dev/rollout-{k}": v for k, v in changes.items()}
        assert summary(metadata={"annotations": annotations}) != before


async def test_the_hash_is_that_of_the_labels_the_other_annotations_and_the_spec():
    plain = stored(composition(labels={"a": "b"}), annotations={"sailplane.dev/other": "x"})
    content = [{"a": "b"}, {"sailplane.dev/other": "x"}, plain["spec"]]
    digest = hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    in_waves = stored(plain, annotations={"sailplane.dev/other": "x", "sailplane.dev/rollout-waves": "5"})
    for each in (plain, in_waves):
        _, revision = await history_of(each, Snapshot())
        assert (name_of(revision), revision["kind"]) == (f"plain-{digest[:7]}", COMPOSITION_REVISION.kind)
