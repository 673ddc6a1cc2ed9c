"""`sailplane project`, with the arguments and flags of Crossplane's CLI."""

from pathlib import Path
from typing import Annotated

import typer

from sailplane.cli.options import CaBundle, CacheDir, ProjectFile, run, say, show

project = typer.Typer(help="Start, run, build and push a project.", no_args_is_help=True)

Repository = Annotated[
    str,
    typer.Option(
        help="The repository to use in place of the project file's spec.repository.", show_default=False
    ),
]
OutputDir = Annotated[
    Path | None,
    typer.Option(
        "--output-dir", "-o", help="The folder of the package file. Default: _output, in the project."
    ),
]
Concurrency = Annotated[int, typer.Option(min=1, help="How many functions to work on at once.")]


@project.command()
def init(
    name: Annotated[str, typer.Argument(help="The new project's name.")],
    directory: Annotated[
        Path | None,
        typer.Option(
            "--directory",
            "-d",
            help="The folder for the project, which must be empty or new. Default: the project's name.",
        ),
    ] = None,
    registry: Annotated[
        str,
        typer.Option(
            "--registry",
            "-r",
            help="The registry and organization with which the project's spec.repository starts.",
        ),
    ] = "example.com/my-org",
    repository: Annotated[
        str,
        typer.Option(
            help="The part of spec.repository that follows --registry. Default: the project's name."
        ),
    ] = "",
) -> None:
    """Start a project."""
    from sailplane.workflows.project.generating.init import init_project

    folder = directory or Path(name)
    init_project(name, folder, registry, repository)
    say(f"Made the project {name} in {folder}.")
    say("Next, write an example of your API in its examples/, and pass that to `sailplane xrd generate`.")


@project.command()
def build(
    project_file: ProjectFile = None,
    repository: Repository = "",
    output_dir: OutputDir = None,
    max_concurrency: Concurrency = 8,
    cache_dir: CacheDir = None,
    ca_bundle_path: CaBundle = None,
) -> None:
    """Build the project and its functions into one package file, with no Docker."""
    from sailplane.oci.settings import RegistrySettings
    from sailplane.workflows.project.building.build import build_project
    from sailplane.workflows.project.building.package_file import repository_of, usual_file
    from sailplane.workflows.project.file import require_project
    from sailplane.workflows.project.opening import open_project

    found = require_project(project_file)
    target, output = repository_of(found, repository), usual_file(found, output_dir)

    async def work() -> None:
        async with open_project(
            found, say, RegistrySettings(ca_bundle=ca_bundle_path, cache=cache_dir)
        ) as opened:
            await build_project(opened, target, output, max_concurrency)

    run(work())
    show(str(output))


@project.command()
def push(
    project_file: ProjectFile = None,
    repository: Repository = "",
    tag: Annotated[
        str, typer.Option("--tag", "-t", help="The tag to push. Default: v0.0.0- followed by the Unix time.")
    ] = "",
    package_file: Annotated[
        Path | None,
        typer.Option(help="The package file to push. Default: the project's file in --output-dir."),
    ] = None,
    output_dir: OutputDir = None,
    max_concurrency: Concurrency = 8,
    insecure: Annotated[
        bool, typer.Option("--insecure-skip-tls-verify", help="Do not verify the registry's TLS certificate.")
    ] = False,
    ca_bundle_path: CaBundle = None,
) -> None:
    """Push a built project and its functions, and print the Configuration's reference."""
    from sailplane.oci.settings import RegistrySettings
    from sailplane.workflows.project.building.package_file import repository_of, usual_file
    from sailplane.workflows.project.building.push import push_project
    from sailplane.workflows.project.file import require_project

    found = require_project(project_file)
    # Crossplane's CLI reads this flag from the current folder in `build`, but from the project's in `push`.
    folder = found.root / output_dir if output_dir and not output_dir.exists() else output_dir
    file, settings = (
        package_file or usual_file(found, folder),
        RegistrySettings(ca_bundle=ca_bundle_path, verifies_tls=not insecure),
    )
    show(run(push_project(file, repository_of(found, repository), tag, settings, say, max_concurrency)))
