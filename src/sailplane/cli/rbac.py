"""`sailplane rbac start`, which runs the RBAC manager."""

from enum import StrEnum
from typing import Annotated

import typer

from sailplane.cli import serving
from sailplane.cli.options import Format, Kubeconfig

rbac = typer.Typer(help="Run the RBAC manager.", no_args_is_help=True)


class Manage(StrEnum):
    ALL = "All"
    BASIC = "Basic"


@rbac.command("start")
def start_rbac(
    namespace: serving.Namespace = "crossplane-system",
    provider_clusterrole: Annotated[
        str, typer.Option(help="The ClusterRole that lists the permissions that a provider may ask for.")
    ] = "crossplane:allowed-provider-permissions",
    manage: Annotated[
        Manage,
        typer.Option(
            "--manage", "-m", help="Which roles to keep. Basic leaves out the Roles of each namespace."
        ),
    ] = Manage.ALL,
    sync_interval: serving.SyncInterval = "1h",  # type: ignore[assignment]
    concurrency: serving.Concurrency = 10,
    leader_election: serving.LeaderElection = False,
    identity: serving.Identity = None,
    lease_duration: serving.LeaseDuration = "60s",  # type: ignore[assignment]
    listen_address: serving.ListenAddress = "",
    health_probe_port: serving.HealthPort = 0,
    metrics_port: serving.MetricsPort = 0,
    kubeconfig: Kubeconfig = None,
    debug: serving.Debug = False,
    log_format: serving.LogFormat = Format.TEXT,
) -> None:
    """Keep the roles that providers and XRDs need."""
    import uvloop

    from sailplane.engine.settings import EngineSettings
    from sailplane.rbac.settings import RbacSettings
    from sailplane.server.core import run_rbac
    from sailplane.server.settings import ServerSettings
    from sailplane.telemetry import configure_logs

    configure_logs(debug=debug, as_json=log_format is Format.JSON)
    process = ServerSettings(
        kubeconfig=kubeconfig,
        listen_address=listen_address,
        health_probe_port=health_probe_port,
        metrics_port=metrics_port,
        leases=serving.leases(leader_election, namespace, identity, "rbac", lease_duration),
        engine=EngineSettings(concurrency=concurrency, sync_interval=sync_interval),
    )
    uvloop.run(run_rbac(process, RbacSettings(namespace, provider_clusterrole, manage is Manage.ALL)))
