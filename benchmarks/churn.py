"""Half an hour of creating and deleting objects under new names. SAILPLANE_BENCH_MINUTES sets another length.

Each cycle makes, edits and deletes XRs, whose Python function runs in workers and composes ConfigMaps and a VPC. Every
few cycles the XRD gives way to one of another group, and the AWS credentials change, which replaces the plugin.
"""

import asyncio
import os
import time
from itertools import count

from benchmarks.harness import MB, anonymous_memory, report, throwaway_plane
from sailplane.api.objects import Obj
from sailplane.kube.client import Client
from tests.composition import widgets
from tests.support import objects as k
from tests.support.aws import account, with_aws
from tests.support.metrics import scrape
from tests.support.packages import install
from tests.support.plane import Plane

MINUTES = float(os.environ.get("SAILPLANE_BENCH_MINUTES") or 30)
XRS, CYCLES_OF_AN_XRD, SHORTEST_CYCLE, PERIODS = 4, 6, 15, 3
_SCRIPT = """
def compose(req, rsp):
    note = req.observed.composite.resource["spec"]["note"]
    for number in range(5):
        rsp.desired.resources[f"map-{number}"].resource.update(
            {"apiVersion": "v1", "kind": "ConfigMap", "data": {"note": note}}
        )
    vpc = {"region": "us-east-1", "cidrBlock": "10.0.0.0/16", "tags": {"note": note}}
    rsp.desired.resources["vpc"].resource.update(
        {"apiVersion": "ec2.aws.m.upbound.io/v1beta1", "kind": "VPC", "spec": {"forProvider": vpc}}
    )
"""
_FUNCTIONS = ("function-python", "function-auto-ready")
_INPUT = {"apiVersion": "python.fn.crossplane.io/v1beta1", "kind": "Script", "script": _SCRIPT}
_PIPELINE = [
    {"step": "compose", "functionRef": {"name": _FUNCTIONS[0]}, "input": _INPUT},
    {"step": "ready", "functionRef": {"name": _FUNCTIONS[1]}},
]


def platform(group: str) -> list[Obj]:
    return [widgets.definition("Namespaced", group), widgets.composition(group, group, pipeline=_PIPELINE)]


async def life(kube: Client, group: str, name: str) -> None:
    for note in ("made", "edited"):
        xr = await k.apply(kube, k.make(f"{group}/v1", "Widget", name, "default", spec={"note": note}))
        await k.ready(kube, xr)
    await k.delete(kube, xr)
    await k.gone(kube, xr)


def sample(plane: Plane) -> dict[str, float]:
    status = plane.status()
    assert not any(each["restarts"] for each in status["components"]), "a restart would hide a leak"
    controller = plane.process("controller")
    children = controller.children(recursive=True)
    return {
        "Controller, resident (MB)": controller.memory_info().rss / MB,
        "Its children, without mapped files (MB)": sum(map(anonymous_memory, children)) / MB,
        "Tasks": scrape(status["metrics"]["controller"])("sailplane_tasks"),
        "Threads": controller.num_threads(),
        "File descriptors": controller.num_fds(),
        "Child processes": len(children),
    }


async def churn(plane: Plane) -> list[dict[str, float]]:
    """Run the cycles, and return one sample for each XRD, taken just before that XRD is deleted."""
    samples, end = [], time.monotonic() + MINUTES * 60
    async with plane.client() as kube:
        await install(kube, *_FUNCTIONS)
        for era in count():
            objects = platform(group := f"era{era}.example.org")
            await k.apply(kube, account(access_key=f"era{era}")[0], *objects)
            for cycle in range(CYCLES_OF_AN_XRD):
                lives = (life(kube, group, f"w{era}-{cycle}-{number}") for number in range(XRS))
                await asyncio.gather(*lives, asyncio.sleep(SHORTEST_CYCLE))
            samples.append(sample(plane))
            await k.delete(kube, *objects)
            if time.monotonic() > end:
                break
    return samples


def run() -> None:
    with throwaway_plane() as plane:
        plane.sailplane("up", "--detach", "--emulate=aws")
        samples = asyncio.run(churn(with_aws(plane, "ec2")))
    print(f"\n{len(samples) * CYCLES_OF_AN_XRD * XRS} XRs of {len(samples)} XRDs came and went.")
    for number in range(PERIODS):
        period = samples[number * len(samples) // PERIODS : (number + 1) * len(samples) // PERIODS]
        report(f"Churn, period {number + 1} of {PERIODS}", period or samples[:1])
