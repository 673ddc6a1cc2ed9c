"""What the guards of definitions see while the cache is behind the API server."""

import pytest

from sailplane.api.errors import NotFound
from sailplane.api.objects import CRD, GVK, Resource
from sailplane.kube.client import Listing
from sailplane.protection.definition_webhooks import admit_deletion
from sailplane.workflows.live_reader import ListingReader
from tests.support.definitions import DEFINITIONS, VOLUME_CRD, XRD, family
from tests.support.reader import Snapshot

CLAIM, XR, VOLUME = family("a")
EVERYTHING = [*DEFINITIONS, CLAIM, XR, VOLUME]


class Server:
    """The reads of a client, over a fixed list of objects."""

    def __init__(self, objects):
        self._objects = Snapshot(objects)

    async def resource(self, gvk):
        return await self._objects.resource(gvk)

    async def resources(self):
        return [Resource(GVK.of(VOLUME), "volumes", False), await self.resource(CRD)]

    async def list(self, gvk, namespace=None):
        return Listing(await self._objects.select(gvk, namespace=namespace), "")

    async def get(self, gvk, name, namespace=""):
        if found := await self._objects.get(gvk, name, namespace):
            return found
        raise NotFound(f"no {gvk} {name}", code=404)


async def refusal(live, cached):
    answer = await admit_deletion(lambda: ListingReader(Server(live), Snapshot(cached)), {"oldObject": XRD})
    return answer.refusal


@pytest.mark.parametrize("unseen", [XR, VOLUME, VOLUME_CRD], ids=["XR", "its resource", "that one's CRD"])
async def test_data_counts_before_the_cache_has_seen_it(unseen):
    assert "the data of Volume a" in await refusal(EVERYTHING, [e for e in EVERYTHING if e is not unseen])


async def test_a_resource_that_the_api_server_lacks_too_holds_nothing():
    rest = [each for each in EVERYTHING if each is not VOLUME]
    assert not await refusal(rest, rest)
