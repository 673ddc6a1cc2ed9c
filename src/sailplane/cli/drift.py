"""`sailplane drift`: what differs between the objects and the cloud now, and the resources that no object has."""

from typing import Annotated

import typer

from sailplane.cli.clouds import CloudFlags, cloud_flags, profiles_in
from sailplane.cli.options import (
    Context,
    Dir,
    Format,
    Kubeconfig,
    Output,
    as_json,
    print_lines,
    say,
)


@cloud_flags()
def drift(
    usage: typer.Context,
    subject: Annotated[
        str,
        typer.Argument(
            metavar="[TYPE[/NAME]]",
            help="The kind to check, or one object. A claim or an XR stands for all that it composes.",
        ),
    ] = "",
    name: Annotated[str, typer.Argument(metavar="[NAME]", help="The name of one object to check.")] = "",
    namespace: Annotated[
        str,
        typer.Option(
            "--namespace",
            "-n",
            help="Check only this namespace. Default: all, or the context's if you name an object.",
        ),
    ] = "",
    selector: Annotated[
        str,
        typer.Option(
            "--selector", "-l", help="Check only the objects with these labels, written as for kubectl."
        ),
    ] = "",
    strays: Annotated[
        bool | None,
        typer.Option(
            help="Search for strays: resources with the UID tag that no object here has. Default: on, unless "
            "you give a kind, a namespace or labels.",
            show_default=False,
        ),
    ] = None,
    only_strays: Annotated[
        bool, typer.Option("--only-strays", help="Only search for strays, and check no object for drift.")
    ] = False,
    region: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Also search this region for strays, or with `all` every region. You can repeat this flag.",
        ),
    ] = None,
    output: Output = Format.TEXT,
    detailed_exitcode: Annotated[
        bool, typer.Option("--detailed-exitcode", help="Exit with 2 if there is drift or a stray.")
    ] = False,
    crossplane_namespace: Annotated[
        str, typer.Option(help="The control plane's own namespace.")
    ] = "crossplane-system",
    *,
    clouds: CloudFlags,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Show what differs in the cloud now, and the resources that no object has. It writes nothing."""
    import uvloop

    from sailplane.errors import SailplaneError
    from sailplane.kube.client import Client
    from sailplane.workflows.cluster import choose_cluster, cloud_access
    from sailplane.workflows.drift import printing, run
    from sailplane.workflows.drift.results import Report
    from sailplane.workflows.drift.selection import Selection

    if strays is False and (only_strays or region):
        problem = "--only-strays and --region are about strays, so leave out --no-strays"
        if detailed_exitcode:  # The 2 of wrong usage would mean drift.
            raise SailplaneError(problem)
        usage.fail(problem)
    cluster = choose_cluster(kubeconfig, context, folder)
    selection = Selection(subject, name, namespace, selector, cluster.namespace)
    settings = run.DriftSettings(
        cloud_access(cluster, profiles_in(clouds)),
        selection,
        crossplane_namespace,
        compares=not only_strays,
        finds_strays=bool(only_strays or region or not selection.is_narrowed) if strays is None else strays,
        locations=region or (),
    )

    async def work() -> Report:
        async with Client(cluster, on_warning=lambda _: None) as client:
            return await run.drift(client, settings, say)

    report = uvloop.run(work())
    if output is Format.JSON:
        typer.echo(as_json(report))
    else:
        print_lines(printing.lines(report))
    raise typer.Exit(1 if report.unknown else 2 if detailed_exitcode and report.has_findings else 0)
