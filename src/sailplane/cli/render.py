"""`sailplane render` and `operation render`, with the arguments and flags of Crossplane's CLI."""

import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sailplane.cli.options import CacheDir, MemoryLimit, ProjectFile, SourceDir, TimeLimit, duration, run, say

if TYPE_CHECKING:
    from sailplane.workflows.render.inputs import Inputs

Functions = Annotated[
    str | None, typer.Argument(help="A file or folder of Functions. Built-in ones and a project's need none.")
]
ContextFiles = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=PATH",
        help="Set a key of the pipeline's context from a JSON or YAML file. You can repeat this flag.",
    ),
]
ContextValues = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE",
        help="Set a key of the pipeline's context to a JSON or YAML value. You can repeat this flag.",
    ),
]
Results = Annotated[
    bool,
    typer.Option(
        "--include-function-results", "-r", help="Also print the functions' results, such as their warnings."
    ),
]
IncludeContext = Annotated[
    bool, typer.Option("--include-context", "-c", help="Also print the context that the pipeline ends with.")
]
Required = Annotated[
    list[str] | None,
    typer.Option(
        "--required-resources",
        "--extra-resources",
        "-e",
        metavar="PATH",
        help="A file or a folder of the resources that functions may ask for. You can repeat this flag.",
    ),
]
Schemas = Annotated[
    Path | None,
    typer.Option(
        "--required-schemas",
        "-s",
        help="A folder of Kubernetes' OpenAPI v3 documents, with the schemas that functions may ask for.",
    ),
]
Credentials = Annotated[
    str | None,
    typer.Option(
        metavar="PATH", help="A file or a folder of the Secrets that the steps name as credentials."
    ),
]
Annotations = Annotated[
    list[str] | None,
    typer.Option(
        "--function-annotations",
        "-a",
        metavar="KEY=VALUE",
        help="Set this annotation on every Function. You can repeat this flag.",
    ),
]
Timeout = Annotated[float, duration(help="How long the whole pipeline may take.")]
Verbose = Annotated[bool, typer.Option("--verbose", help="Say what was rendered, on standard error.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Say nothing but warnings and errors.")]
# Functions are prepared one at a time, which keeps to any limit.
MaxConcurrency = Annotated[int, typer.Option(min=1, hidden=True)]


def _refuse_engine(value: str | None) -> None:
    if value is not None:
        raise typer.BadParameter(
            "Sailplane renders with its own code, and starts no Crossplane. Leave it out"
        )


Engine = Annotated[
    str | None,
    typer.Option(
        *(f"--crossplane-{name}" for name in ("version", "image", "binary", "docker-network")),
        callback=_refuse_engine,
        hidden=True,
    ),
]


