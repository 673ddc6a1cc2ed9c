"""What waiting for many objects costs the API server, and how soon it ends."""

import asyncio
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from sailplane.api.objects import GVK, Ref, Resource
from sailplane.errors import SailplaneError
from sailplane.workflows.objects.wait import Deadline, until_ready
from tests.support.objects import make

pytestmark = pytest.mark.looptime

THING = GVK("example.org", "v1", "Thing")
SECONDS_AN_OBJECT = 0.001


class Cluster:
    """Object `n` is Ready from the loop's time `ready_at[n]` on."""

    def __init__(self, ready_at):
        self.ready_at, self.objects_read = ready_at, 0

    async def resource(self, gvk):
        return Resource(gvk, "things", False, categories=("managed",))

    async def get(self, gvk, name, namespace):
        return (await self._read([int(name)]))[0]

    async def list(self, gvk, namespace):
        return SimpleNamespace(items=await self._read(range(len(self.ready_at))))

    async def _read(self, numbers):
        now, found = asyncio.get_running_loop().time(), []
        for number in numbers:
            status = str(now >= self.ready_at[number])
            conditions = [{"type": "Ready", "status": status}, {"type": "Synced", "status": "True"}]
            found.append(make(THING.api_version, THING.kind, str(number), status={"conditions": conditions}))
        self.objects_read += len(found)
        await asyncio.sleep(len(found) * SECONDS_AN_OBJECT)
        return found

    async def wait(self, timeout):
        refs = [Ref(THING, "", str(number)) for number in range(len(self.ready_at))]
        await until_ready(self, refs, Deadline.starting_now(timeout), SimpleNamespace(show=lambda _: None))


@pytest.mark.parametrize(
    "ready_at",
    [lambda n: n / 10, lambda n: 100 - n / 10, lambda n: 100 * (n == 333)],
    ids=["in order", "in reverse", "one straggler"],
)
async def test_a_thousand_objects_are_seldom_listed_and_yet_seen_to_be_ready_at_once(ready_at):
    cluster = Cluster([ready_at(number) for number in range(1000)])
    await cluster.wait(timeout=600)
    assert max(cluster.ready_at) <= asyncio.get_running_loop().time() < 103
    assert cluster.objects_read < 10_000


async def test_the_timeout_holds_between_two_lists():
    with pytest.raises(SailplaneError, match="not Ready:\n  Thing 999"):
        await Cluster([0] * 999 + [float("inf")]).wait(timeout=5)
    assert asyncio.get_running_loop().time() < 7


class Parent(Cluster):
    """A Ready XR, with one resource that is at its second generation."""

    def __init__(self, ready, synced, generation, reason):
        super().__init__([0])
        shared = {"observedGeneration": generation, "reason": reason, "message": "It needs a replacement."}
        conditions = [{"type": "Ready", "status": ready}, {"type": "Synced", "status": synced}]
        self.child = make(
            THING.api_version, "Part", "a", status={"conditions": [c | shared for c in conditions]}
        )
        self.child["metadata"]["generation"] = 2

    async def get(self, gvk, name, namespace):
        if gvk != THING:
            return self.child
        refs = [{"apiVersion": THING.api_version, "kind": "Part", "name": "a"}]
        return await super().get(gvk, name, namespace) | {"spec": {"resourceRefs": refs}}


@pytest.mark.parametrize(
    ("ready", "synced", "generation", "reason", "complaint"),
    [
        ("True", "True", 2, "", None),
        ("True", "True", 1, "", "Part a: Pending"),
        ("True", "False", 2, "ReconcileError", "Part a: It needs a replacement."),
        ("True", "False", 1, "ReconcilePaused", None),
        ("False", "True", 2, "", None),
    ],
    ids=["done", "not seen yet", "refused", "paused", "its XR does not need it"],
)
async def test_an_edit_must_reach_the_resources_of_a_ready_xr(ready, synced, generation, reason, complaint):
    with pytest.raises(SailplaneError, match=complaint) if complaint else nullcontext():
        await Parent(ready, synced, generation, reason).wait(timeout=5)
