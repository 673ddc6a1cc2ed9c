"""How many connections the client keeps to a server."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from sailplane.kube.config import ClusterConfig
from sailplane.kube.settings import ClientSettings
from sailplane.kube.transport import Transport
from tests.support.waiting import eventually

pytestmark = pytest.mark.integration


async def test_the_connections_of_a_burst_close_though_requests_go_on():
    settings = ClientSettings(connections=6, steady_connections=2, burst_keepalive=0.05)
    connections, is_full = set(), asyncio.Event()
    under_way, peaks = set(), []

    async def answer(request):
        connections.add(request.transport)
        under_way.add(request.transport)
        peaks.append(len(under_way))
        if len(connections) == settings.connections:
            is_full.set()
        await is_full.wait()
        under_way.discard(request.transport)
        return web.json_response({})

    async with RawTestServer(answer) as server:
        transport = Transport(ClusterConfig(server=str(server.make_url("/"))), settings, print)

        async def only_the_steady_ones_are_open():
            await transport.request("GET", "/")
            return sum(not each.is_closing() for each in connections) == settings.steady_connections

        await asyncio.gather(*(transport.request("GET", "/") for _ in range(20)))
        # On a slow machine a connection may expire within the burst and be replaced, so they are not simply counted.
        assert max(peaks) == settings.connections
        await eventually(only_the_steady_ones_are_open)
        await transport.close()
