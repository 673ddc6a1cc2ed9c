"""`sailplane explain`: the fields of a built-in kind."""

from functools import partial
from typing import Annotated

import typer

from sailplane.cli.options import Context, Dir, Format, Kubeconfig, Output, Plugins, run, say


def explain(
    subject: Annotated[
        str,
        typer.Argument(metavar="KIND", help="A kind, such as Subnet or Topic.kafka, or the word `addon`."),
    ],
    detail: Annotated[
        str, typer.Argument(metavar="[FIELD]", help="The path of a field to explain, or the add-on's name.")
    ] = "",
    addon_version: Annotated[
        str,
        typer.Option(help="The version of the add-on to explain. Default: the one that EKS would install."),
    ] = "",
    region: Annotated[
        str, typer.Option(envvar="AWS_REGION", help="The AWS region in which to look up an add-on.")
    ] = "us-east-1",
    output: Output = Format.TEXT,
    provider: Plugins = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Show the fields of a built-in kind, or with `explain addon NAME` the values of an EKS add-on."""
    import json

    from sailplane.formats.text import printable
    from sailplane.local.state import Folder
    from sailplane.workflows.cluster import choose_cluster
    from sailplane.workflows.explain.run import explain_cloud_subject, explain_kind, split_subject
    from sailplane.workflows.kind_search import find_kind

    other = explain_cloud_subject(subject, detail, addon_version, region, Folder.choose(folder))
    if (found := run(other)) is None:
        name, path = split_subject(subject, detail)
        cluster = partial(choose_cluster, kubeconfig, context, folder)
        found = explain_kind(run(find_kind(name, say, provider or (), cluster)), path)
    typer.echo(json.dumps(found.as_json, indent=2) if output is Format.JSON else printable(found.as_text()))
