"""Plans of Compositions that ask for rollouts, by a user and by the controller."""

import pytest

from sailplane.api.objects import Ref, name_of
from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.composition.revisions import history_of
from sailplane.composition.rollouts.policy import APPROVAL, WAVES
from sailplane.composition.rollouts.release import RELEASED, UNDONE
from sailplane.formats.patches import merged
from sailplane.managed.provider import ProviderSettings
from sailplane.workflows.plan.settings import PlanSettings
from sailplane.workflows.rollouts import plans
from tests.composition.widgets import stored
from tests.support.reader import Snapshot
from tests.workflows.plan.cluster import actions, fields, unknown
from tests.workflows.plan.test_composites import DISK, composing, of_kind, widget, with_widget

SETTINGS = PlanSettings(ProviderSettings(), FunctionSettings())


def in_waves(*resources, annotations=None):
    return merged(composing(*resources), {"metadata": {"annotations": {WAVES: "5", **(annotations or {})}}})


def with_parameters(**parameters):
    return merged(DISK | {"patches": []}, {"base": {"spec": {"forProvider": parameters}}})


async def revision_of(composition, number, **annotations):
    revision = (await history_of(stored(composition, "uid-plain"), Snapshot()))[1]
    return stored(merged(revision, {"spec": {"revision": number}}), f"r{number}", annotations=annotations)


@pytest.fixture
async def first(cluster):
    revision = await revision_of(composing(DISK), 1)
    with_widget(cluster, {"compositionRevisionRef": {"name": name_of(revision)}, "note": "hunter2"})
    cluster.add(revision)
    return revision


async def waiting(cluster, resource, **annotations):
    """The Composition and its second revision, which no XR has yet."""
    composition = in_waves(resource)
    revision = await revision_of(composition, 2, **{RELEASED: "0"}, **annotations)
    cluster.objects[:] = [each for each in cluster.objects if each["kind"] != "Composition"]
    cluster.add(composition, revision)
    return composition, revision


async def test_a_plan_shows_what_all_the_waves_will_do(cluster, first):
    plan = await cluster.plan(in_waves(with_parameters(size=2), annotations={APPROVAL: "true"}))
    assert actions(plan) == [("update", "Composition plain"), ("update", "Disk w-disk")]
    assert fields(of_kind(plan, "Disk").fields) == {"size": (1, 2)}
    assert "in waves (5, 100%) once it is approved" in of_kind(plan, "Composition").notes[0]


async def test_an_xrs_own_plan_keeps_the_revision_that_it_has(cluster, first):
    composition, _ = await waiting(cluster, with_parameters(size=2))
    plan = await cluster.plan(composition, widget(3))
    assert fields(of_kind(plan, "Disk").fields) == {"size": (1, 3)}
    assert "not part of this plan" in of_kind(plan, "Composition").notes[0]


async def test_removing_the_annotations_shows_the_revision_that_they_held_back(cluster, first):
    await waiting(cluster, with_parameters(size=2), **{UNDONE: "2"})
    removed = merged(composing(with_parameters(size=2)), {"metadata": {"annotations": {}}})
    (live,) = (each for each in cluster.objects if each["kind"] == "Composition")
    owned = {"f:metadata": {"f:annotations": {f"f:{WAVES}": {}}}}
    live["metadata"]["managedFields"] = [
        {"manager": "sailplane", "operation": "Apply", "apiVersion": live["apiVersion"], "fieldsV1": owned}
    ]
    assert fields(of_kind(await cluster.plan(removed), "Disk").fields) == {"size": (1, 2)}


async def test_an_undone_revision_stays_undone_when_only_the_waves_change(cluster, first):
    await waiting(cluster, with_parameters(size=2), **{UNDONE: "2"})
    plan = await cluster.plan(in_waves(with_parameters(size=2), annotations={WAVES: "1"}))
    assert actions(plan) == [("update", "Composition plain")]


async def test_a_revert_to_the_last_good_revision_is_said_to_be_at_once(cluster, first):
    await waiting(cluster, with_parameters(size=2))
    assert "at once" in of_kind(await cluster.plan(in_waves(DISK)), "Composition").notes[0]


async def test_an_annotation_that_would_be_refused_makes_the_plan_incomplete(cluster, first):
    assert "is not a wave" in unknown(await cluster.plan(in_waves(DISK, annotations={WAVES: "five"})))


async def published(cluster, revision):
    listing = cluster.list
    cluster.list = lambda gvk, namespace, *_, **more: listing(gvk, namespace, **more)
    return await plans.plan_revision(cluster, SETTINGS, revision, [Ref.of(widget())])


async def test_the_controllers_plan_shows_no_text_that_the_revisions_lack(cluster, first):
    patches = [{"fromFieldPath": "spec.note", "toFieldPath": "spec.forProvider.zone"}]
    _, revision = await waiting(cluster, with_parameters(size=2, diskId="north") | {"patches": patches})
    plan = await published(cluster, revision)
    assert plan.complete
    assert "1 blocked" in plan.summary
    assert all(text in plan.details for text in ("1 => 2", "north", plans.WITHHELD))
    assert "hunter2" not in plan.details


async def test_the_controllers_plan_says_that_it_is_incomplete(cluster, first):
    _, revision = await waiting(cluster, DISK | {"patches": [{"type": "Nonsense"}]})
    plan = await published(cluster, revision)
    assert (plan.complete, "incomplete" in plan.summary, "Widget w" in plan.details) == (False, True, True)
    cluster.forbidden.add("Widget")
    assert (await published(cluster, revision)).complete is False
