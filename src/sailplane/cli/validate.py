"""`sailplane validate`, with the arguments and flags of Crossplane's CLI."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sailplane.cli.options import as_json, run, show


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    YAML = "yaml"


def validate(
    context: typer.Context,
    extensions: Annotated[
        str,
        typer.Argument(
            help="Files, folders or -, with commas between. They are checked, unless RESOURCES follows: then "
            "they only supply definitions. Default: the project."
        ),
    ] = "",
    resources: Annotated[
        str,
        typer.Argument(
            help="Files, folders or - to check against the definitions in EXTENSIONS, with commas between."
        ),
    ] = "",
    files: Annotated[
        list[str] | None,
        typer.Option(
            "--filename",
            "-f",
            metavar="PATH",
            help="Another file or folder to check. You can repeat this flag.",
        ),
    ] = None,
    skip_success: Annotated[
        bool, typer.Option("--skip-success-results", help="Print only what is wrong.")
    ] = False,
    needs_schemas: Annotated[
        bool,
        typer.Option("--error-on-missing-schemas", help="Fail if no schema is known for an object's kind."),
    ] = False,
    update_cache: Annotated[
        bool,
        typer.Option(
            "--update-cache",
            "--clean-cache",
            help="Pull the packages that are not built in, to learn their kinds.",
        ),
    ] = False,
    trust_files: Annotated[
        bool, typer.Option("--trust-files", help="Run the plugins that the files name, to learn their kinds.")
    ] = False,
    cache_dir: Annotated[
        Path | None,
        typer.Option(help="The folder in which pulled packages are cached. Default: your cache folder."),
    ] = None,
    crossplane_image: Annotated[str, typer.Option(hidden=True)] = "",
    write_schemas: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write JSON Schemas of the kinds into this folder, for editors."),
    ] = None,
    output: Annotated[Format, typer.Option("--output", "-o", help="The format of the output.")] = Format.TEXT,
) -> None:
    """Check manifests or a project, with no cluster."""

    from sailplane.formats.yaml import dump
    from sailplane.oci.settings import RegistrySettings
    from sailplane.workflows.project.file import find_project
    from sailplane.workflows.validate.run import ValidateSettings, validate

    if crossplane_image:
        context.fail("--crossplane-image is not supported: the core kinds of v1.20 and v2 are built in")
    known, checked = ([each for each in text.split(",") if each] for text in (extensions, resources))
    if not (checked := [*(checked or known), *(files or ())]):
        if not (project := find_project(Path())):
            context.fail("name the files to check, or go to a project")
        checked = [str(project.root)]
    registries = RegistrySettings(cache=cache_dir.expanduser() if cache_dir else None)
    settings = ValidateSettings(
        registries, update_cache, needs_schemas, write_schemas, trust_files, partial(show, err=True)
    )
    report = run(validate(known, checked, settings))
    if output is Format.TEXT:
        for line in report.lines(only_findings=skip_success):
            show(line)
    else:
        typer.echo(as_json(report.data()) if output is Format.JSON else dump(report.data()).rstrip())
    raise typer.Exit(1 if report.errors else 0)
