"""Which objects hold data."""

import pytest

from sailplane.api.objects import GVK
from sailplane.api.safety.data import HOLDS_DATA, holds_data
from tests.managed.cases import crd
from tests.support.objects import make
from tests.support.reader import Snapshot

CLUSTER = Snapshot(
    [
        crd(GVK("pulled.org", "v1", "Unknown")),
        crd(GVK("pulled.org", "v1", "Marked"), annotations={HOLDS_DATA: "false"}),
        crd(GVK("nop.crossplane.io", "v1", "NopResource")),
        crd(GVK("operator.org", "v1", "Plain"), categories=()),
        crd(GVK("operator.org", "v1", "Postgres"), categories=(), annotations={HOLDS_DATA: "true"}),
    ]
)


@pytest.mark.parametrize(
    ("api_version", "kind", "expected"),
    [
        ("pulled.org/v1", "Unknown", True),
        ("pulled.org/v1", "Marked", False),
        ("nop.crossplane.io/v1", "NopResource", False),
        ("operator.org/v1", "Plain", False),
        ("operator.org/v1", "Postgres", True),
        ("v1", "PersistentVolumeClaim", True),
        ("v1", "Namespace", True),
        ("v1", "ConfigMap", False),
    ],
)
async def test_a_kind_is_judged_alike_by_itself_and_as_an_objects_manifest(api_version, kind, expected):
    obj = make(api_version, kind, "a")
    assert await holds_data(obj, CLUSTER) == await holds_data(wrapping(obj), CLUSTER) == expected


async def test_a_definition_in_another_cluster_may_take_anything_along():
    assert await holds_data(wrapping(crd()), CLUSTER)


def wrapping(manifest):
    return make(
        "kubernetes.crossplane.io/v1alpha2", "Object", "a", spec={"forProvider": {"manifest": manifest}}
    )
