"""`sailplane xrd`, `xr`, `composition` and `function`, with the arguments and flags of Crossplane's CLI."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sailplane.cli import render
from sailplane.cli.options import CacheDir, ProjectFile, run, say, show
from sailplane.errors import SailplaneError

xrd = typer.Typer(help="Generate and convert XRDs.", no_args_is_help=True)
xr = typer.Typer(help="Generate and patch XRs.", no_args_is_help=True)
composition = typer.Typer(help="Generate and render Compositions.", no_args_is_help=True)
function = typer.Typer(help="Generate embedded functions.", no_args_is_help=True)


class Source(StrEnum):
    XR = "xr"
    SIMPLE_SCHEMA = "simpleschema"


class SchemaFormat(StrEnum):
    CRD = "crd"
    JSON_SCHEMA = "jsonschema"


class Language(StrEnum):
    TEMPLATES = "go-templating"
    KCL = "kcl"
    PYTHON = "python"
    GO = "go"


Input = Annotated[str, typer.Argument(help="The file to read, or - for standard input.")]
OutputFile = Annotated[
    Path | None, typer.Option("--output-file", "-o", help="The file to write. Default: standard output.")
]
ApiPath = Annotated[Path | None, typer.Option("--path", help="The file to write, within the APIs folder.")]
Plural = Annotated[
    str, typer.Option(help="The kind's plural, in place of the usual one.", show_default=False)
]


@xrd.command("generate")
def generate_xrd(
    file: Annotated[Path, typer.Argument(help="An example XR, or a SimpleSchema.")],
    source: Annotated[
        Source, typer.Option("--from", help="Whether the file holds an example XR or a SimpleSchema.")
    ] = Source.XR,
    path: ApiPath = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace the file if it exists.")] = False,
    plural: Plural = "",
    project_file: ProjectFile = None,
) -> None:
    """Add an XRD to the project."""
    from sailplane.workflows.project.file import require_project
    from sailplane.workflows.project.generating.xrd import generate_xrd

    project, is_simple = require_project(project_file), source is Source.SIMPLE_SCHEMA
    written = generate_xrd(
        project, file, say, is_simple_schema=is_simple, plural=plural, path=path, replaces=replace
    )
    show(f"Wrote {written}")


@xrd.command()
def convert(
    input_file: Input = "-",
    output_file: OutputFile = None,
    output_dir: Annotated[
        Path | None, typer.Option(help="Write a file for each CRD or schema into this folder.")
    ] = None,
    schema_format: Annotated[
        SchemaFormat, typer.Option("--format", help="Whether to write CRDs or JSON Schemas.")
    ] = SchemaFormat.CRD,
) -> None:
    """Print the CRDs that an XRD stands for, or their JSON Schemas."""
    from sailplane.workflows.project.generating.converting import convert_xrd, write_each

    if output_file and output_dir:
        raise typer.BadParameter("give it or --output-file, not both", param_hint="--output-dir")
    is_json = schema_format is SchemaFormat.JSON_SCHEMA
    texts = convert_xrd(input_file, say, to_json_schema=is_json)
    if output_dir:
        for path in write_each(texts, output_dir):
            say(f"Wrote {path}")
    elif is_json and len(texts) > 1:
        raise typer.BadParameter(
            f"the XRD has {len(texts)} schemas. Pass --output-dir", param_hint="--format"
        )
    else:
        _emit("".join(texts.values()), output_file, input_file)


@xr.command("generate")
def generate_xr(
    input_file: Input = "-",
    output_file: OutputFile = None,
    name: Annotated[
        str,
        typer.Option(
            help="The XR's name. Default: the claim's name, with a suffix unless you pass --direct."
        ),
    ] = "",
    kind: Annotated[
        str, typer.Option(help="The XR's kind. Default: the claim's kind, with an X before it.")
    ] = "",
    direct: Annotated[bool, typer.Option(help="Leave out the references to the claim.")] = False,
    gen_uid: Annotated[bool, typer.Option("--gen-uid", help="Give the XR a random UID.")] = False,
) -> None:
    """Print the XR for a claim."""
    from sailplane.workflows.project.generating.converting import as_document, xr_from_claim
    from sailplane.workflows.project.generating.files import read_one

    made = xr_from_claim(read_one(input_file, say), name=name, kind=kind, is_direct=direct, has_uid=gen_uid)
    _emit(as_document(made), output_file, input_file)


@xr.command()
def patch(
    definition: Annotated[
        str, typer.Option("--xrd", metavar="PATH", help="The file of the XRD whose defaults to apply.")
    ],
    input_file: Input = "-",
    output_file: OutputFile = None,
) -> None:
    """Print an XR with the defaults of its XRD."""
    from sailplane.api.kinds import XRD
    from sailplane.workflows.project.generating.converting import as_document, with_defaults
    from sailplane.workflows.project.generating.files import read_one

    _emit(
        as_document(with_defaults(read_one(input_file, say), read_one(definition, say, XRD))),
        output_file,
        definition,
    )


@composition.command("generate")
def generate_composition(
    definition: Annotated[Path, typer.Argument(metavar="XRD", help="The file of the XRD.")],
    name: Annotated[str, typer.Option(help="A prefix for the Composition's name.", show_default=False)] = "",
    plural: Plural = "",
    path: ApiPath = None,
    project_file: ProjectFile = None,
    cache_dir: CacheDir = None,
) -> None:
    """Add a Composition to the project."""
    from sailplane.oci.settings import RegistrySettings
    from sailplane.workflows.project.file import require_project
    from sailplane.workflows.project.generating.composition import generate_composition

    project, registries = require_project(project_file), RegistrySettings(cache=cache_dir)
    work = generate_composition(project, definition, registries, say, prefix=name, plural=plural, path=path)
    show(f"Wrote {run(work)}")


composition.command()(render.render)


@function.command("generate")
def generate_function(
    name: Annotated[str, typer.Argument(help="The function's name.")],
    pipeline_path: Annotated[
        Path | None,
        typer.Argument(
            help="The file of a Composition or an Operation, to which the function is added as the first step."
        ),
    ] = None,
    language: Annotated[
        Language, typer.Option("--language", "-l", help="The language in which the function is written.")
    ] = Language.TEMPLATES,
    project_file: ProjectFile = None,
) -> None:
    """Add an embedded function to the project."""
    from sailplane.workflows.project.file import require_project
    from sailplane.workflows.project.generating.function import generate_function
    from sailplane.workflows.project.opening import open_project

    async def generate() -> Path:
        async with open_project(require_project(project_file), say) as opened:
            return await generate_function(opened, name, language.value, pipeline_path)

    show(f"Wrote {run(generate())}")


def _emit(text: str, file: Path | None, source: str) -> None:
    """`source` is an input of another kind than the output, which would be lost if the output replaced it."""
    from sailplane.workflows.project.generating.files import write_text

    if file and file.exists() and Path(source).exists() and file.samefile(source):
        raise SailplaneError(
            f"the output would replace {source}, from which it is made. Give -o another file"
        )
    if file:
        write_text(file, text)
    else:
        typer.echo(text, nl=False)
