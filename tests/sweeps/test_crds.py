"""Every AWS CRD becomes Established. All at once would take the API server gigabytes."""

import asyncio

import pytest

from sailplane.builtin.providers.aws import catalog
from sailplane.builtin.providers.aws.provider import CATEGORIES
from sailplane.terraform import crds
from tests.support import objects as k
from tests.support.shared import sampled

pytestmark = [pytest.mark.sweep, pytest.mark.timeout(3600)]

BATCH = 150


async def test_every_crd_becomes_established(own_plane):
    """Services stay whole, since the names of one group can collide."""
    batches = [[]]
    for service in sampled(catalog.services()):
        batches += [[]] if len(batches[-1]) >= BATCH else []
        batches[-1] += catalog.kinds(service)
    own_plane.up(bare=True)
    async with own_plane.client() as kube:
        for batch in batches:
            definitions = [crds.definition(kind, CATEGORIES) for kind in batch]
            for crd in definitions:
                crd["spec"].pop("conversion", None)  # There is no controller to serve it.
                await kube.create(crd)
            for crd in definitions:
                await k.condition(kube, crd, "Established")
            await k.delete(kube, *definitions)
            await asyncio.gather(*(k.gone(kube, crd, timeout=600) for crd in definitions[-3:]))
    print(f"{sum(map(len, batches))} CRDs became Established.")
