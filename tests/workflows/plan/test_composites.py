"""What a plan says about claims, XRs and what they compose."""

import pytest

from sailplane.api.objects import controller_reference
from sailplane.api.safety.data import HOLDS_DATA
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.formats.patches import merged
from sailplane.formats.unknown import SHOWN
from tests.composition.widgets import composition, definition, stored, version
from tests.support import objects as k
from tests.support.definitions import CLAIM_CRD, XR_CRD, XRD
from tests.support.registry import installing
from tests.workflows.plan.cluster import API, READY, actions, fields, manifest, unknown

SIZE = [{"fromFieldPath": "spec.size", "toFieldPath": "spec.forProvider.size"}]
DISK = {
    "name": "disk",
    "base": {"apiVersion": API, "kind": "Disk", "spec": {"forProvider": {}}},
    "patches": SIZE,
}


def composing(*resources):
    given = {"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources", "resources": list(resources)}
    return composition(pipeline=[{"step": "only", "functionRef": {"name": "f"}, "input": given}])


def widget(size=1, **more):
    return k.make(API, "Widget", "w", spec={"size": size}, **more)


def request(size=1, **more):
    return k.make(API, "Request", "r", "default", spec={"size": size}, **more)


def with_widget(cluster, spec=None, **metadata):
    """A ready XR that has composed one Disk."""
    refs = [{"apiVersion": API, "kind": "Disk", "name": "w-disk"}]
    spec = {"resourceRefs": refs, "compositionRef": {"name": "plain"}, **(spec or {})}
    xr = stored(merged(widget(), {"spec": spec, "status": {"conditions": READY}}), "w-uid", **metadata)
    cluster.add(XRD, XR_CRD, CLAIM_CRD, composing(DISK), xr)
    cluster.reconciled(
        manifest("Disk", "w-disk", size=1),
        annotations={RESOURCE_NAME: "disk"},
        ownerReferences=[controller_reference(xr)],
    )


def of_kind(plan, kind):
    (found,) = [each for each in plan.changes if each.kind == kind]
    return found


async def test_a_claim_is_followed_to_the_cloud_with_an_xrd_that_only_the_files_have(cluster):
    xrd = definition(claimNames={"kind": "Request", "plural": "requests"})
    plan = await cluster.plan(xrd, composing(DISK), request(3))
    assert not plan.unknown
    assert {("create", "Request default/r"), ("create", "Widget r-*"), ("create", "Disk r-*")} < set(
        actions(plan)
    )
    disk = of_kind(plan, "Disk")
    assert (disk.parent, fields(disk.fields)) == ("Widget r-*, as disk", {"size": (None, 3)})


async def test_a_value_that_passes_through_the_status_reaches_the_next_resource(cluster):
    up = {"type": "ToCompositeFieldPath", "fromFieldPath": "status.atProvider.id", "toFieldPath": "status.id"}
    down = {"fromFieldPath": "status.id", "toFieldPath": "spec.forProvider.diskId"}
    server = {"name": "server", "base": DISK["base"] | {"kind": "Server"}, "patches": [down]}
    plan = await cluster.plan(definition(), composing(DISK | {"patches": [up]}, server), widget())
    assert fields(of_kind(plan, "Server").fields) == {"diskId": (None, SHOWN)}


async def test_an_edit_of_an_xr_reaches_its_resources(cluster):
    with_widget(cluster)
    plan = await cluster.plan(widget(2))
    assert actions(plan) == [("update", "Widget w"), ("update", "Disk w-disk")]
    assert fields(plan.changes[1].fields) == {"size": (1, 2)}


async def test_an_edit_of_a_composed_resource_is_overruled_by_its_xr(cluster):
    with_widget(cluster)
    plan = await cluster.plan(manifest("Disk", "w-disk", size=9))
    assert actions(plan) == [("none", "Disk w-disk")]


