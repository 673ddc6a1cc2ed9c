"""Whether a watch that has ended goes on from its version."""

import time
from contextlib import aclosing

import pytest

from sailplane.api.objects import SECRET
from sailplane.kube import watch
from sailplane.kube.settings import ClientSettings


class OneEventAWatch:
    settings = ClientSettings(first_backoff=0)
    unreachable_at = float("-inf")

    async def list(self, *_):
        return [], "1"

    async def watch(self, *_):
        yield {"type": "ADDED", "object": {"metadata": {"resourceVersion": "2"}}}


@pytest.mark.parametrize(("had_outage", "following"), [(False, watch.Changed), (True, watch.Listed)])
async def test_an_outage_that_another_request_has_met_brings_a_new_list(had_outage, following):
    client = OneEventAWatch()
    async with aclosing(watch.follow(client, SECRET)) as events:
        assert [type(await anext(events)) for _ in range(2)] == [watch.Listed, watch.Changed]
        if had_outage:
            client.unreachable_at = time.monotonic()
        assert isinstance(await anext(events), following)
