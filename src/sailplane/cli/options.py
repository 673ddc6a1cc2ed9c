"""The flags, and the helpers for output, that several commands share."""

import re
from collections.abc import Coroutine, Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from typer.core import TyperCommand

from sailplane.errors import SailplaneError

_T = TypeVar("_T")
Kubeconfig = Annotated[
    Path | None, typer.Option(help="The kubeconfig file of the cluster to use.", show_default=False)
]
Context = Annotated[str | None, typer.Option(help="The kubeconfig's context to use.", show_default=False)]
Dir = Annotated[
    Path | None,
    typer.Option(
        "--dir",
        help="The embedded control plane's state folder. Default: $SAILPLANE_DIR, or your data folder.",
        show_default=False,
    ),
]
Plugins = Annotated[
    list[str] | None,
    typer.Option(
        "--provider",
        metavar="terraform://...",
        help="Also use the kinds of this Terraform provider. You can repeat this flag.",
    ),
]


class FilesCommand(TyperCommand):
    """A command that takes its files with -f, as kubectl does. Newcomers often leave that out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.allow_extra_args = any("--filename" in each.opts for each in self.params)
        if (extra := super().parse_args(ctx, args)) and not ctx.resilient_parsing:
            ctx.fail(f"{extra[0]} has no flag before it. If it is a file or a folder, write -f {extra[0]}")
        return extra


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


Output = Annotated[Format, typer.Option("--output", "-o", help="The format of the output.")]


def seconds(text: str) -> float:
    """Parse a positive duration, such as 90s or 5m."""
    from sailplane.formats.durations import parse_duration

    try:
        duration = parse_duration(text)
    except SailplaneError as error:
        raise typer.BadParameter(str(error)) from None
    if duration <= 0:
        raise typer.BadParameter("it must be longer than 0s")
    return duration


def duration(*names: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(*names, parser=seconds, metavar="DURATION", help=help)
    return option


SourceDir = Annotated[
    Path | None,
    typer.Option(
        exists=True,
        file_okay=False,
        resolve_path=True,
        help="The folder from which functions may read templates and KCL.",
    ),
]
CaBundle = Annotated[
    Path | None,
    typer.Option(
        envvar="CA_BUNDLE_PATH",
        exists=True,
        dir_okay=False,
        resolve_path=True,
        help="A file of more CA certificates to trust when connecting to registries.",
    ),
]
ProjectFile = Annotated[
    Path | None,
    typer.Option(
        "--project-file",
        "-f",
        help="The project's file. Default: the nearest crossplane-project.yaml or upbound.yaml.",
        show_default=False,
    ),
]
CacheDir = Annotated[
    Path | None,
    typer.Option(
        file_okay=False,
        # A shell leaves the tilde of `--cache-dir=~/cache` as it is.
        callback=lambda path: path and Path(path).expanduser().resolve(),
        help="The folder in which packages and functions' sources are cached. Default: your cache folder.",
        show_default=False,
    ),
]
TimeLimit = Annotated[
    float, duration(help="How long one run of a KCL or Python program, or of a slow template, may take.")
]
MemoryLimit = Annotated[
    int,
    typer.Option(
        min=256,
        max=2**20,
        metavar="MIB",
        help="How many MiB one run of a KCL or Python program, or of a slow template, may use.",
    ),
]


def run(work: Coroutine[Any, Any, _T]) -> _T:
    """Call `asyncio.run`. The import is deferred to keep `--help` fast."""
    import asyncio

    return asyncio.run(work)


def as_json(value: object) -> str:
    """It escapes the controls that JSON allows and a terminal obeys too, such as a bidi override."""
    import json

    import msgspec

    text = msgspec.json.format(msgspec.json.encode(value, enc_hook=str)).decode()
    return re.sub(
        r"[^\n -~]", lambda each: each[0] if each[0].isprintable() else json.dumps(each[0])[1:-1], text
    )


def print_lines(lines: Iterable[tuple[str, str]]) -> None:
    """Print each text in its colour, which may also be `bold`, `dim` or empty."""
    for colour, text in lines:
        style: dict[str, Any] = {colour: True} if colour in ("bold", "dim") else {"fg": colour or None}
        typer.secho(text, **style)


def say(text: str) -> None:
    """Print progress, a warning or an error to standard error."""
    from sailplane.formats.text import folded

    show(folded(text), err=True)


def show(text: str, err: bool = False) -> None:
    """Print text with its control characters escaped, since it may quote a cluster or a file."""
    from sailplane.formats.text import printable

    typer.echo(printable(text), err=err)
