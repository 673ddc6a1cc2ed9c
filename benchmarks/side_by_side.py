"""Sailplane, Crossplane and a plain client in turn, each on a fresh API server.

SAILPLANE_BENCH_XRS (500) and SAILPLANE_BENCH_RUNS (3) set the size.
"""

import asyncio
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest

from benchmarks import fleet
from benchmarks.harness import MB, report
from sailplane.api.composite_crds import composite_crd
from sailplane.kube.client import Client
from tests.composition import widgets
from tests.support import objects as k
from tests.support.crossplane import Crossplane
from tests.support.plane import Plane
from tests.support.registry import Registry, image_config, installing, meta, open_registry
from tests.support.shared import peer_program
from tests.support.waiting import eventually

XRS = int(os.environ.get("SAILPLANE_BENCH_XRS") or 500)
RUNS = int(os.environ.get("SAILPLANE_BENCH_RUNS") or 3)
TIME = "To Ready (s)"
Figures = dict[str, float]


@contextmanager
def fresh(*flags: str) -> Iterator[Plane]:
    with tempfile.TemporaryDirectory(prefix="sailplane-bench-") as folder:
        plane = Plane(Path(folder, "plane"))
        try:
            plane.sailplane("up", "--detach", *flags)
            yield plane
        finally:
            plane.down()


def package(function: str) -> dict[str, object]:
    return installing("Function", "f", f"xpkg.crossplane.io/crossplane-contrib/{function}:v0.9.0")


async def measure(
    plane: Plane, kube: Client, function: str, processes: Callable[[], list[psutil.Process]]
) -> Figures:
    # One XR first, so that no side is timed while it starts its controllers.
    await k.apply(kube, fleet.DEFINITION, fleet.composition(function), first := fleet.widget(-1))
    await k.ready(kube, first)
    before = await fleet.when_quiet(plane)
    seconds = await fleet.until_ready(kube, XRS, lambda number: kube.create(fleet.widget(number)))
    after = await fleet.when_quiet(plane)
    return {
        TIME: seconds,
        "Requests for an XR": (after[0] - before[0]) / XRS - 1,  # Less its own create.
        "Writes for an XR": (after[1] - before[1]) / XRS - 1,
        "Resident memory (MB)": sum(each.memory_info().rss for each in processes()) / MB,
        **await fleet.edits(kube, XRS),
    }


async def ours(function: str) -> Figures:
    with fresh() as plane:

        def processes() -> list[psutil.Process]:
            return [
                controller := psutil.Process(plane.pid("controller")),
                *controller.children(recursive=True),
            ]

        async with plane.client() as kube:
            await k.apply(kube, package(function))
            figures = await measure(plane, kube, function, processes)
            return figures | {"Writes after a restart": await restart(plane)}


async def restart(plane: Plane) -> int:
    """The writes of a new controller, until it has run out of work."""
    before, old = await fleet.when_quiet(plane), psutil.Process(plane.pid("controller"))
    old.terminate()
    await eventually(lambda: plane.pid("controller") not in (old.pid, None, 0), 120, 1)
    new = psutil.Process(plane.pid("controller"))
    await eventually(lambda: new.cpu_percent(5) < 3, fleet.PATIENCE)
    return (await fleet.when_quiet(plane))[1] - before[1]


async def theirs(function: str, registry: Registry) -> Figures:
    def processes() -> list[psutil.Process]:
        names = ("crossplane", function[:15], function)
        return [each for each in psutil.Process().children(recursive=True) if each.name() in names]

    with fresh("--no-controller") as plane:
        await registry.push(f"crossplane-contrib/{function}:v0.9.0", meta("Function", function))
        mirror = image_config("mirror", "xpkg.crossplane.io", rewriteImage={"prefix": registry.host})
        # No polling, which would only compete with the work, and no circuit breaker to hold it back.
        peer = Crossplane(
            plane, plane.dir.parent, function, "--poll-interval=1h", "--circuit-breaker-burst=100000"
        )
        async with plane.client() as kube, peer.running(kube, mirror, package(function)):
            return await measure(plane, kube, function, processes)


async def floor() -> float:
    with fresh("--no-controller") as plane:
        crd = composite_crd(widgets.stored(fleet.DEFINITION)).obj
        crd["metadata"].pop("ownerReferences", None)
        async with plane.client() as kube:
            await k.apply(kube, crd, fleet.widget(-1))
            await asyncio.sleep(5)  # The API server holds creates back while a CRD is this new.
            return await fleet.until_ready(kube, XRS, partial(fleet.write_the_result, kube))


def one_run(function: str) -> Figures:
    with open_registry() as registry:
        they = asyncio.run(theirs(function, registry))
    we, least = asyncio.run(ours(function)), asyncio.run(floor())
    figures = {"The floor (s)": least, "Our time over the floor's": we[TIME] / least}
    for name, value in we.items():
        figures[f"{name}: Sailplane"] = value
        if name in they:
            figures |= {f"{name}: Crossplane": they[name], f"{name}: ratio": value / they[name]}
    return figures


def run() -> None:
    for function in fleet.INPUTS:
        try:
            for name in ("crossplane", function):
                peer_program(name)
            report(
                f"{XRS} XRs of {fleet.PARTS} ConfigMaps, with {function}",
                [one_run(function) for _ in range(RUNS)],
            )
        except pytest.skip.Exception as reason:
            print(f"\nSkipped with {function}: {reason}")
