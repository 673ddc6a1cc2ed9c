"""The flags that `core start`, `rbac start` and the installation commands share."""

import os
import re
import socket
from typing import TYPE_CHECKING, Annotated

import typer

from sailplane.cli.options import Format, duration

if TYPE_CHECKING:
    from sailplane.engine.sharding.leases import LeaseSettings

Namespace = Annotated[
    str, typer.Option("--namespace", "-n", envvar="POD_NAMESPACE", help="The control plane's own namespace.")
]
Debug = Annotated[bool, typer.Option("--debug", "-d", help="Write debug messages to the log too.")]
LogFormat = Annotated[Format, typer.Option(envvar="LOG_FORMAT", help="The format of the log.")]
SyncInterval = Annotated[
    float, duration("--sync-interval", "-s", help="How often an object that has not changed is reconciled.")
]
Concurrency = Annotated[
    int,
    typer.Option(
        "--max-concurrent-reconciles",
        "--max-reconcile-rate",
        min=1,
        help="How many objects of each kind are reconciled at once.",
    ),
]
LeaderElection = Annotated[
    bool,
    typer.Option(
        "--leader-election",
        "-l",
        envvar="LEADER_ELECTION",
        help="Share the work with other replicas, by means of Leases.",
    ),
]
Identity = Annotated[
    str | None,
    typer.Option(
        envvar="POD_NAME",
        help="This replica's name, which no other may have. Default: the host's name and the process ID.",
    ),
]
LeaseDuration = Annotated[
    float, duration(help="How long a replica that stops renewing its Lease keeps its share of the work.")
]
ListenAddress = Annotated[
    str,
    typer.Option(help="The address on which all ports are opened. Default: every address, IPv4 and IPv6."),
]
HealthPort = Annotated[
    int,
    typer.Option(
        min=0,
        max=65535,
        envvar="HEALTH_PROBE_PORT",
        help="The port on which /healthz and /readyz are served. 0 turns them off.",
    ),
]
MetricsPort = Annotated[
    int,
    typer.Option(
        min=0, max=65535, envvar="METRICS_PORT", help="The port on which /metrics is served. 0 turns it off."
    ),
]
ServerSecret = Annotated[
    str | None,
    typer.Option(
        envvar="TLS_SERVER_SECRET_NAME", help="Make and renew the webhooks' certificate in this Secret."
    ),
]


def leases(
    is_shared: bool, namespace: str, identity: str | None, pool: str, seconds: float
) -> "LeaseSettings | None":
    from sailplane.engine.sharding.leases import LeaseSettings

    identity = identity or f"{socket.gethostname()}-{os.getpid()}"
    name = re.sub(r"[^a-z0-9]+", "-", identity.lower()).strip("-")
    return LeaseSettings(namespace, name, pool, seconds) if is_shared else None
