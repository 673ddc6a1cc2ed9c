"""A claim or an XR whose cached copy is outdated writes nothing on that evidence."""

from contextlib import suppress
from unittest.mock import AsyncMock

import pytest

from sailplane.api.errors import Conflict
from sailplane.api.objects import GVK, Identity, Key, Ref, name_of
from sailplane.api.writes import Apply, Patch
from sailplane.api.xrd.crds import composite_crd
from sailplane.composition.claims.controller import ClaimReconciler
from sailplane.composition.composites.controller import CompositeReconciler
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.composition.settings import CompositionSettings
from sailplane.formats.patches import patched
from sailplane.pipeline.contract import Item, Response, State
from tests.composition.bench import KINDS, thing
from tests.composition.widgets import composition, definition, part, stored, widget
from tests.support.reader import Snapshot

XRD = stored(definition(claimNames={"kind": "Request", "plural": "requests"}))
CLAIM = stored(part("Request", name="mine", namespace="team"), "claim-uid") | {"spec": {"size": 1}}
XR = widget({"size": 1}, resourceVersion="1").obj


async def functions(name, reader):
    async def function(request):
        subnet = thing("Subnet", size=request.observed.composite.resource["spec"]["size"])
        return Response(State(Item(), {"subnet": Item(subnet, ready=True)}))

    return function


class Cluster(Snapshot):
    """A cache, and the objects that the API server has in a newer state."""

    def __init__(self, subject):
        kinds = [each for each in KINDS if name_of(each) != name_of(XRD)]
        super().__init__([XRD, composite_crd(XRD).obj, *kinds, composition(), subject])
        self.subject, self.newer, self.applied, self.live_reads = subject, {}, [], 0
        stores = AsyncMock(
            serves_composites=False, **{"publish.return_value": False, "read.return_value": {}}
        )
        start = name_of(XRD), GVK.of(subject), CompositionSettings()
        is_claim = subject is CLAIM
        self._reconciler = (
            ClaimReconciler(*start, stores) if is_claim else CompositeReconciler(*start, functions, stores)
        )

    async def reconcile(self):
        self.applied, self.live_reads = [], 0
        with suppress(Conflict):
            await self._reconciler(Key.of(self.subject), self)

    def cached(self, obj):
        return next((each for each in self.objects if Ref.of(each) == Ref.of(obj)), None)

    def put(self, obj):
        self.objects = [each for each in self.objects if Ref.of(each) != Ref.of(obj)] + [obj]
        return obj

    def the(self, kind):
        (found,) = (each for each in self.objects if each["kind"] == kind)
        return found

    def change_unseen(self, obj, changes):
        self.newer[Identity.of(Ref.of(obj))] = patched(obj, changes)

    async def get_live(self, gvk, name, namespace=""):
        self.live_reads += 1
        cached = await self.get(gvk, name, namespace)
        return cached and self.newer.get(Identity.of(Ref.of(cached)), cached)

    def _result(self, write):
        current = self.cached(write.obj) or {"metadata": {"uid": "new"}}
        if isinstance(write, Apply):
            return patched(current, write.obj)
        return (
            patched(current, write.changes)
            if isinstance(write, Patch)
            else current | {"status": write.status}
        )

    def would_send(self, write):
        return self._result(write) != self.cached(write.obj)

    async def perform(self, write):
        if isinstance(write, Apply) and self.would_send(write):
            self.applied.append(write.obj)
        return self.put(self._result(write))

    def record(self, event):
        pass


async def settled(subject):
    cluster = Cluster(subject)
    for _ in range(3):
        await cluster.reconcile()
    assert (cluster.applied, cluster.live_reads) == ([], 0)
    return cluster


@pytest.mark.parametrize(
    "unseen",
    [
        {},
        {"spec": {"size": 2}},
        {"metadata": {"labels": {"tier": "gold"}}},
        {"metadata": {"annotations": {"note": "new"}}},
        {"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}},
    ],
)
async def test_only_a_current_claim_changes_its_composite(unseen):
    cluster = await settled(CLAIM)
    cluster.put(patched(cluster.the("Widget"), {"spec": {"size": 2}}))
    cluster.change_unseen(cluster.the("Request"), unseen)
    await cluster.reconcile()
    assert cluster.the("Widget")["spec"]["size"] == (2 if unseen else 1)


@pytest.mark.parametrize("unseen", [{}, {"spec": {"size": 2}}])
async def test_only_a_current_composite_changes_its_resources(unseen):
    cluster = await settled(XR)
    cluster.put(patched(cluster.the("Subnet"), {"spec": {"forProvider": {"size": 2}}}))
    cluster.change_unseen(cluster.the("Widget"), unseen)
    await cluster.reconcile()
    assert cluster.the("Subnet")["spec"]["forProvider"]["size"] == (2 if unseen else 1)


@pytest.mark.parametrize("has_successor", [True, False])
async def test_a_resource_that_has_taken_over_a_name_is_not_doubled(has_successor):
    cluster = await settled(XR)
    subnet = cluster.the("Subnet")
    former = {
        "uid": "old",
        "deletionTimestamp": "2026-01-01T00:00:00Z",
        "annotations": {RESOURCE_NAME: "other"},
    }
    cluster.put(patched(subnet, {"metadata": former}))
    if has_successor:
        cluster.change_unseen(subnet, {})
    await cluster.reconcile()
    assert len(cluster.applied) == (0 if has_successor else 1)


async def test_a_field_that_only_a_write_reveals_is_not_taken_from_the_resources(monkeypatch):
    cluster = await settled(XR)
    # The watch began before the XRD had the field, and the XR is about to record its Composition.
    cluster.put(
        patched(cluster.the("Widget"), {"spec": {"size": 0, "compositionRef": None, "crossplane": None}})
    )
    perform = cluster.perform

    async def revealing(write):
        written = await perform(write)
        return (
            cluster.put(patched(written, {"spec": {"size": 1}})) if written["kind"] == "Widget" else written
        )

    monkeypatch.setattr(cluster, "perform", revealing)
    await cluster.reconcile()
    assert [each["spec"]["forProvider"]["size"] for each in cluster.applied] in ([], [1])
    assert cluster.the("Widget")["spec"]["size"] == 1
