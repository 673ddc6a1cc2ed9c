"""What `delete` finds in a namespace while CRDs come and go."""

import pytest

from sailplane.api.errors import KindNotServed
from sailplane.workflows.objects.cascade import objects_in

CRD = {
    "metadata": {"name": "widgets.example.org"},
    "spec": {
        "group": "example.org",
        "names": {"kind": "Widget"},
        "versions": [{"name": "v1", "storage": True}],
    },
}


class Unserved:
    def __init__(self, crd):
        self.crd = crd

    async def select(self, gvk, namespace):
        raise KindNotServed(f"the cluster does not serve {gvk}", code=404)

    async def get(self, gvk, name):
        return self.crd


async def test_a_kind_whose_crd_has_just_been_deleted_has_no_objects():
    assert await objects_in("team", CRD, Unserved(None)) == []


async def test_a_kind_that_cannot_be_listed_while_its_crd_exists_is_an_error():
    with pytest.raises(KindNotServed):
        await objects_in("team", CRD, Unserved(CRD))
