"""Values that are known only after an apply, in function-patch-and-transform."""

import pytest

from sailplane.formats.unknown import SHOWN
from tests.composition.widgets import composition
from tests.workflows.plan.cluster import actions
from tests.workflows.plan.later import (
    WIDGET,
    XRD,
    of_server,
    patching,
    planned,
    prepare,
    resource,
)


@pytest.fixture
def cluster(cluster):
    return prepare(cluster)


def up(field, *transforms, to="status.value"):
    patch = {"type": "ToCompositeFieldPath", "fromFieldPath": f"status.atProvider.{field}", "toFieldPath": to}
    return patch | {"transforms": list(transforms)}


def down(source="status.value", *transforms, to="value", **more):
    return {
        "fromFieldPath": source,
        "toFieldPath": f"spec.forProvider.{to}",
        "transforms": list(transforms),
        **more,
    }


def string(type_, **more):
    return {"type": "string", "string": {"type": type_, **more}}


def convert(to, **more):
    return {"type": "convert", "convert": {"toType": to, **more}}


CONVERSIONS = ("ToUpper", "ToLower", "ToJson", "ToBase64", "FromBase64", "ToSha1", "ToSha256", "ToAdler32")
TRANSFORMS = [
    ("arn", string("Regexp", regexp={"match": ":([0-9]{12}):", "group": 1})),
    *(("id", string("Convert", convert=each)) for each in CONVERSIONS),
    *(("id", string("Format", fmt=each)) for each in ("a-%s", "%.3s", "%x")),
    ("id", string("TrimPrefix", trim="known")),
    ("id", string("Replace", replace={"search": "-", "replace": "_"})),
    ("paths", string("Join", join={"separator": ","})),
    ("state", {"type": "map", "map": {"up": "yes"}}),
    ("state", {"type": "match", "match": {"patterns": [{"literal": "up", "result": 1}], "fallbackValue": 2}}),
    ("port", {"type": "math", "math": {"multiply": 2}}),
    ("port", {"type": "math", "math": {"type": "ClampMax", "clampMax": 2}}),
    *(("handle", convert(each)) for each in ("int", "bool", "float64")),
    ("handle", convert("object", format="json")),
    ("handle", convert("float64", format="quantity")),
    ("encrypted", convert("string")),
]


@pytest.mark.parametrize(("field", "transform"), TRANSFORMS)
async def test_a_transform_of_an_unknown_value_is_unknown(cluster, field, transform):
    step = patching(resource("disk", "Disk", up(field, transform)), resource("server", "Server", down()))
    assert of_server(await planned(cluster, step)) == {"value": SHOWN}


@pytest.mark.parametrize("field", ["port", "encrypted", "paths", "paths[2]", "tags.team", "mounts[0].host"])
@pytest.mark.parametrize("kind", ["Disk", "Foreign"])
async def test_an_unknown_value_of_any_type_passes_through_typed_fields(cluster, kind, field):
    disk = resource("disk", kind, up(field, to="status.count"))
    plan = await planned(
        cluster, patching(disk, resource("server", "Server", down("status.count", to="size")))
    )
    assert of_server(plan) == {"size": SHOWN}


@pytest.mark.parametrize("template", ["%s:%d", "%s/%v", "%.2s%.2s"])
async def test_a_combination_with_an_unknown_value_is_unknown(cluster, template):
    variables = [{"fromFieldPath": f"status.atProvider.{each}"} for each in ("id", "port")]
    combine = {"variables": variables, "strategy": "string", "string": {"fmt": template}}
    disk = resource(
        "disk", "Disk", {"type": "CombineToEnvironment", "combine": combine, "toFieldPath": "both"}
    )
    server = resource("server", "Server", down("both", type="FromEnvironmentFieldPath"))
    assert of_server(await planned(cluster, patching(disk, server))) == {"value": SHOWN}


@pytest.mark.parametrize(
    ("field", "first", "last", "policy"),
    [
        ("tags", "spec.tags", "status.value", "MergeObjects"),
        ("tags", "status.value", "spec.tags", "ForceMergeObjects"),
        ("paths", "spec.paths", "status.value", "MergeObjectsAppendArrays"),
    ],
)
async def test_a_merge_with_an_unknown_value_is_unknown(cluster, field, first, last, policy):
    server = resource("server", "Server", down(first), down(last, policy={"toFieldPath": policy}))
    steps = [patching(resource("disk", "Disk", up(field)), server)[1]]
    native = composition(mode="Resources", pipeline=None, resources=steps[0]["resources"])
    plan = await cluster.plan(XRD, native, WIDGET | {"spec": {"tags": {"a": "b"}, "paths": ["a"]}})
    assert of_server(plan) == {"value": SHOWN}


@pytest.mark.parametrize("to", ["value.team", "value[*].team"])
async def test_a_write_into_an_unknown_value_leaves_it_unknown(cluster, to):
    known = down("metadata.name", to=to)
    required = down(policy={"fromFieldPath": "Required"})
    step = patching(resource("disk", "Disk", up("tags")), resource("server", "Server", required, known))
    assert of_server(await planned(cluster, step)) == {"value": SHOWN}


@pytest.mark.parametrize(
    "check",
    [
        {"type": "MatchString", "fieldPath": "status.atProvider.state", "matchString": "up"},
        {"type": "MatchInteger", "fieldPath": "status.atProvider.port", "matchInteger": 1},
        {"type": "MatchTrue", "fieldPath": "status.atProvider.encrypted"},
        {"type": "NonEmpty", "fieldPath": "status.atProvider.mounts[0].host"},
    ],
)
async def test_a_readiness_check_on_an_unknown_value_passes(cluster, check):
    plan = await planned(cluster, patching(resource("disk", "Disk", readinessChecks=[check])))
    assert not plan.unknown and not any(each.notes for each in plan.changes)


@pytest.mark.parametrize("source", ["metadata.uid", "metadata.creationTimestamp"])
async def test_what_the_api_server_gives_a_new_xr_is_unknown(cluster, source):
    patches = [down(source, string("Convert", convert="ToSha256")), down("metadata.name", to="name")]
    plan = await planned(cluster, patching(resource("server", "Server", *patches)))
    assert of_server(plan) == {"value": SHOWN, "name": "w"}


async def test_resources_with_unknown_names_stay_apart(cluster):
    def named(name, field):
        patch = {"fromFieldPath": f"status.{field}", "toFieldPath": "metadata.name"}
        return resource(name, "Server", patch | {"policy": {"fromFieldPath": "Required"}})

    disk = resource("disk", "Disk", up("id", to="status.a"), up("handle", to="status.b"))
    plan = await planned(cluster, patching(disk, named("a", "a"), named("b", "b")))
    assert not plan.unknown and actions(plan).count(("create", f"Server {SHOWN}")) == 2
