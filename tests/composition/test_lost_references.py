"""An XR whose references a write has wiped finds its objects again by their owner."""

import pytest

from sailplane.api.objects import GVK, Ref
from sailplane.composition.composites.lost_references import recover_lost_refs
from sailplane.composition.composites.naming import FINALIZER
from tests.composition import widgets
from tests.managed.cases import crd
from tests.support.reader import Snapshot

RECONCILED = {"conditions": [{"type": "Synced", "status": "True"}]}
PARTS = crd(GVK(widgets.GROUP, "v1", "Part")) | {
    "status": {"conditions": [{"type": "Established", "status": "True"}]}
}
HELD = widgets.composed("old", "held")


@pytest.mark.parametrize(
    ("xr", "expected"),
    [
        (widgets.widget(status=RECONCILED), {Ref.of(HELD)}),
        (widgets.widget(), set()),
        (widgets.widget(status=RECONCILED, finalizers=[FINALIZER]), set()),
    ],
    ids=["replaced", "new", "composes nothing"],
)
async def test_only_a_replaced_xr_looks_for_its_objects(xr, expected):
    cluster = Snapshot([PARTS, HELD, widgets.composed("theirs", "other", widgets.STRANGER)])
    assert await recover_lost_refs(xr, cluster) == expected
