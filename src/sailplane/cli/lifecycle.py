"""The commands that install, remove and swap a control plane: `core init`, `uninstall` and `takeover`."""

import sys
from functools import partial
from typing import Annotated

import typer

from sailplane.cli import serving
from sailplane.cli.manifests import connected
from sailplane.cli.options import Context, Dir, Format, Kubeconfig, Output, as_json, duration, run, say

takeover = typer.Typer(help="Swap Crossplane for Sailplane, and back.", no_args_is_help=True)

Images = Annotated[
    list[str] | None,
    typer.Option(
        metavar="IMAGE", help="Install the package of this kind from this image. You can repeat this flag."
    ),
]


def init(
    namespace: serving.Namespace = "crossplane-system",
    provider: Images = None,
    configuration: Images = None,
    function: Images = None,
    activation: Annotated[
        list[str] | None,
        typer.Option(
            help="A pattern of the managed resource kinds that the policy `default` activates, or '' for "
            "none. You can repeat this flag. Default: *."
        ),
    ] = None,
    tls_server_secret_name: serving.ServerSecret = None,
    in_chart: Annotated[
        bool,
        typer.Option(
            "--in-chart", help="Leave accounts and roles to the chart, and wait for the API server."
        ),
    ] = False,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Install the core CRDs, the controllers' accounts and roles, and packages."""

    from sailplane.api.kinds import CONFIGURATION, FUNCTION, PROVIDER
    from sailplane.workflows.cluster import cluster_to_change
    from sailplane.workflows.installation.install import InstallOptions, install_into
    from sailplane.workflows.retry import until_answered

    packages = {PROVIDER: provider or (), CONFIGURATION: configuration or (), FUNCTION: function or ()}
    setup = InstallOptions(
        namespace, not in_chart, packages, [*filter(None, activation or ["*"])], tls_server_secret_name
    )
    cluster = cluster_to_change(kubeconfig, context)
    say(f"Using {cluster.origin}.")
    install = partial(install_into, cluster, setup)
    run(until_answered(install, say) if in_chart else install())


def uninstall(
    orphan: Annotated[bool, typer.Option("--orphan", help="Leave every resource in the cloud.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")] = False,
    timeout: Annotated[float, duration(help="How long to wait for everything to be removed.")] = "30m",  # type: ignore[assignment]
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Remove all claims, XRs, XRDs, managed resources and packages, in that order."""
    from sailplane.workflows.installation.uninstall import uninstall

    def agrees() -> bool:
        if not yes:
            say("Type yes to go on.")
        return yes or sys.stdin.readline().strip() == "yes"

    connected(
        kubeconfig,
        context,
        folder,
        lambda client, display: uninstall(client, orphan, timeout, agrees, display),
    )


@takeover.command()
def check(
    namespace: serving.Namespace = "crossplane-system",
    output: Output = Format.TEXT,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """List what in a Crossplane cluster would not work on Sailplane. It changes nothing."""

    from sailplane.cli.core import core
    from sailplane.formats.text import printable
    from sailplane.workflows.cluster import choose_cluster
    from sailplane.workflows.takeover.check import check

    start = typer.main.get_group(core).commands["start"]
    flags = {name for each in start.params for name in (*each.opts, *each.secondary_opts)}
    findings = run(check(choose_cluster(kubeconfig, context, folder), namespace, flags))
    lines = [f"{'blocks' if each.blocks else 'note'}: {each.about}: {each.message}" for each in findings]
    text = printable("\n".join(lines or ["Nothing stands in the way."]))
    typer.echo(as_json({"findings": findings}) if output is Format.JSON else text)
    raise typer.Exit(any(each.blocks for each in findings))


@takeover.command()
def release(
    namespace: serving.Namespace = "crossplane-system",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """With Sailplane's controllers stopped, remove what would stand in Crossplane's way."""
    from sailplane.workflows.takeover.release import release

    connected(kubeconfig, context, folder, lambda client, display: release(client, namespace, display.result))
