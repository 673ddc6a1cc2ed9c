"""A plan takes in all that a change can reach, and reads nothing else."""

import pytest

from sailplane.api.followers import FOLLOWERS, covered, follows
from sailplane.api.kinds import CONFIG_MAP
from sailplane.api.objects import GVK, SECRET, controller_reference
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.formats.patches import merged
from tests.composition.widgets import composition, stored
from tests.support import objects as k
from tests.support.definitions import CLAIM_CRD, XR_CRD, XRD
from tests.support.registry import installing
from tests.workflows.plan.cluster import API, DISK, READY, SERVER, actions, fields, manifest, unknown

WIDGET = GVK.parse(API, "Widget")
SYNCED = {"type": "Synced", "status": "True", "reason": "ReconcileSuccess"}
TEMPLATE = """
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ExtraResources
requirements:
  sizes: {{ .observed.composite.resource.spec.wanted | toJson }}
{{- range (getExtraResources . "sizes") }}
---
apiVersion: API
kind: Disk
metadata:
  annotations: {gotemplating.fn.crossplane.io/composition-resource-name: disk}
spec: {forProvider: {size: {{ or .resource.data.size .resource.status.atProvider.size }} }}
{{- end }}
""".replace("API", API)


def sizes(name, size, **more):
    return k.make("v1", "ConfigMap", name, "default", data={"size": str(size)}, **more)


def by_name(name):
    return {"apiVersion": "v1", "kind": "ConfigMap", "namespace": "default", "matchName": name}


def by_labels(**labels):
    return {"apiVersion": "v1", "kind": "ConfigMap", "matchLabels": labels}


def add_widget(cluster, name, wanted, synced=SYNCED):
    """A ready XR whose pipeline requires `wanted`, and has made a Disk of size 1 from it."""
    refs = [{"apiVersion": API, "kind": "Disk", "name": f"{name}-disk"}]
    spec = {"wanted": wanted, "resourceRefs": refs, "compositionRef": {"name": "plain"}}
    xr = stored(
        k.make(API, "Widget", name, spec=spec, status={"conditions": [*READY, synced]}), f"{name}-uid"
    )
    cluster.add(xr)
    owned = {"annotations": {RESOURCE_NAME: "disk"}, "ownerReferences": [controller_reference(xr)]}
    cluster.reconciled(manifest("Disk", f"{name}-disk", size=1), **owned)


def add_record(cluster, *facts):
    data = dict.fromkeys([*map(covered, (WIDGET, DISK, SERVER)), *facts], "")
    cluster.add(k.make("v1", "ConfigMap", FOLLOWERS, "crossplane-system", data=data))


def listed(cluster):
    return {kind for verb, kind in cluster.requests if verb == "list"} & {"Widget", "Disk", "Server"}


@pytest.fixture(autouse=True)
def platform(cluster):
    given = {
        "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
        "kind": "GoTemplate",
        "source": "Inline",
        "inline": {"template": TEMPLATE},
    }
    step = {"step": "only", "functionRef": {"name": "templates"}, "input": given}
    function = stored(installing("Function", "templates", "crossplane-contrib/function-go-templating:v1"))
    cluster.add(XRD, XR_CRD, CLAIM_CRD, function, composition(pipeline=[step]))


@pytest.mark.parametrize("has_record", [False, True])
async def test_an_edit_of_a_required_object_reaches_the_xrs_that_require_it_and_no_other(cluster, has_record):
    cluster.add(sizes("a", 1), sizes("b", 1))
    add_widget(cluster, "ours", by_name("a"))
    add_widget(cluster, "theirs", by_name("b"))
    cluster.cloud.resources["theirs-disk"]["size"] = 9
    if has_record:
        add_record(cluster, *(follows(WIDGET, CONFIG_MAP, name) for name in "ab"))
    plan = await cluster.plan(sizes("a", 2))
    assert sorted(actions(plan)) == [("update", "ConfigMap default/a"), ("update", "Disk ours-disk")]
    assert not plan.unknown