@pytest.mark.parametrize("with_its_xr", [False, True])
async def test_what_the_files_add_to_a_composed_resource_outlasts_the_apply_of_its_xr(cluster, with_its_xr):
    with_widget(cluster)
    disk = manifest("Disk", "w-disk", annotations={"example.org/note": "mine"}, zone="b")
    blocked = of_kind(await cluster.plan(disk, *([widget(2)] if with_its_xr else [])), "Disk")
    assert blocked.action == "blocked"
    assert fields(blocked.fields) == {
        "zone": (None, "b"),
        "metadata.annotations[example.org/note]": (None, "mine"),
    } | ({"size": (1, 2)} if with_its_xr else {})


async def test_an_approval_in_the_files_replaces_a_composed_resource(cluster):
    with_widget(cluster)
    moved = composing(merged(DISK, {"base": {"spec": {"forProvider": {"zone": "b"}}}}))
    (approval,) = of_kind(await cluster.plan(moved), "Disk").approvals
    approving = k.make(API, "Disk", "w-disk", annotations={approval.annotation: approval.value})
    plan = await cluster.plan(moved, approving)
    assert sorted(each.action for each in plan.changes if each.kind == "Disk") == ["create", "delete"]


async def test_an_edit_of_an_xr_is_overruled_by_its_claim(cluster):
    named = {"apiVersion": API, "kind": "Request", "namespace": "default", "name": "r"}
    with_widget(cluster, {"claimRef": named})
    cluster.add(
        merged(request(), {"spec": {"resourceRef": {"apiVersion": API, "kind": "Widget", "name": "w"}}})
    )
    assert not any(each.in_cloud for each in (await cluster.plan(widget(9))).changes)


@pytest.mark.parametrize(("holds_data", "action"), [("true", "hold"), ("false", "delete")])
async def test_a_resource_that_a_composition_drops_is_held_if_it_holds_data(cluster, holds_data, action):
    with_widget(cluster)
    cluster.cloud.crds[0]["metadata"]["annotations"] = {HOLDS_DATA: holds_data}
    plan = await cluster.plan(composing(DISK | {"name": "server", "base": DISK["base"] | {"kind": "Server"}}))
    assert (of_kind(plan, "Disk").action, of_kind(plan, "Server").action) == (action, "create")


async def test_a_renamed_resource_moves(cluster):
    with_widget(cluster)
    base = DISK["base"] | {"metadata": {"name": "w-disk"}}
    disk = of_kind(await cluster.plan(composing(DISK | {"name": "data", "base": base})), "Disk")
    assert (disk.action, disk.notes) == ("move", ["It moves from the name disk to data."])


@pytest.mark.parametrize("make", [widget, request])
async def test_nothing_beneath_a_paused_object_changes(cluster, make):
    cluster.add(XRD, XR_CRD, CLAIM_CRD, composing(DISK))
    (change,) = (await cluster.plan(make(annotations={"crossplane.io/paused": "true"}))).changes
    assert change.notes == ["It is paused, so nothing beneath it changes."]


async def test_an_xr_without_a_composition_is_unknown(cluster):
    assert "Composition" in unknown(await cluster.plan(definition(), widget()))


async def test_an_xr_whose_xrd_is_missing_is_unknown(cluster):
    cluster.add(XR_CRD, definition(group="other.example.org"))
    assert "No XRD defines Widget" in unknown(await cluster.plan(widget()))


async def test_a_composed_resource_that_the_api_server_would_refuse_is_unknown(cluster):
    wrong = {"name": "disk", "base": merged(DISK["base"], {"spec": {"forProvider": {"size": "large"}}})}
    plan = await cluster.plan(definition(), composing(wrong), widget())
    assert "These cannot be composed" in unknown(plan) and "size" in unknown(plan)


async def test_an_xr_that_would_not_become_ready_says_that_more_may_follow(cluster):
    never = DISK | {"readinessChecks": [{"type": "NonEmpty", "fieldPath": "status.never"}]}
    plan = await cluster.plan(definition(), composing(never), widget())
    assert "only once those are ready is not shown" in of_kind(plan, "Widget").notes[0]


