"""What a lister finds while CRDs come and go."""

import pytest

from sailplane.api.errors import KindNotServed
from sailplane.kube.client import Listing
from sailplane.workflows.objects.listing import ObjectLister

CRD = {
    "metadata": {"name": "widgets.example.org"},
    "spec": {
        "group": "example.org",
        "names": {"kind": "Widget", "categories": ["managed"]},
        "versions": [{"name": "v1", "storage": True}],
    },
    "status": {"conditions": [{"type": "Established", "status": "True"}]},
}


class Unserved:
    """A client whose first list of CRDs has `CRD`, and whose later ones have `remaining`."""

    def __init__(self, *remaining, first=CRD):
        self.answers = [[first], list(remaining)]

    async def list(self, gvk, namespace=None, **_):
        if gvk.kind == "CustomResourceDefinition":
            return Listing(self.answers.pop(0), "")
        raise KindNotServed(f"the cluster does not serve {gvk}", code=404)


async def test_a_kind_whose_crd_has_just_been_deleted_has_no_objects():
    assert await ObjectLister(Unserved()).of_category("managed") == []


async def test_a_kind_whose_crd_is_not_established_has_no_objects():
    assert await ObjectLister(Unserved(CRD, first=CRD | {"status": {}})).of_category("managed") == []


async def test_a_kind_that_cannot_be_listed_while_its_crd_exists_is_an_error():
    with pytest.raises(KindNotServed):
        await ObjectLister(Unserved(CRD)).of_category("managed")
