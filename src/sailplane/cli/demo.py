"""`sailplane demo`."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    copy_to: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Only write its manifests to a new folder, to try them by hand."),
    ] = None,
) -> None:
    """Watch one object become a network in an emulated cloud, heal, and go."""
    from sailplane.workflows.demo import files

    if copy_to:
        files.copy_to(copy_to)
        typer.echo(f"The demo's manifests are in {copy_to}. To try them:")
        typer.echo("\n".join(f"  {command}" for command in files.commands_for(copy_to)))
        return
    from sailplane.workflows.demo.tour import run

    raise typer.Exit(run())
