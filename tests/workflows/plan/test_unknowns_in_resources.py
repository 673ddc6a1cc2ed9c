"""Values that are known only after an apply, where they reach a managed resource or a nested XR."""

from dataclasses import replace

import pytest

from sailplane.api.backups import STAMP
from sailplane.formats.patches import merged
from sailplane.formats.unknown import SHOWN, holds_unknown
from sailplane.managed.annotations import EXTERNAL_NAME
from tests.composition.widgets import GROUP, composition, definition, version
from tests.workflows.plan.cluster import API, actions, fields, manifest, unknown
from tests.workflows.plan.later import (
    OPEN,
    WIDGET,
    XRD,
    of_server,
    patching,
    pipeline,
    planned,
    prepare,
    resource,
    server,
    templating,
    with_server,
)


@pytest.fixture
def cluster(cluster):
    return prepare(cluster)


def passing(field, to, kind="Server", **more):
    """A step that copies a new Disk's field to another resource."""
    up = {
        "type": "ToCompositeFieldPath",
        "fromFieldPath": f"status.atProvider.{field}",
        "toFieldPath": "status.value",
    }
    down = {"fromFieldPath": "status.value", "toFieldPath": to, "policy": {"fromFieldPath": "Required"}}
    return patching(resource("disk", "Disk", up), resource("server", kind, down, **more))


def the_server(plan):
    (found,) = [each for each in plan.changes if each.kind == "Server"]
    return found


@pytest.mark.parametrize("refresh", [True, False])
async def test_an_unknown_value_in_an_immutable_field_may_replace_the_resource(cluster, refresh):
    with_server(cluster, zone="a")
    step = passing("zone", "spec.forProvider.zone", spec={"forProvider": {"size": 1}})
    change = the_server(await cluster.plan(XRD, pipeline(step), WIDGET, refresh=refresh))
    assert (change.action, change.replacement, fields(change.fields)) == (
        "blocked",
        True,
        {"zone": ("a", SHOWN)},
    )
    assert not change.approvals and change.notes[0].startswith("It may have to be replaced")


@pytest.mark.parametrize(
    ("policies", "action", "in_cloud"), [(["Observe"], "create", False), (["*"], "adopt", True)]
)
async def test_a_resource_is_taken_up_by_an_unknown_name(cluster, policies, action, in_cloud):
    step = passing("id", f"metadata.annotations[{EXTERNAL_NAME}]", spec={"managementPolicies": policies})
    plan = await planned(cluster, step)
    assert not plan.unknown and (the_server(plan).action, the_server(plan).in_cloud) == (action, in_cloud)


async def test_an_existing_resource_whose_name_becomes_unknown_is_named(cluster):
    with_server(cluster)
    plan = await planned(cluster, passing("id", f"metadata.annotations[{EXTERNAL_NAME}]"))
    assert "may name another resource" in unknown(plan)


@pytest.mark.parametrize(
    ("error", "action"),
    [("spec.forProvider.size must be a number", "create"), ("zone is required", "blocked")],
)
async def test_a_provider_that_refuses_only_a_marker_blocks_nothing(cluster, monkeypatch, error, action):
    async def check(desired):
        if holds_unknown(desired.parameters):
            cluster.cloud.errors["check"] = error
            cluster.cloud._fail("check")

    monkeypatch.setattr(cluster.cloud, "check", check)
    assert the_server(await planned(cluster, passing("port", "spec.forProvider.size"))).action == action


async def test_a_read_that_fails_for_want_of_what_a_resource_refers_to(cluster, monkeypatch):
    async def observe(desired):
        if "diskId" in desired.parameters:
            cluster.cloud._fail("early")

    cluster.cloud.errors["early"] = "no such disk"
    monkeypatch.setattr(cluster.cloud, "observe", observe)
    cluster.cloud.kinds[1] = replace(cluster.cloud.kinds[1], named_by_user=True)
    plan = await cluster.plan(manifest("Disk", "d"), manifest("Server", "s", diskIdRef={"name": "d"}))
    assert not plan.unknown and ("create", "Server s") in actions(plan)
    assert "no such disk" in the_server(plan).notes[0]


@pytest.mark.parametrize(
    ("field", "schema", "expression"),
    [
        ("port", {"type": "integer", "minimum": 1}, "add $value 1"),
        ("encrypted", {"type": "boolean"}, "not $value"),
        ("paths", {"type": "array", "items": {"type": "string"}, "minItems": 1}, 'join "," $value'),
        ("arn", {"type": "string", "pattern": "^arn:"}, 'index (splitList ":" $value) 4'),
    ],
)
async def test_an_unknown_value_passes_through_a_nested_xr(cluster, field, schema, expression):
    spec = OPEN | {"properties": {"value": schema}, "required": ["value"]}
    versions = [version(schema={"type": "object", "properties": {"spec": spec}})]
    xrd = definition(names={"kind": "Inner", "plural": "inners"}, versions=versions)
    xrd["metadata"] = {"name": f"inners.{GROUP}"}
    text = "{{ $value := $xr.spec.value }}\n" + server(f"value: {{{{ {expression} | toJson }}}}")
    steps = pipeline(templating(text))["spec"]["pipeline"]
    inner = composition("inner", compositeTypeRef={"apiVersion": API, "kind": "Inner"}, pipeline=steps)
    plan = await cluster.plan(XRD, xrd, inner, pipeline(passing(field, "spec.value", "Inner")), WIDGET)
    assert of_server(plan) == {"size": 1, "value": SHOWN}


async def test_a_new_usage_does_not_keep_its_xr_from_becoming_ready(cluster):
    of = {"apiVersion": API, "kind": "Disk", "resourceSelector": {"matchControllerRef": True}}
    usage = {
        "apiVersion": "apiextensions.crossplane.io/v1beta1",
        "kind": "Usage",
        "spec": {"of": of, "reason": "a"},
    }
    plan = await planned(cluster, patching(resource("disk", "Disk"), {"name": "usage", "base": usage}))
    assert not plan.unknown and not any(each.notes for each in plan.changes)


async def test_an_xrs_uid_is_not_copied_to_its_resources_with_its_annotations(cluster):
    with_server(cluster)
    copying = resource(
        "server", "Server", {"fromFieldPath": "metadata.annotations"}, spec={"forProvider": {"size": 1}}
    )
    stamped = merged(WIDGET, {"metadata": {"annotations": {STAMP: "w-uid", "team": "a"}}})
    plan = await cluster.plan(pipeline(patching(copying)), stamped)
    assert of_server(plan) == {"metadata.annotations.team": "a"}
