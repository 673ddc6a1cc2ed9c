"""`sailplane validate`, with the arguments and flags of Crossplane's CLI."""

from pathlib import Path
from typing import Annotated

import typer

from sailplane.cli.options import Format, Output, as_json, run, show


def validate(
    context: typer.Context,
    extensions: Annotated[
        str, typer.Argument(help="Files, folders or -, with commas between. Alone, they are all checked.")
    ] = "",
    resources: Annotated[str, typer.Argument(help="The same. These are checked against the first.")] = "",
    files: Annotated[
        list[str] | None, typer.Option("--filename", "-f", metavar="PATH", help="More to check. It repeats.")
    ] = None,
    skip_success: Annotated[
        bool, typer.Option("--skip-success-results", help="Print only what is wrong.")
    ] = False,
    needs_schemas: Annotated[
        bool, typer.Option("--error-on-missing-schemas", help="Fail for a kind that is unknown.")
    ] = False,
    update_cache: Annotated[
        bool, typer.Option("--update-cache", "--clean-cache", help="Pull the packages that are not built in.")
    ] = False,
    trust_files: Annotated[
        bool, typer.Option("--trust-files", help="Run the plugins that the files name, to learn their kinds.")
    ] = False,
    cache_dir: Annotated[
        Path | None, typer.Option(help="For pulled packages. Default: your cache folder.")
    ] = None,
    crossplane_image: Annotated[str, typer.Option(hidden=True)] = "",
    write_schemas: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write JSON Schemas of the kinds, for editors.")
    ] = None,
    output: Output = Format.TEXT,
) -> None:
    """Check manifests, with no cluster."""

    from sailplane.oci.settings import RegistrySettings
    from sailplane.workflows.validate.run import ValidateSettings, validate

    if crossplane_image:
        context.fail("--crossplane-image is not supported: the core kinds of v1.20 and v2 are built in")
    known, checked = ([each for each in text.split(",") if each] for text in (extensions, resources))
    if not (checked := [*(checked or known), *(files or ())]):
        context.fail("name the files to check")
    registries = RegistrySettings(cache=cache_dir.expanduser() if cache_dir else None)
    settings = ValidateSettings(registries, update_cache, needs_schemas, write_schemas, trust_files)
    report = run(validate(known, checked, settings))
    if output is Format.JSON:
        body = {"findings": report.findings, "valid": report.valid, "withoutSchema": report.without_schema}
        typer.echo(as_json(body))
    else:
        valid = [] if skip_success else [f"{each} is valid" for each in report.valid]
        for line in (*valid, *map(str, report.findings)):
            show(line)
        warnings = len(report.findings) - report.errors
        typer.echo(
            f"Valid: {len(report.valid)}. Without a schema: {len(report.without_schema)}. "
            f"Errors: {report.errors}. Warnings: {warnings}."
        )
    raise typer.Exit(1 if report.errors else 0)