def render(
    context: typer.Context,
    composite_resource: Annotated[str, typer.Argument(help="The file of the XR or claim.")],
    composition: Annotated[
        str | None, typer.Argument(help="The file of its Composition. A project's is found by itself.")
    ] = None,
    functions: Functions = None,
    observed_resources: Annotated[
        str | None,
        typer.Option(
            "--observed-resources",
            "-o",
            metavar="PATH",
            help="A file or a folder of the composed resources that exist already.",
        ),
    ] = None,
    xrd: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="The file of the XRD, which gives the XR its scope and its defaults."
        ),
    ] = None,
    whole: Annotated[
        bool, typer.Option("--include-full-xr", "-x", help="Print the whole XR, with its spec and metadata.")
    ] = False,
    results: Results = False,
    include_context: IncludeContext = False,
    required: Required = None,
    schemas: Schemas = None,
    context_files: ContextFiles = None,
    context_values: ContextValues = None,
    function_credentials: Credentials = None,
    annotations: Annotations = None,
    source_dir: SourceDir = None,
    function_time_limit: TimeLimit = "20s",  # type: ignore[assignment]
    function_memory_limit: MemoryLimit = 1024,
    timeout: Timeout = "1m",  # type: ignore[assignment]
    project_file: ProjectFile = None,
    cache_dir: CacheDir = None,
    max_concurrency: MaxConcurrency = 8,
    engine: Engine = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Print what a Composition makes of an XR, with no cluster."""
    from sailplane.workflows.render.composites import render_composite

    rendering = partial(render_composite, composite_resource, composition, observed_resources, xrd)
    _print(rendering, context, [composition, composite_resource])


def render_operation(
    context: typer.Context,
    operation: Annotated[
        str, typer.Argument(help="The file of an Operation, CronOperation or WatchOperation.")
    ],
    functions: Functions = None,
    watched_resource: Annotated[
        str | None,
        typer.Option(
            "--watched-resource",
            "-w",
            metavar="PATH",
            help="The file of the object whose change starts the WatchOperation.",
        ),
    ] = None,
    whole: Annotated[
        bool,
        typer.Option(
            "--include-full-operation", "-o", help="Print the whole Operation, with its spec and metadata."
        ),
    ] = False,
    results: Results = False,
    include_context: IncludeContext = False,
    required: Required = None,
    schemas: Schemas = None,
    context_files: ContextFiles = None,
    context_values: ContextValues = None,
    function_credentials: Credentials = None,
    annotations: Annotations = None,
    source_dir: SourceDir = None,
    function_time_limit: TimeLimit = "20s",  # type: ignore[assignment]
    function_memory_limit: MemoryLimit = 1024,
    timeout: Timeout = "1m",  # type: ignore[assignment]
    project_file: ProjectFile = None,
    cache_dir: CacheDir = None,
    max_concurrency: MaxConcurrency = 8,
    engine: Engine = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Print what an Operation would apply, with no cluster."""
    from sailplane.workflows.render.operations import render_operation

    _print(partial(render_operation, operation, watched_resource), context, [operation])


def _inputs(context: typer.Context) -> "Inputs":
    """Build the render's inputs from the parameters that `render` and `operation render` share."""
    from sailplane.builtin.function_lookup import FunctionSettings
    from sailplane.oci.settings import RegistrySettings
    from sailplane.sandbox.pool import Limits
    from sailplane.workflows.render.inputs import Inputs

    given = context.params
    source_dir, schemas, cache = (_path(given[name]) for name in ("source_dir", "schemas", "cache_dir"))
    limits = Limits(given["function_time_limit"], given["function_memory_limit"] << 20)
    return Inputs(
        functions=given["functions"],
        function_annotations=_pairs(given["annotations"], "--function-annotations"),
        credentials=given["function_credentials"],
        required=list(given["required"] or ()),
        schemas=schemas,
        context_files=_pairs(given["context_files"], "--context-files"),
        context_values=_pairs(given["context_values"], "--context-values"),
        include_results=given["results"],
        include_context=given["include_context"],
        include_whole=given["whole"],
        timeout=given["timeout"],
        settings=FunctionSettings(source_dir, limits, registries=RegistrySettings(cache=cache)),
        say=_say_warnings if given["quiet"] else say,
    )


def _path(given: str | None) -> Path | None:
    return Path(given) if given else None


def _say_warnings(text: str) -> None:
    if text.startswith("warning: "):
        say(text)


def _pairs(entries: list[str] | None, flag: str) -> dict[str, str]:
    parts = [entry.partition("=") for entry in entries or ()]
    if not all(key and equals for key, equals, _ in parts):
        raise typer.BadParameter("expected KEY=VALUE", param_hint=flag)
    return {key: value for key, _, value in parts}


def _print(
    rendering: Callable[["Inputs"], Awaitable[list[dict[str, Any]]]],
    context: typer.Context,
    paths: list[str | None],
) -> None:
    from sailplane.formats.yaml import dump
    from sailplane.workflows.render.project import project_for, within

    async def work() -> list[dict[str, Any]]:
        project = project_for(_path(context.params["project_file"]), paths)
        async with within(project, _inputs(context)) as inputs:
            return await rendering(inputs)

    documents = run(work())
    for document in documents if context.params["verbose"] else ():
        say(f"Rendered {document['kind']} {document.get('metadata', {}).get('name', '')}".rstrip())
    sys.stdout.buffer.write("".join(f"---\n{dump(each, sort_keys=True)}" for each in documents).encode())
