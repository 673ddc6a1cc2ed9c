import pytest

from sailplane.api.conditions import find_condition
from sailplane.api.objects import name_of
from tests.support import objects as k

NAME = "crossplane.io/composition-resource-name"


def managed(api_version, kind, name="", **annotations):
    return k.make(api_version, kind, name, annotations=annotations, spec={"forProvider": {"region": "r"}})


def returning(**resources):
    desired = {"resources": {name: {"resource": obj} for name, obj in resources.items()}}
    return "dummy", {
        "apiVersion": "dummy.fn.crossplane.io/v1beta1",
        "kind": "Response",
        "response": {"desired": desired},
    }


@pytest.mark.parametrize(
    ("api_version", "kind", "is_held"),
    [
        ("ec2.aws.upbound.io/v1beta1", "EBSVolume", True),
        ("ec2.aws.upbound.io/v1beta1", "VPC", False),
        ("nothing.aws.upbound.io/v1beta1", "Thing", True),
        ("sql.example.org/v1", "Database", True),
    ],
)
def test_render_shows_what_is_held(render, api_version, kind, is_held):
    (xr,) = render(returning(), observed=[managed(api_version, kind, "x", **{NAME: "old"})])
    assert bool(find_condition(xr, "Held")) is bool(xr["spec"]["crossplane"]["resourceRefs"]) is is_held


@pytest.mark.parametrize(("notes", "is_moved"), [({"sailplane.dev/moved-from": "old"}, True), ({}, False)])
def test_render_moves_or_asks(render, notes, is_moved):
    kind = ("ec2.aws.upbound.io/v1beta1", "EBSVolume")
    xr, new = render(returning(new=managed(*kind, **notes)), observed=[managed(*kind, "x", **{NAME: "old"})])
    assert (name_of(new) == "x") is is_moved
    assert ("not created yet" in k.message(xr, "Synced")) is not is_moved