async def test_an_xrs_connection_secret_is_not_listed(cluster):
    detail = DISK | {"connectionDetails": [{"name": "a", "type": "FromValue", "value": "b"}]}
    xr = merged(widget(), {"spec": {"writeConnectionSecretToRef": {"namespace": "default", "name": "c"}}})
    plan = await cluster.plan(definition(), composing(detail), xr)
    assert not plan.unknown and "Secret" not in [each.kind for each in plan.changes]


async def test_a_new_function_version_plans_the_xrs_that_run_it(cluster):
    with_widget(cluster)
    cluster.cloud.resources["w-disk"]["size"] = 5
    plan = await cluster.plan(
        installing("Function", "f", "crossplane-contrib/function-patch-and-transform:v2")
    )
    assert fields(of_kind(plan, "Disk").drift) == {"size": (5, 1)}


async def test_an_xr_that_does_not_run_a_changed_function_stays_out_of_the_plan(cluster):
    with_widget(cluster)
    cluster.cloud.resources["w-disk"]["size"] = 5
    plan = await cluster.plan(installing("Function", "other", "crossplane-contrib/function-auto-ready:v2"))
    assert actions(plan) == [("create", "Function other")] and not plan.unknown


async def test_xrs_that_cannot_be_listed_leave_the_plan_incomplete(cluster):
    with_widget(cluster)
    cluster.forbidden.add("Widget")
    assert unknown(await cluster.plan(composing())).startswith("The composite resources that use Composition")


@pytest.mark.parametrize(("kept", "action"), [("size", "update"), ("note", "blocked")])
async def test_an_edit_of_an_xrd_is_blocked_if_it_would_prune_a_value(cluster, kept, action):
    with_widget(cluster)
    spec = {"type": "object", "properties": {kept: {"type": "integer"}}}
    schema = {"type": "object", "properties": {"spec": spec}}
    plan = await cluster.plan(definition(versions=[version(schema=schema)]))
    assert plan.changes[0].action == action


async def test_a_pipeline_that_never_converges_is_unknown(cluster, monkeypatch):
    monkeypatch.setattr("sailplane.workflows.plan.planner.MAX_ROUNDS", 5)
    grow = {"type": "string", "string": {"type": "Format", "fmt": "%sx"}}
    down = {"fromFieldPath": "status.id", "toFieldPath": "spec.forProvider.zone", "transforms": [grow]}
    up = {
        "type": "ToCompositeFieldPath",
        "fromFieldPath": "spec.forProvider.zone",
        "toFieldPath": "status.id",
    }
    base = merged(DISK["base"], {"spec": {"forProvider": {"zone": "a"}}})
    plan = await cluster.plan(
        definition(), composing({"name": "d", "base": base, "patches": [down, up]}), widget()
    )
    assert "It wants something else each time" in unknown(plan)


@pytest.mark.parametrize("composes_namespace", [False, True])
async def test_a_composed_object_waits_for_a_namespace_that_nothing_creates(cluster, composes_namespace):
    cluster.add(XRD, XR_CRD, CLAIM_CRD)
    parts = [{"name": "map", "base": k.make("v1", "ConfigMap", "a", "prod")}]
    if composes_namespace:
        parts.append({"name": "space", "base": k.make("v1", "Namespace", "prod")})
    notes = of_kind(await cluster.plan(composing(*parts), widget()), "ConfigMap").notes
    assert any("the namespace prod does not exist" in each for each in notes) is not composes_namespace


async def test_a_composed_object_of_kubernetes_own_kinds_is_checked_too(cluster, monkeypatch):
    data = {"type": "object", "additionalProperties": {"type": "string"}}
    own = [{"group": "", "version": "v1", "kind": "ConfigMap"}]
    schema = {"type": "object", "properties": {"data": data}, "x-kubernetes-group-version-kind": own}

    async def openapi(gvk):
        return {"components": {"schemas": {"ConfigMap": schema}}}

    monkeypatch.setattr(cluster, "openapi", openapi)
    cluster.add(XRD, XR_CRD, CLAIM_CRD)
    base = k.make("v1", "ConfigMap", "a", "default") | {"data": {"port": 80}}
    plan = await cluster.plan(composing({"name": "map", "base": base}), widget())
    assert "data.port is a number and must be a string" in unknown(plan)
