"""How soon a change in a composed resource shows on its XR, beside the time of the write that makes it."""

import asyncio
import json
import time

from benchmarks.harness import report, throwaway_plane
from sailplane.api.objects import GVK, dig
from tests.support.plane import Plane

CHANGES = 20
MAP, ECHO = GVK("", "v1", "ConfigMap"), GVK("bench.example.org", "v1", "Echo")
SCHEMA = {"properties": {"status": {"type": "object", "properties": {"heard": {"type": "string"}}}}}
TEMPLATE = {
    "name": "map",
    "base": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "echo"}},
    "patches": [
        {"type": "ToCompositeFieldPath", "fromFieldPath": "data.said", "toFieldPath": "status.heard"}
    ],
    "readinessChecks": [{"type": "None"}],
}
MANIFESTS = f"""
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {{name: echoes.bench.example.org}}
spec:
  group: bench.example.org
  names: {{kind: Echo, plural: echoes}}
  versions: [{{name: v1, served: true, referenceable: true, schema: {{openAPIV3Schema: {json.dumps(SCHEMA)}}}}}]
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {{name: echo}}
spec: {{compositeTypeRef: {{apiVersion: bench.example.org/v1, kind: Echo}}, resources: [{json.dumps(TEMPLATE)}]}}
---
{{apiVersion: bench.example.org/v1, kind: Echo, metadata: {{name: echo, namespace: default}}, spec: {{}}}}
"""


def run() -> None:
    with throwaway_plane() as plane:
        plane.sailplane("up", "--detach", "-f", "-", stdin=MANIFESTS)
        report("A change in a composed resource", asyncio.run(_measure(plane)))


async def _measure(plane: Plane) -> list[dict[str, float]]:
    runs = []
    async with plane.client() as client:
        for said in map(str, range(CHANGES)):
            start = time.monotonic()
            await client.patch(MAP, "echo", "default", {"data": {"said": said}})
            written = time.monotonic() - start
            while dig(await client.get(ECHO, "echo", "default"), "status", "heard") != said:  # noqa: ASYNC110
                await asyncio.sleep(0.002)
            shown = time.monotonic() - start
            runs.append(
                {"Until the XR shows it (ms)": shown * 1000, "As a multiple of one write": shown / written}
            )
    return runs
