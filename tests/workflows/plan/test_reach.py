"""A plan takes in all that a change can reach, and reads nothing else."""

import re
from base64 import b64encode
from dataclasses import replace

import pytest

from sailplane.api.errors import ApiError, KindNotServed
from sailplane.api.followers import FOLLOWERS, covered, follows
from sailplane.api.kinds import CONFIG_MAP
from sailplane.api.objects import GVK, SECRET, Identity, Ref, controller_reference, name_of
from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.builtin.providers.helm.values import VALUE_SOURCES
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.composition.revisions import NAME_LABEL
from sailplane.formats.patches import merged
from sailplane.managed.provider import ProviderSettings
from sailplane.workflows.plan import planner
from sailplane.workflows.plan.settings import PlanSettings
from tests.composition.widgets import GROUP, composition, stored
from tests.support import objects as k
from tests.support.definitions import CLAIM_CRD, ESTABLISHED, XR_CRD, XRD
from tests.support.registry import crd, installing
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
PUBLISHING = """
{{- if eq .observed.composite.resource.metadata.name "inner" }}
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ExtraResources
requirements:
  sizes: {apiVersion: v1, kind: ConfigMap, namespace: default, matchName: a}
{{- range (getExtraResources . "sizes") }}
---
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: CompositeConnectionDetails
data: {size: {{ .resource.data.size | b64enc }} }
{{- end }}
{{- else }}
apiVersion: API
kind: Widget
metadata:
  annotations: {gotemplating.fn.crossplane.io/composition-resource-name: inner}
---
apiVersion: API
kind: Disk
metadata:
  annotations: {gotemplating.fn.crossplane.io/composition-resource-name: disk}
spec: {forProvider: {size: {{ .observed.resources.inner.connectionDetails.size | b64dec }} }}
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
    return xr


def use_template(cluster, template):
    (found,) = (each for each in cluster.objects if each["kind"] == "Composition")
    found["spec"]["pipeline"][0]["input"]["inline"]["template"] = template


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


@pytest.mark.parametrize("said", ["(now | unixEpoch)", '(repeat 3000 "far too long ")'])
async def test_another_teams_failure_stays_out_although_its_message_is_not_the_same(cluster, said):
    use_template(cluster, f'{{{{ fail (print "expired at " {said}) }}}}')
    add_widget(cluster, "w", {})
    failure = (await cluster.plan(sizes("a", 2))).unknown[0].reason.partition("run: ")[2]
    (xr,) = (each for each in cluster.objects if each["kind"] == "Widget")
    earlier = re.sub(r"\d{10}", "1700000000", failure)[:8000]
    xr["status"]["conditions"] = [SYNCED | {"status": "False", "message": earlier}]
    assert not (await cluster.plan(sizes("a", 2))).unknown


async def test_an_xr_that_is_shaped_like_a_managed_resource_is_named_if_it_cannot_be_run(cluster):
    add_widget(cluster, "w", {"matchName": "a"})["spec"]["forProvider"] = {"size": 1}
    assert "Widget w: It may read what changes" in unknown(await cluster.plan(sizes("a", 2)))


def secret(name, owner=None, **values):
    data = {key: b64encode(value.encode()).decode() for key, value in values.items()}
    made = k.make("v1", "Secret", name, "default", data=data)
    return merged(made, {"metadata": {"ownerReferences": [controller_reference(owner)]}}) if owner else made


def add_publisher(cluster):
    """An XR that publishes the size of the ConfigMap `a`. Any other XR composes it, and a Disk of that size."""
    use_template(cluster, PUBLISHING)
    cluster.add(sizes("a", 1))
    xr = add_widget(cluster, "inner", by_name("a"))
    xr["spec"] |= {"writeConnectionSecretToRef": {"namespace": "default", "name": "own"}, "resourceRefs": []}
    cluster.add(secret("own", xr, size="1"))
    return xr


async def test_a_nested_xrs_connection_details_reach_its_parent(cluster):
    inner, outer = add_publisher(cluster), add_widget(cluster, "outer", None)
    outer["spec"]["resourceRefs"].append({"apiVersion": API, "kind": "Widget", "name": "inner"})
    inner["metadata"] |= {
        "annotations": {RESOURCE_NAME: "inner"},
        "ownerReferences": [controller_reference(outer)],
    }
    inner["metadata"]["labels"] = {"crossplane.io/composite": "outer"}
    add_record(cluster)
    # The first plan gives the status that the controller would have stored, so that only the Secret changes.
    settled = {}
    settings = PlanSettings(ProviderSettings(), FunctionSettings())
    await planner.plan(
        cluster, [], settings, only=[Ref.of(inner)], inspect=lambda done, *_: settled.update(done.entries)
    )
    inner |= settled[Identity.of(Ref.of(inner))].current
    next(each for each in cluster.objects if name_of(each) == "a")["data"]["size"] = "2"
    plan = await cluster.plan(only=[Ref.of(inner)])
    assert [fields(each.fields) for each in plan.changes if each.kind == "Disk"] == [{"size": (1, 2)}]


async def test_an_xrs_connection_details_reach_what_reads_its_claims_copy(cluster):
    xr = add_publisher(cluster)
    spec = {
        "resourceRef": {"apiVersion": API, "kind": "Widget", "name": "inner"},
        "writeConnectionSecretToRef": {"name": "copy"},
    }
    claim = stored(k.make(API, "Request", "r", "default", spec=spec), "claim-uid")
    xr["spec"]["claimRef"] = {"apiVersion": API, "kind": "Request", "namespace": "default", "name": "r"}
    cluster.add(claim, secret("copy", claim, size="1"))
    cluster.reconciled(manifest("Server", "s", passwordSecretRef=key_of("copy", "size")))
    plan = await cluster.plan(sizes("a", 2), refresh=False)
    assert "Server s: What it takes from the Secret default/copy changes" in unknown(plan)


def key_of(name, key):
    return {"namespace": "default", "name": name, "key": key}


@pytest.mark.parametrize(
    ("values", "delete", "is_unknown"),
    [({"a": "new"}, False, True), ({"a": "old", "b": "new"}, False, False), ({}, True, True)],
)
async def test_a_changed_password_is_unknown_without_the_cloud(cluster, values, delete, is_unknown):
    cluster.add(secret("login", a="old"))
    cluster.reconciled(manifest("Server", "s", passwordSecretRef=key_of("login", "a")))
    cluster.cloud.errors["connect"] = "no credentials"
    plan = await cluster.plan(secret("login", **values), delete=delete, refresh=not delete)
    assert ("Server s: What it takes from the Secret default/login changes" in unknown(plan)) == is_unknown


async def test_changed_values_of_a_chart_are_unknown_without_its_cluster(cluster):
    cluster.cloud.kinds[0] = replace(cluster.cloud.kinds[0], value_sources=VALUE_SOURCES)
    cluster.add(sizes("a", 1))
    cluster.reconciled(manifest("Disk", "d", valuesFrom=[{"configMapKeyRef": key_of("a", "size")}]))
    assert "Disk d: What it takes from the ConfigMap" in unknown(
        await cluster.plan(sizes("a", 2), refresh=False)
    )


async def test_a_secret_reaches_the_resources_whose_provider_config_names_it(cluster):
    cluster.add(stored(crd(GROUP, "ProviderConfig", categories=()), "config-crd") | ESTABLISHED)
    for name in ("ours", "theirs"):
        credentials = {"credentials": {"secretRef": key_of(f"{name}-login", "a")}}
        cluster.add(k.make(API, "ProviderConfig", name, spec=credentials), secret(f"{name}-login", a="old"))
        cluster.reconciled(manifest("Disk", name, spec={"providerConfigRef": {"name": name}}))
    for disk in (each for each in cluster.objects if each["kind"] == "Disk"):
        disk["status"]["conditions"] = [*READY, SYNCED]
    plan = await cluster.plan(secret("ours-login", a="new"), refresh=False)
    assert [each.subject for each in plan.drift_unchecked] == ["Disk ours"]


async def test_deleting_a_revision_names_the_xr_that_is_pinned_to_it(cluster):
    (source,) = (each for each in cluster.objects if each["kind"] == "Composition")
    revision = k.make(
        source["apiVersion"], "CompositionRevision", "old", labels={NAME_LABEL: "plain"}, spec=source["spec"]
    )
    cluster.add(revision, sizes("a", 1))
    pinned = {"compositionUpdatePolicy": "Manual", "compositionRevisionRef": {"name": "old"}}
    add_widget(cluster, "w", by_name("a"))["spec"] |= pinned
    add_record(cluster)
    assert "Widget w: There is no CompositionRevision old" in unknown(
        await cluster.plan(revision, delete=True)
    )


async def test_without_a_refresh_a_broken_resource_that_only_has_the_same_word_stays_out(cluster):
    always = {"name": "gone", "policy": {"resolve": "Always"}}
    cluster.reconciled(manifest("Server", "theirs", zone="a", diskIdRef=always))
    plan = await cluster.plan(sizes("a", 1), refresh=False)
    assert (actions(plan), plan.unknown, plan.drift_unchecked) == (
        [("create", "ConfigMap default/a")],
        [],
        [],
    )


async def test_without_a_refresh_a_resource_that_waits_for_a_secret_is_created_with_it(cluster):
    cluster.add(manifest("Server", "s", passwordSecretRef=key_of("login", "a")))
    assert ("create", "Server s") in actions(await cluster.plan(secret("login", a="new"), refresh=False))


async def test_a_failing_xr_that_its_controller_has_not_seen_yet_stays_out(cluster):
    del add_widget(cluster, "w", {"matchName": "a"})["status"]
    assert not (await cluster.plan(sizes("a", 2))).unknown


@pytest.mark.parametrize("kind", ["CompositeResourceDefinition", "Composition", "Function"])
async def test_an_xr_that_has_just_lost_a_part_stays_out_unless_that_cannot_be_read(cluster, kind):
    add_widget(cluster, "w", by_name("b"))
    cluster.objects = [each for each in cluster.objects if each["kind"] != kind]
    assert not (await cluster.plan(sizes("a", 2))).unknown
    cluster.forbidden.add(kind)
    assert f"you may not read {kind}" in unknown(await cluster.plan(sizes("a", 2)))


async def test_a_kind_that_goes_while_it_is_looked_through_stays_out(cluster, monkeypatch):
    add_widget(cluster, "w", by_name("b"))
    resource = cluster.resource

    async def until_listed(gvk):
        if gvk.kind == "Widget" and "Widget" in listed(cluster):
            raise KindNotServed("gone")
        return await resource(gvk)

    monkeypatch.setattr(cluster, "resource", until_listed)
    plan = await cluster.plan(sizes("a", 2))
    assert (actions(plan), plan.unknown) == ([("create", "ConfigMap default/a")], [])


async def test_a_kind_whose_list_fails_is_named(cluster, monkeypatch):
    list_ = cluster.list

    async def failing(gvk, *others):
        if gvk.kind == "Widget":
            raise ApiError("its conversion webhook is down")
        return await list_(gvk, *others)

    monkeypatch.setattr(cluster, "list", failing)
    assert f"{WIDGET}: its conversion webhook is down" in unknown(await cluster.plan(sizes("a", 2)))
