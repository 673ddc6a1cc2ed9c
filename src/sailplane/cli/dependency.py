"""`sailplane dependency`, with the arguments and flags of Crossplane's CLI."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sailplane.cli.options import CaBundle, CacheDir, ProjectFile, run, say

if TYPE_CHECKING:
    from sailplane.oci.settings import RegistrySettings

dependency = typer.Typer(help="Add a project's dependencies, and cache them.", no_args_is_help=True)

GitToken = Annotated[
    str,
    typer.Option(
        envvar="CROSSPLANE_GIT_TOKEN",
        help="The token with which to fetch Git repositories over HTTPS.",
        show_default=False,
    ),
]
GitUsername = Annotated[
    str, typer.Option(envvar="CROSSPLANE_GIT_USERNAME", help="The user name to send with --git-token.")
]


@dependency.command()
def add(
    package: Annotated[
        str,
        typer.Argument(help="REGISTRY/REPOSITORY[:RANGE], k8s:VERSION, a Git repository, or a URL of CRDs."),
    ],
    project_file: ProjectFile = None,
    api_only: Annotated[
        bool, typer.Option("--api-only", help="Use a package's kinds, and do not install it.")
    ] = False,
    api: Annotated[
        bool,
        typer.Option(
            "--api",
            help="Confirm that the dependency is CRDs, and not a package. Only Upbound's CLI needs this flag.",
        ),
    ] = False,
    git_ref: Annotated[str, typer.Option(help="The Git repository's branch, tag or commit.")] = "",
    git_path: Annotated[str, typer.Option(help="The Git repository's folder of CRDs.")] = "",
    git_token: GitToken = "",
    git_username: GitUsername = "x-access-token",
    cache_dir: CacheDir = None,
    ca_bundle_path: CaBundle = None,
) -> None:
    """Add a dependency to the project's file, or change its version."""
    from sailplane.workflows.project.dependencies.adding import add_dependency
    from sailplane.workflows.project.dependencies.updating import update_models
    from sailplane.workflows.project.file import require_project

    if api and not (git_ref or package.startswith(("k8s:", "http://", "https://"))):
        raise typer.BadParameter(
            "it is not for a package. Leave it out, or use --api-only", param_hint="--api"
        )
    settings, login = _settings(cache_dir, ca_bundle_path), git_token and f"{git_username}:{git_token}"

    async def work() -> None:
        before = require_project(project_file)
        after = await add_dependency(
            before,
            package,
            settings,
            say,
            api_only=api_only,
            git_ref=git_ref,
            git_path=git_path,
            git_login=login,
        )
        is_same = after.manifest.obj == before.manifest.obj
        typer.echo(f"{after.file} has it already." if is_same else f"Updated {after.file}.")
        await update_models(after, settings, say)

    run(work())


@dependency.command("update-cache")
def update_cache(
    project_file: ProjectFile = None,
    git_token: GitToken = "",
    git_username: GitUsername = "x-access-token",
    cache_dir: CacheDir = None,
    ca_bundle_path: CaBundle = None,
) -> None:
    """Fetch the newest version that fits of each dependency, so that other commands need no network."""
    from sailplane.workflows.project.dependencies import updating
    from sailplane.workflows.project.file import require_project

    settings, login = _settings(cache_dir, ca_bundle_path), git_token and f"{git_username}:{git_token}"
    project = require_project(project_file)
    found = run(updating.update_cache(project, settings, say, login))
    for need in found.builtin.values():
        typer.echo(f"{need.source}: built in")
    for need, definitions in found.fetched.items():
        typer.echo(f"{need.source}: {definitions.version or 'cached'}")
    run(updating.update_models(project, settings, say))


@dependency.command("clean-cache")
def clean_cache(
    project_file: ProjectFile = None,
    keep_packages: Annotated[
        bool, typer.Option("--keep-packages", help="Remove only the project's generated models.")
    ] = False,
    cache_dir: CacheDir = None,
) -> None:
    """Remove the cached dependencies, and the project's generated models."""
    from sailplane.workflows.project.dependencies import updating
    from sailplane.workflows.project.file import find_project, require_project
    from sailplane.workflows.project.models.writing import remove_models

    # Outside a project, there is still the cache to clean.
    if project := require_project(project_file) if project_file or keep_packages else find_project(Path()):
        remove_models(project)
    if not keep_packages:
        updating.clean_cache(_settings(cache_dir, None))
    typer.echo("The cache is clean.")


def _settings(cache_dir: Path | None, ca_bundle: Path | None) -> "RegistrySettings":
    from sailplane.oci.settings import RegistrySettings

    return RegistrySettings(ca_bundle=ca_bundle, cache=cache_dir)
