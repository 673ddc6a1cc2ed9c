"""`sailplane project run` and `project stop`, with the flags of Crossplane's CLI."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from sailplane.cli.clouds import CloudFlags, Emulate, cloud_flags, parse_emulated, profiles_in
from sailplane.cli.options import CacheDir, Dir, ProjectFile, duration, say
from sailplane.cli.options import run as run_async

PlaneName = Annotated[
    str | None,
    typer.Option(
        "--control-plane-name",
        help="The name of the project's control plane. Default: crossplane- followed by the project's name.",
    ),
]
Refused = Annotated[str | None, typer.Option(hidden=True)]
_NO_IMAGES = "Functions run from their source, so no image is built and there is no registry."


@cloud_flags()
def run(
    project_file: ProjectFile = None,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Apply each edit as it is saved.")] = False,
    emulate: Emulate = None,
    init_resources: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH", help="A file or a folder to apply before the project. You can repeat this flag."
        ),
    ] = None,
    extra_resources: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH",
            help="A file or a folder to apply after the project, such as one of XRs. You can repeat this flag.",
        ),
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Return once the extra resources are Ready.")] = False,
    timeout: Annotated[float, duration(help="How long to wait for the project and its resources.")] = "5m",  # type: ignore[assignment]
    cluster_admin: Annotated[
        bool, typer.Option(help="Let Compositions compose objects of any kind.")
    ] = False,
    cache_dir: CacheDir = None,
    name: PlaneName = None,
    folder: Dir = None,
    max_concurrency: Annotated[int, typer.Option(min=1, hidden=True)] = 1,
    repository: Refused = None,
    registry_dir: Refused = None,
    crossplane_version: Refused = None,
    *,
    clouds: CloudFlags,
) -> None:
    """Run the project from its source on an embedded control plane, which keeps running."""
    from sailplane.cli.display import line_display, progress_display
    from sailplane.local.launch import Options
    from sailplane.oci.settings import RegistrySettings
    from sailplane.workflows.project.file import require_project
    from sailplane.workflows.project.running import run as running
    from sailplane.workflows.project.running.planes import ProjectPlane
    from sailplane.workflows.project.running.sync import RunSettings

    _refuse("--repository", repository, _NO_IMAGES)
    _refuse("--registry-dir", registry_dir, _NO_IMAGES)
    _refuse(
        "--crossplane-version", crossplane_version, "The control plane is Sailplane, which serves v1 and v2."
    )
    _refuse("--wait", wait and watch, "--watch says when an XR is Ready, and does not return.")
    options = Options(
        emulate=parse_emulated(emulate or []),
        profiles=profiles_in(clouds),
        controller_flags=(
            *(f"--{cloud}-profile={profile}" for cloud, profile in profiles_in(clouds).items()),
            *([f"--xpkg-cache-dir={cache_dir}"] if cache_dir else []),
        ),
    )
    for cloud in options.emulate:
        _refuse(
            f"--{cloud}-profile", cloud in options.profiles, f"--emulate {cloud} chooses that cloud already."
        )
    project = require_project(project_file)
    plane = ProjectPlane.choose(project, name, folder)
    settings = RunSettings(
        file=project.file,
        init_resources=_paths(init_resources),
        extra_resources=_paths(extra_resources),
        cluster_admin=cluster_admin,
        timeout=timeout,
        registries=RegistrySettings(cache=cache_dir),
    )
    if watch:
        with suppress(KeyboardInterrupt):
            run_async(running.watch(project, plane, options, settings, line_display()))
        return
    with progress_display() as display:
        run_async(running.run(plane, options, settings, wait, display))


def stop(
    project_file: ProjectFile = None,
    delete: Annotated[
        bool,
        typer.Option(
            "--delete",
            help="Also delete the control plane with its objects, unless they have resources in a real cloud.",
        ),
    ] = False,
    name: PlaneName = None,
    folder: Dir = None,
    registry_dir: Refused = None,
) -> None:
    """Stop the project's control plane. Its objects are kept."""
    from sailplane.workflows.project.file import find_project, load_project
    from sailplane.workflows.project.running import planes

    _refuse("--registry-dir", registry_dir, _NO_IMAGES)
    project = None if name or folder else load_project(project_file) if project_file else find_project(Path())
    plane = planes.ProjectPlane.choose(project, name, folder)
    run_async(planes.stop(plane if delete else plane.to_stop(project), delete, say))


def _paths(values: list[str] | None) -> list[str]:
    """Crossplane's CLI also takes several paths in one flag, with commas between them."""
    return [
        path for value in values or () for path in ([value] if Path(value).exists() else value.split(","))
    ]


def _refuse(flag: str, given: object, reason: str) -> None:
    if given:
        raise typer.BadParameter(f"leave it out. {reason}", param_hint=f"'{flag}'")
