"""What a managed resource costs the replicas and the API server, with one replica and with three."""

import json

from benchmarks.harness import MB, ROOT, cpu_seconds, report, throwaway_plane, with_children
from benchmarks.memory import KINDS, manifests
from tests.support.plane import Plane

COUNT = 300


def run() -> None:
    provider, *objects = map(json.dumps, manifests({"Key.kms": KINDS["Key.kms"]}, COUNT))
    account = ROOT / "examples/network/platform/account.yaml"
    for count in (1, 3):
        replicas = [f"controller-{number + 1}" for number in range(count)] if count > 1 else ["controller"]
        groups = {"Replicas and their plugins": replicas, "API server and etcd": ["kube-apiserver", "etcd"]}
        with throwaway_plane() as plane:
            flags = ("--emulate=aws", "--detach", "--poll-interval=10m", f"--workers={count}")
            # The first objects start each replica's plugin, which must not count towards the cost of a resource.
            plane.sailplane("up", *flags, "-f", account, "-f", "-", stdin=_joined(provider, *objects[:20]))
            before = {title: _cpu(plane, names) for title, names in groups.items()}
            plane.sailplane("apply", "--wait", "--timeout=20m", "-f", "-", stdin=_joined(*objects[20:]))
            figures = {
                f"{title}, CPU for a create (ms)": (_cpu(plane, names) - before[title]) / (COUNT - 20) * 1000
                for title, names in groups.items()
            }
            largest = max(plane.process(name).memory_info().rss for name in replicas) / MB
        report(
            f"{COUNT} resources, {count} replicas", [figures | {"Largest replica, resident (MB)": largest}]
        )


def _joined(*documents: str) -> str:
    return "\n---\n".join(documents)


def _cpu(plane: Plane, components: list[str]) -> float:
    return sum(cpu_seconds(with_children(plane.process(name))) for name in components)
