from dataclasses import replace

import pytest

from sailplane.api.conditions import (
    AVAILABLE,
    NOT_THERE_YET,
    RECONCILE_SUCCESS,
    creating,
    reconcile_error,
    with_conditions,
)
from sailplane.api.objects import GVK, controller_reference
from sailplane.composition.rollouts.health import RESOURCES, health_of
from sailplane.formats.patches import patched
from tests.composition.widgets import GROUP, NOW, part, refs, stored, widget
from tests.support.reader import Snapshot

ALL = {"Ready", "Synced", RESOURCES}


class Cluster(Snapshot):
    categories = ("managed",)

    async def resource(self, gvk):
        return replace(await super().resource(gvk), categories=self.categories)


def reporting(obj, *conditions):
    return obj | {"status": with_conditions(obj, conditions, NOW)}


def beneath(parent, name, *conditions, **spec):
    own = stored(part(name=name, ownerReferences=[controller_reference(parent)]), name)
    return reporting(own | {"spec": spec}, *conditions)


XR = reporting(widget(refs("a")).obj, AVAILABLE, RECONCILE_SUCCESS)
REFUSED = beneath(XR, "a", reconcile_error("the cloud says no"))


async def health(xr, *objects, **cluster):
    reader = Cluster(objects, **cluster)
    return await health_of(xr, reader, reader.get)


async def test_a_failure_beneath_a_nested_xr_counts_although_all_above_are_ready():
    nested = beneath(XR, "a", RECONCILE_SUCCESS, **refs("a", "b"))
    found = await health(XR, nested, beneath(nested, "b", reconcile_error("no")))
    assert (found.passed, found.problem(ALL).message) == ({"Ready", "Synced"}, "Part b is not Synced: no")
    assert (found.problem(ALL).is_failure, found.problem(found.passed)) == (True, None)


@pytest.mark.parametrize(
    "objects",
    [
        [],
        [beneath(XR, "a")],
        [beneath(XR, "a", reconcile_error(f"Part b {NOT_THERE_YET}"))],
        [patched(REFUSED, {"metadata": {"generation": 2}})],
        [patched(beneath(XR, "a", RECONCILE_SUCCESS), {"metadata": {"generation": 2}})],
    ],
)
async def test_a_resource_without_a_verdict_is_waited_for(objects):
    assert (await health(XR, *objects)).problem(ALL).is_failure is False


@pytest.mark.parametrize(
    "metadata",
    [
        {"annotations": {"crossplane.io/paused": "true"}},
        {"deletionTimestamp": "now"},
        {"ownerReferences": None},
    ],
)
async def test_a_resource_that_the_revision_has_no_say_in_does_not_count(metadata):
    assert (await health(XR, patched(REFUSED, {"metadata": metadata}))).problem(ALL) is None


async def test_a_kind_without_synced_is_left_to_the_xrs_ready(monkeypatch):
    monkeypatch.setattr(Cluster, "categories", ())
    assert (await health(XR, beneath(XR, "a"))).problem(ALL) is None


async def test_a_resource_that_cannot_be_read_is_a_failure():
    assert (await health(XR, forbidden=[GVK(GROUP, "v1", "Part")])).problem(ALL).is_failure


async def test_an_xr_that_is_being_created_only_has_to_stay_synced():
    assert (await health(reporting(XR, creating()), beneath(XR, "a", RECONCILE_SUCCESS))).passed == {"Synced"}
