"""The workload of the side-by-side benchmark: XRs of ten ConfigMaps, and what it takes to make them Ready."""

import asyncio
import random
import re
import statistics
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from sailplane.api.conditions import is_true
from sailplane.api.objects import GVK, Obj, controller_reference, dig, name_of
from sailplane.kube.client import Client
from tests.composition import widgets
from tests.support import objects as k
from tests.support.plane import Plane
from tests.support.registry import installing

PARTS, EDITS, AT_ONCE, PATIENCE = 10, 100, 20, 1800
MAP, WIDGET = GVK("", "v1", "ConfigMap"), GVK(widgets.GROUP, "v1", "Widget")
DEFINITION = widgets.definition("Namespaced")
_TEMPLATE = """{{ range $n := until PARTS }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    gotemplating.fn.crossplane.io/composition-resource-name: part-{{ $n }}
    gotemplating.fn.crossplane.io/ready: "True"
data:
  size: "{{ $.observed.composite.resource.spec.size }}"
{{- if eq $n 0 }}
  note: {{ $.observed.composite.resource.spec.note }}
{{- end }}
{{ end }}
""".replace("PARTS", str(PARTS))
_SIZE = {
    "fromFieldPath": "spec.size",
    "toFieldPath": "data.size",
    "transforms": [{"type": "convert", "convert": {"toType": "string"}}],
}
_NOTE = {"fromFieldPath": "spec.note", "toFieldPath": "data.note"}
INPUTS: dict[str, Obj] = {
    "function-patch-and-transform": {
        "apiVersion": "pt.fn.crossplane.io/v1beta1",
        "kind": "Resources",
        "resources": [
            {
                "name": f"part-{n}",
                "base": {"apiVersion": "v1", "kind": "ConfigMap"},
                "patches": [_SIZE, _NOTE] if n == 0 else [_SIZE],
                "readinessChecks": [{"type": "None"}],
            }
            for n in range(PARTS)
        ],
    },
    "function-go-templating": {
        "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
        "kind": "GoTemplate",
        "source": "Inline",
        "inline": {"template": _TEMPLATE},
    },
}


def composition(function: str) -> Obj:
    return widgets.composition(
        pipeline=[{"step": "a", "functionRef": {"name": "f"}, "input": INPUTS[function]}]
    )


def package(function: str) -> Obj:
    return installing("Function", "f", f"xpkg.crossplane.io/crossplane-contrib/{function}:v0.9.0")


async def install(kube: Client, function: str) -> None:
    """Apply the XRD, the Composition and a first XR, so that no side is timed while it starts its controllers."""
    await k.apply(kube, DEFINITION, composition(function), first := widget(-1))
    await k.ready(kube, first)


def widget(number: int) -> Obj:
    return k.make(
        WIDGET.api_version, "Widget", f"w{number}", "default", spec={"size": number, "note": "first"}
    )


async def for_each(count: int, work: Callable[[int], Awaitable[object]]) -> None:
    numbers = iter(range(count))

    async def worker() -> None:
        for number in numbers:
            await work(number)

    await asyncio.gather(*(worker() for _ in range(AT_ONCE)))


async def until_ready(kube: Client, count: int, make: Callable[[int], Awaitable[object]]) -> list[float]:
    """Seconds from the first create until a watch has seen each XR Ready, in order."""
    start, began, ready = await kube.list(WIDGET), time.perf_counter(), dict[str, float]()
    async with asyncio.timeout(PATIENCE), asyncio.TaskGroup() as tasks:
        tasks.create_task(for_each(count, make))
        version = start.resource_version
        while len(ready) < count:
            async with aclosing(kube.watch(WIDGET, version)) as events:
                async for event in events:
                    version = event["object"]["metadata"]["resourceVersion"]
                    if is_true(event["object"], "Ready"):
                        ready.setdefault(name_of(event["object"]), time.perf_counter() - began)
                    if len(ready) == count:
                        break
    return list(ready.values())


async def write_the_result(kube: Client, number: int) -> None:
    """The baseline with no controller: write the XR, its references, its ConfigMaps and its status, once each."""
    xr = await kube.create(widget(number))
    names = [f"w{number}-{n}" for n in range(PARTS)]
    refs = [{"apiVersion": "v1", "kind": "ConfigMap", "name": name} for name in names]
    await k.patch(kube, xr, spec={"crossplane": {"resourceRefs": refs}})
    for name in names:
        part = k.make("v1", "ConfigMap", name, "default", data={"size": str(number)})
        part["metadata"]["ownerReferences"] = [controller_reference(xr)]
        await kube.apply(part, "floor")
    ready = {
        "type": "Ready",
        "status": "True",
        "reason": "Available",
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    }
    await k.patch(kube, xr, "status", status={"conditions": [ready]})


async def edits(kube: Client, count: int) -> dict[str, float]:
    """Patch XRs one at a time, and measure how long a watch takes to see a composed ConfigMap change."""
    times, start = [], await kube.list(MAP, "default", field_selector="metadata.name=none")
    async with (
        asyncio.timeout(PATIENCE),
        aclosing(kube.watch(MAP, start.resource_version, "default")) as events,
    ):
        for number in random.Random(10).sample(range(count), min(EDITS, count)):
            began = time.perf_counter()
            await k.patch(kube, widget(number), spec={"note": f"edit-{number}"})
            while dig((await anext(events))["object"], "data", "note") != f"edit-{number}":
                pass
            times.append((time.perf_counter() - began) * 1000)
            await asyncio.sleep(0.2)
    return {
        "An edit, median (ms)": statistics.median(times),
        "An edit, 99th percentile (ms)": statistics.quantiles(times, n=100, method="inclusive")[98],
    }


def requests(plane: Plane) -> tuple[int, int]:
    """The API server's request counts so far for XRs, composed resources and events: (all requests, writes)."""
    lines = plane.kubectl("get", "--raw", "/metrics").stdout.splitlines()
    counts = [
        (re.search('verb="(GET|LIST|WATCH)"', line) is None, int(float(line.rpartition(" ")[2])))
        for line in lines
        if line.startswith("apiserver_request_total")
        and re.search(f'"(configmaps|events|{widgets.GROUP})"', line)
    ]
    return sum(count for _, count in counts), sum(count for is_write, count in counts if is_write)


async def when_quiet(plane: Plane) -> tuple[int, int]:
    """The result of `requests`, once there has been no write for five seconds."""
    before = requests(plane)
    while True:
        await asyncio.sleep(5)
        if (now := requests(plane))[1] == before[1]:
            return now
        before = now
