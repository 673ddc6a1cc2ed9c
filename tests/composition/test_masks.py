"""The mask in a status never takes the place of a credential elsewhere."""

from base64 import b64encode

import pytest

from sailplane.api.redaction import WITHHELD, refuse_masks_in_details
from sailplane.composition.composites.masks import refuse_masks_in_resource
from sailplane.errors import SailplaneError
from tests.support import objects as k
from tests.workflows.plan.cluster import Cluster, actions, manifest, unknown
from tests.workflows.plan.test_composites import DISK, composing, with_widget

URL = f"https://example.org/a?sig={WITHHELD}"


@pytest.mark.parametrize(
    ("obj", "place"),
    [
        (k.make("v1", "Secret", "a", data={"url": b64encode(URL.encode()).decode()}), "data"),
        (k.make("v1", "Secret", "a", stringData={"url": URL}), "stringData.url"),
        (manifest("Foreign", "a", urls=[URL]), r"spec.forProvider.urls\[0\]"),
    ],
)
def test_a_resource_with_the_mask_is_refused(obj, place):
    with pytest.raises(SailplaneError, match=f"its {place} has the mask"):
        refuse_masks_in_resource(obj)


def test_a_connection_detail_with_the_mask_is_refused():
    with pytest.raises(SailplaneError, match="detail url has the mask"):
        refuse_masks_in_details({"host": b"db", "url": URL.encode()})


@pytest.mark.parametrize("policies", [["*"], ["Observe"]])
async def test_an_xr_applies_the_mask_only_to_a_resource_that_observes(monkeypatch, policies):
    with_widget(cluster := Cluster(monkeypatch))
    spec = {"forProvider": {"url": URL}, "managementPolicies": policies}
    plan = await cluster.plan(composing(DISK | {"base": DISK["base"] | {"spec": spec}}))
    is_applied = ("update", "Disk w-disk") in actions(plan)
    assert (is_applied, "has the mask" in unknown(plan)) == (policies == ["Observe"], policies == ["*"])
