"""From `sailplane up` in an empty folder to a Ready network, and the memory that it then takes."""

import json
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks.harness import MB, ROOT, SHARED, anonymous_memory, report, throwaway_plane
from tests.support.plane import plugins_of

RUNS = 3
OURS = ROOT / "examples/network"
PUBLISHED = SHARED / "upstream/configurations/configuration-aws-network-v0.14.0"
PUBLISHED_NEEDS = """
apiVersion: v1
kind: Namespace
metadata: {name: upbound-system}
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: provider-aws-ec2}
spec: {package: "xpkg.upbound.io/upbound/provider-aws-ec2:v1.4.0"}
"""


def run() -> None:
    _measure([OURS], "")  # Fills the download cache.
    report("Start-up: examples/network", [_measure([OURS], "") for _ in range(RUNS)])
    if not PUBLISHED.exists():
        print(f"\nSkipped {PUBLISHED.name}: there is no folder `shared` beside the checkout.")
        return
    paths = [PUBLISHED / part for part in ("apis", "examples/function", "examples/network-xr.yaml")]
    paths.append(OURS / "platform/account.yaml")
    report(f"Start-up: {PUBLISHED.name}", [_measure(paths, PUBLISHED_NEEDS) for _ in range(RUNS)])


def _measure(paths: list[Path], manifests: str) -> dict[str, float]:
    files = [part for path in [*paths, *(["-"] if manifests else [])] for part in ("-f", str(path))]
    with throwaway_plane() as plane:
        start = time.monotonic()
        plane.sailplane("up", "--emulate", "aws", "--detach", *files, stdin=manifests)
        total = time.monotonic() - start
        controller = plane.process("controller").memory_info()
        plugins = sum(anonymous_memory(plugin) for plugin in plugins_of(plane.process("controller")))
        resources = json.loads(plane.kubectl("get", "managed", "-A", "-o", "json").stdout)["items"]
        waiting = max(map(_create_seconds, resources))
    return {
        "`up` to Ready (s)": total,
        "The longest single create (s)": waiting,
        "The rest (s)": total - waiting,
        "Controller, resident (MB)": controller.rss / MB,
        "Plugin, without its mapped file (MB)": plugins / MB,
    }


def _create_seconds(resource: dict[str, Any]) -> float:
    annotations = resource["metadata"]["annotations"]
    start, end = (
        annotations[f"crossplane.io/external-create-{moment}"] for moment in ("pending", "succeeded")
    )
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
