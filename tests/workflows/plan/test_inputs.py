"""How a plan takes in its files, reads the cluster, and distrusts endpoints."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from sailplane.api.objects import SECRET, Key
from sailplane.builtin.table import Builtins
from sailplane.errors import SailplaneError
from sailplane.managed.provider import ProviderSettings
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.live import LiveCluster
from sailplane.workflows.plan.simulated_cluster import SimulatedCluster
from sailplane.workflows.plan.trust import KnownEndpoints
from tests.support import objects as k
from tests.support.registry import installing
from tests.workflows.plan.cluster import DISK, manifest, unknown


async def test_every_invalid_manifest_is_reported_at_once(cluster):
    with pytest.raises(SailplaneError, match=r"(?s)Disk d: .*size.*\nerror: .*has no kind Dsik"):
        await cluster.plan(manifest("Disk", "d", size="large"), manifest("Dsik", "e"))


async def test_a_missing_namespace_is_refused_as_apply_would(cluster):
    secret = k.make("v1", "Secret", "s", "prod")
    with pytest.raises(SailplaneError, match=r"Secret s: the namespace prod does not exist\. Create it"):
        await cluster.plan(secret)
    assert len((await cluster.plan(secret, k.make("v1", "Namespace", "prod"))).changes) == 2
    assert not (await cluster.plan(secret, delete=True)).has_changes
    cluster.forbidden.add("Namespace")
    assert not (await cluster.plan(secret)).unknown


async def test_a_plugin_that_only_the_files_install_is_not_run(cluster):
    provider = installing("Provider", "p", "terraform://acme/thing:1.0.0")
    assert "Only the files install it" in unknown(await cluster.plan(provider))
    assert not (await cluster.plan(provider, trusts_files=True)).unknown


async def test_an_object_that_the_caller_may_not_read_is_unknown(cluster):
    cluster.forbidden.add("Disk")
    assert unknown(await cluster.plan(manifest("Disk", "d"))) == "Disk d: you may not read Disk"


@pytest.mark.parametrize(
    ("count", "forbidden", "requests"),
    [(20, set(), ["get"] * 20), (70, set(), ["list"]), (70, {("list", "Disk")}, ["list", *["get"] * 70])],
)
async def test_many_gets_become_one_list_where_that_is_allowed(cluster, count, forbidden, requests):
    cluster.add(*(manifest("Disk", str(number)) for number in range(count)))
    cluster.forbidden = forbidden
    live = LiveCluster(cluster)
    for _ in range(2):
        assert all(await asyncio.gather(*(live.get(DISK, Key("", str(number))) for number in range(count))))
    assert [verb for verb, _ in cluster.requests] == requests


class ReadsSecrets:
    """A connector that reads every Secret to connect."""

    @asynccontextmanager
    async def connect(self, obj, reader):
        await reader.select(SECRET)
        yield reader


async def connect(cluster, obj, *in_files):
    simulated = SimulatedCluster(LiveCluster(cluster), Builtins(ProviderSettings()))
    for each in in_files:
        await simulated.apply(each, "test")
    async with KnownEndpoints(ReadsSecrets(), simulated, True).connect(obj, ClusterView(simulated)) as reader:
        await simulated.apply(k.make("v1", "Secret", "values", "default", stringData={"a": "b"}), "test")
        return await reader.get(SECRET, "values", "default")


@pytest.mark.parametrize(
    ("parameters", "refused"),
    [
        ({"host": "known", "size": 2}, ""),
        ({"host": "other"}, "spec.forProvider.host"),
        ({"peers": [{"at": "https://other"}]}, "spec.forProvider.peers.at"),
    ],
)
async def test_only_an_endpoint_that_the_cluster_has_gets_credentials(cluster, parameters, refused):
    cluster.add(manifest("Disk", "d", host="known"))
    if refused:
        with pytest.raises(SailplaneError, match=f"the files set {refused}, which may say where"):
            await connect(cluster, manifest("Disk", "d", **parameters))
    else:
        assert await connect(cluster, manifest("Disk", "d", **parameters))


async def test_credentials_that_the_files_make_are_not_used(cluster):
    with pytest.raises(SailplaneError, match="the files make or change Secret default/login"):
        await connect(cluster, manifest("Disk", "d"), k.make("v1", "Secret", "login", "default"))
