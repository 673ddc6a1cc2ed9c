"""A real control plane, controller and emulator, with a proxy before the API server and another before the cloud."""

import asyncio
import time
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import aiohttp

from sailplane.api.errors import ApiError
from sailplane.api.objects import GVK, SECRET
from sailplane.kube.client import Client
from sailplane.local.launch import url
from tests.composition import widgets
from tests.faults import manifests
from tests.faults.api_proxy import ApiProxy, api_proxy
from tests.faults.cloud import Account, CloudProxy
from tests.support import objects as k
from tests.support.aws import with_aws
from tests.support.lab import Lab, lab_on
from tests.support.packages import install
from tests.support.plane import Plane
from tests.support.waiting import eventually, polling

COMPOSING = [GVK(widgets.GROUP, "v1", kind) for kind in ("Gadget", "Widget", "Store")]
MANAGED = [
    GVK(f"{service}.aws.upbound.io", "v1beta1", kind)
    for service, kind in (
        ("ec2", "VPC"),
        ("ec2", "Subnet"),
        ("ssm", "Parameter"),
        ("cloudwatchlogs", "Group"),
    )
]


@dataclass
class Bench:
    plane: Plane
    lab: Lab
    kube: Client
    """The users' client, which bypasses the proxy."""
    api: ApiProxy
    cloud: CloudProxy
    account: Account

    async def listed(self, *kinds):
        return [obj for kind in kinds for obj in (await insist(lambda kind=kind: self.kube.list(kind))).items]

    async def until_up(self):
        await insist(lambda: self.kube.list(SECRET, "kube-system"))
        address = url(self.plane.folder.read_state().ports, "health-probe")

        async def is_ready():
            with suppress(aiohttp.ClientError):
                async with aiohttp.request("GET", f"{address}/readyz") as answer:
                    return answer.ok

        await eventually(is_ready, 180, 0.3)

    async def restart(self, *rule_to_leave_out, flags=()):
        self.lab.program = ["tests.faults.controller", *rule_to_leave_out]
        self.lab.stop()
        self.lab.start(*flags)
        await self.until_up()


async def insist(call, timeout=180):
    """Retry a user's call while the API server is down, as it is during some faults."""
    deadline = time.monotonic() + timeout
    async for _ in polling(0.5):
        if time.monotonic() > deadline:
            break
        with suppress(ApiError):
            return await call()
    return await call()


@asynccontextmanager
async def bench_on(plane):
    kubeconfig = plane.dir / "proxied.kubeconfig"
    async with (
        lab_on(plane, "--poll-interval=20s") as lab,
        plane.client() as kube,
        api_proxy(plane, kubeconfig) as api,
    ):
        bench = Bench(plane, lab, kube, api, CloudProxy(), Account(plane))
        lab.meddle = bench.cloud.answer
        lab.flags.append(f"--kubeconfig={kubeconfig}")
        try:
            await bench.restart()
            await asyncio.to_thread(with_aws, plane, "ec2", "ssm", "cloudwatchlogs", "rds", "s3")
            await install(kube, *manifests.FUNCTIONS)
            await k.apply(kube, *manifests.PLATFORM)
            await bench.listed(*COMPOSING, *MANAGED)
            yield bench
        finally:
            lab.stop()  # The controller's watches would keep the proxy open.
