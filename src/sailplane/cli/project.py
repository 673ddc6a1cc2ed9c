"""`sailplane project`, with the arguments and flags of Crossplane's CLI."""

from pathlib import Path
from typing import Annotated

import typer

from sailplane.cli.options import say

project = typer.Typer(help="Start, run, build and push a project.", no_args_is_help=True)

ProjectFile = Annotated[
    Path | None,
    typer.Option(
        "--project-file",
        "-f",
        help="Default: crossplane-project.yaml or upbound.yaml, here or above.",
        show_default=False,
    ),
]
CacheDir = Annotated[
    Path | None,
    typer.Option(
        file_okay=False, resolve_path=True, help="Where pulled packages are kept.", show_default=False
    ),
]
Repository = Annotated[str, typer.Option(help="In place of the project file's.", show_default=False)]


@project.command()
def init(
    name: Annotated[str, typer.Argument(help="The new project's name.")],
    directory: Annotated[
        Path | None, typer.Option("--directory", "-d", help="It must be empty, or new. Default: the name.")
    ] = None,
    registry: Annotated[
        str, typer.Option("--registry", "-r", help="The start of its repository.")
    ] = "example.com/my-org",
    repository: Annotated[str, typer.Option(help="The rest of its repository. Default: the name.")] = "",
) -> None:
    """Start a project."""
    from sailplane.workflows.project.generating.init import init_project

    folder = directory or Path(name)
    init_project(name, folder, registry, repository)
    say(f"Made the project {name} in {folder}.")
    say("Next, write an example of your API in its examples/, and pass that to `sailplane xrd generate`.")