async def test_deleting_a_required_object_shows_what_the_pipeline_then_drops(cluster):
    cluster.add(sizes("a", 1))
    add_widget(cluster, "w", by_name("a"))
    plan = await cluster.plan(sizes("a", 1), delete=True)
    assert sorted(actions(plan)) == [("delete", "ConfigMap default/a"), ("hold", "Disk w-disk")]


@pytest.mark.parametrize(
    ("labels", "is_reached"),
    [({"team": "a", "tier": "gold"}, True), ({"team": "a"}, False), ({"team": "b", "tier": "gold"}, False)],
)
async def test_a_new_object_reaches_the_xrs_whose_selector_it_matches(cluster, labels, is_reached):
    add_widget(cluster, "w", by_labels(team="a", tier="gold"))
    plan = await cluster.plan(sizes("new", 2, labels=labels))
    assert any(each.kind == "Disk" for each in plan.changes) == is_reached


async def test_a_label_that_is_no_plain_text_is_not_put_into_a_query(cluster):
    add_widget(cluster, "w", by_labels(team="a,tier=gold"))
    await cluster.plan(sizes("new", 2))
    assert ("select", "ConfigMap") not in cluster.requests


async def test_a_change_is_followed_from_one_xr_to_the_next(cluster):
    cluster.add(sizes("a", 1))
    add_widget(cluster, "first", by_name("a"))
    add_widget(cluster, "second", {"apiVersion": API, "kind": "Disk", "matchName": "first-disk"})
    add_record(cluster, follows(WIDGET, CONFIG_MAP, "a"), follows(WIDGET, DISK, "first-disk"))
    plan = await cluster.plan(sizes("a", 2))
    sized = {each.name: fields(each.fields) for each in plan.changes if each.kind == "Disk"}
    assert sized == {"first-disk": {"size": (1, 2)}, "second-disk": {"size": (1, 2)}}


async def test_kinds_that_follow_nothing_that_changes_are_not_listed(cluster):
    cluster.add(sizes("a", 1), sizes("b", 1))
    add_widget(cluster, "w", by_name("a"))
    add_record(cluster, follows(WIDGET, CONFIG_MAP, "a"), follows(SERVER, SECRET, "password"))
    assert actions(await cluster.plan(sizes("b", 2))) == [("update", "ConfigMap default/b")]
    assert not listed(cluster)


async def test_a_resource_that_waits_for_a_new_one_is_created_too(cluster):
    cluster.add(manifest("Server", "s", diskIdSelector={"matchLabels": {"use": "s"}}))
    plan = await cluster.plan(merged(manifest("Disk", "d"), {"metadata": {"labels": {"use": "s"}}}))
    assert sorted(actions(plan)) == [("create", "Disk d"), ("create", "Server s")]


async def test_another_teams_failing_pipeline_stays_out_but_one_that_fails_only_here_is_named(cluster):
    add_widget(cluster, "w", {"matchName": "a"})
    plan = await cluster.plan(sizes("a", 2))
    assert "Widget w: It may read what changes, and cannot be run: " in unknown(plan)
    failure = plan.unknown[0].reason.partition("run: ")[2]
    (xr,) = (each for each in cluster.objects if each["kind"] == "Widget")
    xr["status"]["conditions"] = [SYNCED | {"status": "False", "message": failure}]
    assert not (await cluster.plan(sizes("a", 2))).unknown


async def test_a_kind_that_may_follow_and_cannot_be_listed_is_named(cluster):
    cluster.forbidden.add("Widget")
    assert f"{WIDGET}: you may not read Widget" in unknown(await cluster.plan(sizes("a", 2)))
    assert not (await cluster.plan(manifest("Disk", "new"))).unknown
    add_record(cluster)
    assert not (await cluster.plan(sizes("a", 2))).unknown


async def test_a_watch_operation_that_a_change_starts_is_named(cluster):
    watch = {"apiVersion": "v1", "kind": "ConfigMap", "matchLabels": {"watched": "yes"}}
    cluster.add(k.make("ops.crossplane.io/v1alpha1", "WatchOperation", "backup", spec={"watch": watch}))
    plan = await cluster.plan(sizes("a", 1, labels={"watched": "yes"}), sizes("b", 1))
    assert {each.name: "WatchOperation backup" in str(each.notes) for each in plan.changes} == {
        "a": True,
        "b": False,
    }
