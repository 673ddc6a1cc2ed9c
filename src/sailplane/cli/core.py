"""`core` and `rbac`: the controllers themselves, under upstream's names and flags."""

from pathlib import Path
from typing import Annotated

import typer

from sailplane.cli.options import Context, Kubeconfig, duration, say

core = typer.Typer(help="Install and run the controllers in any cluster.", no_args_is_help=True)
rbac = typer.Typer(help="Run the RBAC manager.", no_args_is_help=True)

Namespace = Annotated[
    str, typer.Option("--namespace", "-n", envvar="POD_NAMESPACE", help="The control plane's own namespace.")
]
Debug = Annotated[bool, typer.Option("--debug", help="Log more.")]


@core.command("start")
def start_core(
    namespace: Namespace = "crossplane-system",
    poll_interval: Annotated[
        float | None, duration(help="Between looks at the cloud. Default: the provider's, 10m for AWS.")
    ] = None,
    sync_interval: Annotated[
        float, duration("--sync-interval", "-s", help="Between checks of an object that nothing wakes.")
    ] = "1h",  # type: ignore[assignment]
    concurrency: Annotated[
        int,
        typer.Option(
            "--max-concurrent-reconciles",
            "--max-reconcile-rate",
            min=1,
            help="Objects at once, for each kind.",
        ),
    ] = 100,
    listen_address: Annotated[str, typer.Option(help="Where the listeners bind.")] = "0.0.0.0",
    health_probe_port: Annotated[
        int, typer.Option(min=1, max=65535, envvar="HEALTH_PROBE_PORT", help="For /healthz and /readyz.")
    ] = 8081,
    webhook_port: Annotated[
        int, typer.Option(min=1, max=65535, envvar="WEBHOOK_PORT", help="For the webhooks.")
    ] = 9443,
    webhook_url: Annotated[
        str | None,
        typer.Option(help="Where the API server finds them. Default: the Service crossplane-webhooks."),
    ] = None,
    tls_server_certs_dir: Annotated[
        Path, typer.Option(envvar="TLS_SERVER_CERTS_DIR", help="Holds their tls.crt, tls.key and ca.crt.")
    ] = Path("/tls/server"),
    aws_emulator: Annotated[str | None, typer.Option(metavar="URL", help="Send every AWS call here.")] = None,
    kubeconfig: Kubeconfig = None,
    rbac_kubeconfig: Annotated[
        Path | None, typer.Option(help="Also run the RBAC manager, as this account.")
    ] = None,
    debug: Debug = False,
) -> None:
    """Run the controllers."""
    import uvloop

    from sailplane.server.core import run_core
    from sailplane.server.settings import CoreSettings
    from sailplane.telemetry import configure_logs

    configure_logs(debug=debug)
    settings = CoreSettings(
        kubeconfig=kubeconfig,
        rbac_kubeconfig=rbac_kubeconfig,
        namespace=namespace,
        listen_address=listen_address,
        health_probe_port=health_probe_port,
        webhook_port=webhook_port,
        webhook_url=webhook_url,
        certificates=tls_server_certs_dir,
        poll_interval=poll_interval,
        sync_interval=sync_interval,
        concurrency=concurrency,
        aws_emulator=aws_emulator,
    )
    uvloop.run(run_core(settings))


@core.command()
def init(
    namespace: Namespace = "crossplane-system", kubeconfig: Kubeconfig = None, context: Context = None
) -> None:
    """Install the core CRDs, and the controllers' accounts and roles."""
    import asyncio

    from sailplane.workflows.cluster import choose_cluster
    from sailplane.workflows.install import install_into

    cluster = choose_cluster(kubeconfig, context)
    say(f"Using {cluster.origin}.")
    asyncio.run(install_into(cluster, namespace))


@rbac.command("start")
def start_rbac(kubeconfig: Kubeconfig = None, debug: Debug = False) -> None:
    """Keep the roles that providers and XRDs need."""
    import uvloop

    from sailplane.server.core import run_rbac
    from sailplane.telemetry import configure_logs

    configure_logs(debug=debug)
    uvloop.run(run_rbac(kubeconfig))
