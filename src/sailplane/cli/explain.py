"""`sailplane explain`: the fields of a built-in kind."""

from typing import Annotated

import typer

from sailplane.cli.options import Dir, Format, Output


def explain(
    subject: Annotated[
        str, typer.Argument(metavar="KIND", help="Such as Subnet or instance.rds, or `addon`.")
    ],
    detail: Annotated[str, typer.Argument(metavar="[FIELD]", help="A field, or the add-on's name.")] = "",
    addon_version: Annotated[str, typer.Option(help="The add-on's version. Default: EKS's.")] = "",
    region: Annotated[
        str, typer.Option(envvar="AWS_REGION", help="Where to ask about an add-on.")
    ] = "us-east-1",
    output: Output = Format.TEXT,
    folder: Dir = None,
) -> None:
    """Show the fields of an AWS kind, or with `explain addon NAME` the values of an EKS add-on."""
    import asyncio
    import json

    from sailplane.formats.text import printable
    from sailplane.local.state import Folder
    from sailplane.workflows.explain import explain_addon, explain_kind

    if subject == "addon" and detail:
        found = asyncio.run(explain_addon(detail, addon_version, region, Folder.choose(folder)))
    else:
        found = explain_kind(subject, detail)
    typer.echo(json.dumps(found.facts, indent=2) if output is Format.JSON else printable(found.as_text()))
