"""The processes of an embedded control plane, as command lines."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field

from sailplane.local.environment import isolated, with_direct_loopback, without_credentials
from sailplane.local.launch import Launch, emulator_name, port_of
from sailplane.local.ports import HOST

# -P keeps the user's working folder out of the import path.
PYTHON_MODULE = (sys.executable, "-P", "-m")

_KUBERNETES_CONTROLLERS = (
    "garbage-collector-controller",
    "namespace-controller",
    "clusterrole-aggregation-controller",
    "serviceaccount-controller",
    "serviceaccount-token-controller",
    # The API server puts a finalizer on every volume and volume claim, which only these two take off again.
    "persistentvolumeclaim-protection-controller",
    "persistentvolume-protection-controller",
)


@dataclass(frozen=True)
class Component:
    name: str
    argv: list[str]
    after: tuple[str, ...] = ()
    """The components that this one needs. They are healthy before it first starts, and are stopped after it."""
    env: Mapping[str, str] = field(default_factory=dict)
    grace: float = 2.0


def components(launch: Launch) -> list[Component]:
    """The components in start order: each comes after those that it depends on."""
    wanted = [_etcd(launch), _api_server(launch), _controller_manager(launch)]
    wanted += [_emulator(launch, cloud) for cloud in launch.emulate]
    return wanted + [_controller(launch, name) for name in launch.controllers]


def _flags(values: Mapping[str, object]) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items()]


def _has_watch_cache() -> bool:
    """Whether the API server gets the watch cache that real clusters have. It costs memory and CPU for each CRD."""
    return os.environ.get("SAILPLANE_WATCH_CACHE") == "1"


def _etcd(launch: Launch) -> Component:
    pki, peer = launch.folder.pki, launch.url("etcd-peer")
    tls = {
        "cert-file": pki / "etcd.crt",
        "key-file": pki / "etcd.key",
        "trusted-ca-file": pki / "etcd-ca.crt",
        "client-cert-auth": "true",
    }
    flags = {
        "name": "sailplane",
        "data-dir": launch.folder.path / "etcd",
        "listen-client-urls": launch.url("etcd"),
        "advertise-client-urls": launch.url("etcd"),
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": f"sailplane={peer}",
        # Both intervals are short, because even a single member waits for an election timeout at each start.
        "heartbeat-interval": 50,
        "election-timeout": 250,
        # The default keeps 100,000 writes in memory.
        "snapshot-count": 5000,
        "quota-backend-bytes": 8 << 30,
        "logger": "zap",
        **tls,
        **{f"peer-{name}": value for name, value in tls.items()},
    }
    if _has_watch_cache():
        # A list that names a resourceVersion waits 3 s for the cache to reach it. The API server does not ask etcd
        # 3.4.16 for its revision, so etcd must tell it unasked, which can take two of these intervals.
        flags["experimental-watch-progress-notify-interval"] = "1s"
    return Component("etcd", [launch.programs["etcd"], *_flags(flags)], grace=10)


def _serving(launch: Launch, name: str) -> dict[str, object]:
    return {
        "bind-address": HOST,
        "secure-port": launch.ports[name],
        "tls-cert-file": launch.folder.pki / f"{name}.crt",
        "tls-private-key-file": launch.folder.pki / f"{name}.key",
        "profiling": "false",
    }


def _api_server(launch: Launch) -> Component:
    name, pki = "kube-apiserver", launch.folder.pki
    flags = _serving(launch, name) | {
        "etcd-servers": launch.url("etcd"),
        "etcd-cafile": pki / "etcd-ca.crt",
        "etcd-certfile": pki / "etcd-client.crt",
        "etcd-keyfile": pki / "etcd-client.key",
        "client-ca-file": pki / "ca.crt",
        "authorization-mode": "RBAC",
        "service-account-issuer": "https://kubernetes.default.svc",
        "service-account-key-file": pki / "service-accounts.key",
        "service-account-signing-key-file": pki / "service-accounts.key",
        "service-cluster-ip-range": "10.96.0.0/16",
        # No pod uses the `kubernetes` Service, so it needs no endpoints. The server then starts without a network.
        "advertise-address": HOST,
        "endpoint-reconciler-type": "none",
        "watch-cache": "true" if _has_watch_cache() else "false",
        "shutdown-send-retry-after": "true",
    }
    if _has_watch_cache():
        # Streamed lists need a newer etcd, and this gate would make one of every watch without a resourceVersion.
        flags["feature-gates"] = "WatchList=false"
    if launch.audit:
        flags |= {
            "audit-policy-file": launch.folder.path / "audit-policy.json",
            "audit-log-path": launch.folder.log("audit"),
            "audit-log-maxsize": 100,
            "audit-log-maxbackup": 1,
        }
    # The API server holds no state, so a slow exit is not worth waiting for.
    return Component(name, [launch.programs[name], *_flags(flags)], after=("etcd",), grace=0.5)


def _controller_manager(launch: Launch) -> Component:
    name, pki = "kube-controller-manager", launch.folder.pki
    flags = _serving(launch, name) | {
        "kubeconfig": pki / f"{name}.kubeconfig",
        "controllers": ",".join(_KUBERNETES_CONTROLLERS),
        "service-account-private-key-file": pki / "service-accounts.key",
        "root-ca-file": pki / "ca.crt",
        "leader-elect": "false",
        "kube-api-qps": 200,
        "kube-api-burst": 400,
    }
    return Component(name, [launch.programs[name], *_flags(flags)], after=("kube-apiserver",))


def _emulator(launch: Launch, cloud: str) -> Component:
    name = emulator_name(cloud, emulator := launch.emulators[cloud])
    argv = [*PYTHON_MODULE, emulator.module, str(launch.ports[name])]
    return Component(name, argv, env=isolated(os.environ, launch.emulators.values()))


def controller_environment(launch: Launch, inherited: Mapping[str, str]) -> dict[str, str]:
    """Under `--emulate`, only a cloud with a profile keeps its credentials, and only such a cloud needs the proxies."""
    hidden = [each for cloud, each in launch.emulators.items() if cloud not in launch.profiles]
    if launch.emulate and not launch.profiles:
        environment = isolated(inherited, hidden)
    else:
        environment = with_direct_loopback(without_credentials(inherited, hidden))
    for cloud, url in launch.emulator_urls.items():
        environment |= launch.emulators[cloud].variables(url)
    return environment


def _controller(launch: Launch, name: str) -> Component:
    pki = launch.folder.pki
    flags = {
        "kubeconfig": pki / "controller.kubeconfig",
        "rbac-kubeconfig": pki / "rbac-manager.kubeconfig",
        "namespace": launch.namespace,
        "listen-address": HOST,
        "webhook-port": launch.ports["webhook"],
        "webhook-url": launch.url("webhook"),
        "tls-server-certs-dir": pki / "webhook",
        "package-work-dir": launch.folder.packages,
        "health-probe-port": launch.ports[port_of(name, "health-probe")],
        "metrics-port": launch.ports[port_of(name, "metrics")],
        "identity": name,
    }
    first, *others = launch.controllers
    after = ["kube-apiserver"]
    for cloud, url in launch.emulator_urls.items():
        flags[f"{cloud}-emulator"] = url
        after.append(emulator_name(cloud, launch.emulators[cloud]))
    if name != first:
        after.append(first)
    start = [*PYTHON_MODULE, "sailplane", "core", "start", "--package-runtime=Process"]
    # No other workload competes for this API server, so a shorter Lease is safe, and work moves sooner.
    start += ["--lease-duration=14s"] if others else []
    return Component(
        name,
        # Our flags come last and so override the user's, because each controller needs its own ports.
        [*start, *launch.controller_flags, *_flags(flags), *(["-l"] if others else [])],
        after=tuple(after),
        env=controller_environment(launch, os.environ),
        grace=45,  # Time to record the ID of a resource that is being created.
    )
