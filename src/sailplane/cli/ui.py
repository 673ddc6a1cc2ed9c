"""`sailplane ui`, which serves a read-only web page about a cluster."""

from typing import Annotated

import typer

from sailplane.cli.clouds import CloudFlags, cloud_flags, profiles_in
from sailplane.cli.options import Context, Dir, Kubeconfig, duration, run, say


@cloud_flags()
def ui(
    port: Annotated[
        int,
        typer.Option(
            min=0,
            max=65535,
            help="The port on which the page is served, on loopback only. Default: a free one.",
        ),
    ] = 0,
    browse: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    namespace: Annotated[
        str | None,
        typer.Option("--namespace", "-n", help="Show only this namespace, and the trees of its claims."),
    ] = None,
    discovery_interval: Annotated[float, duration(help="How often to look for new kinds.")] = "10s",  # type: ignore[assignment]
    crossplane_namespace: Annotated[
        str, typer.Option(help="The control plane's own namespace.")
    ] = "crossplane-system",
    *,
    clouds: CloudFlags,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Serve a page that shows the cluster's resources, with your own access. It changes nothing."""
    import webbrowser
    from contextlib import suppress

    from sailplane.builtin.function_lookup import FunctionSettings
    from sailplane.kube.client import Client
    from sailplane.ui.commands import Commands
    from sailplane.ui.server import PageSettings, serve
    from sailplane.workflows.cluster import choose_cluster, cloud_access
    from sailplane.workflows.plan.settings import PlanSettings

    cluster = choose_cluster(kubeconfig, context, folder)
    functions = FunctionSettings(namespace=crossplane_namespace)
    plan = PlanSettings(cloud_access(cluster, profiles_in(clouds)), functions, home=crossplane_namespace)
    commands = Commands.for_cluster(cluster)
    settings = PageSettings(plan, commands, port, namespace, discovery_interval)

    def announce(url: str) -> None:
        typer.echo(url)
        say(f"That address shows {cluster.origin} to whoever has it. Press Ctrl-C to stop.")
        if browse:
            webbrowser.open(url)

    async def work() -> None:
        async with Client(cluster, on_warning=lambda _: None) as client:
            await serve(client, settings, announce)

    with suppress(KeyboardInterrupt):
        run(work())
