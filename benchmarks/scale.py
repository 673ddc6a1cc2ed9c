"""500 XRs, and ten times as many, each on a fresh control plane."""

import asyncio

from benchmarks import fleet
from benchmarks.harness import MB, cpu_seconds, report, throwaway_plane
from tests.support import objects as k

FUNCTION, FEW, MANY = "function-patch-and-transform", 500, 5000


async def measure(count: int) -> dict[str, float]:
    with throwaway_plane() as plane:
        plane.sailplane("up", "--detach")
        async with plane.client() as kube:
            await k.apply(kube, fleet.package(FUNCTION))
            await fleet.install(kube, FUNCTION)
            parts = {name: plane.process(name) for name in ("controller", "kube-apiserver", "etcd")}
            await fleet.when_quiet(plane)
            idle = parts["controller"].memory_info().rss
            spent = {name: cpu_seconds([each]) for name, each in parts.items()}
            ready_at = await fleet.until_ready(kube, count, lambda number: kube.create(fleet.widget(number)))
            memory = parts["controller"].memory_info().rss
            return {
                "To Ready (s)": ready_at[-1],
                "Controller, resident (MB)": memory / MB,
                "Of which more than with one XR (MB)": (memory - idle) / MB,
                **{f"CPU of {name} (s)": cpu_seconds([each]) - spent[name] for name, each in parts.items()},
            }


def run() -> None:
    few, many = asyncio.run(measure(FEW)), asyncio.run(measure(MANY))
    sides = {f"{FEW} XRs": few, f"{MANY} XRs": many, "ratio": {name: many[name] / few[name] for name in few}}
    report("Ten times the XRs", [{f"{name}: {side}": sides[side][name] for name in few for side in sides}])
