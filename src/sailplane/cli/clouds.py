"""The flags that every cloud has, such as --gcp-profile. A command gets them from the decorator `cloud_flags`."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple

import typer

CloudFlags = dict[str, dict[str, str]]
"""The flags that were given, by family and then by the field of `CloudSettings`."""


class _Family(NamedTuple):
    title: str
    plugin_version: str
    """An example, with the major version that the catalog was made for."""
    profile: str = ""
    """What --<family>-profile takes. Empty for a family that shares the emulator and the login of another."""
    login: str = ""


# This repeats names from builtin/table.py, whose imports would slow --help down.
FAMILIES = {
    "aws": _Family("AWS", "6.46.0", "NAME", "this profile of your own AWS configuration"),
    "gcp": _Family("GCP", "7.33.0", "NAME", "this gcloud configuration of your own, or with `default`"),
    "azure": _Family(
        "Azure", "4.74.0", "SUBSCRIPTION", "your own az login, in this subscription or in its `default` one"
    ),
    "azuread": _Family("Azure AD", "3.8.0"),
}
CLOUDS = tuple(name for name, family in FAMILIES.items() if family.profile)
Emulate = Annotated[
    list[str] | None,
    typer.Option(
        metavar=f"[{'|'.join(CLOUDS)}]",
        help="Run an emulator of this cloud, and never call the real one. You can repeat this flag.",
    ),
]


def _plugin_version(example: str) -> typer.models.OptionInfo:
    major = example.partition(".")[0]

    def parse(text: str) -> str:
        if not re.fullmatch(rf"{major}\.\d+\.\d+", text, re.ASCII):
            raise typer.BadParameter(
                f"expected a version of the form {example}; other major versions have other fields"
            )
        return text

    option: typer.models.OptionInfo = typer.Option(parser=parse, metavar=f"{major}.X.Y")
    return option


def _options(runs_controllers: bool) -> Iterator[tuple[str, str, typer.models.OptionInfo]]:
    for name, family in FAMILIES.items():
        title = family.title
        if runs_controllers and family.profile:
            variable, text = (
                f"SAILPLANE_{name.upper()}_EMULATOR",
                f"Send every {title} call to the emulator at this URL.",
            )
            yield name, "emulator", typer.Option(metavar="URL", envvar=variable, help=text)
        if family.profile:
            text = f"{'Reach' if runs_controllers else 'Read'} {title} with {family.login}."
            yield name, "profile", typer.Option(metavar=family.profile, help=text)
        if runs_controllers:
            option = _plugin_version(family.plugin_version)
            option.help = f"Use this version of the Terraform {title} plugin."
            yield name, "plugin_version", option


def cloud_flags(*, runs_controllers: bool = False) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Replace a command's keyword parameter `clouds` with the flags, and pass their values as `CloudFlags`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        options, signature = list(_options(runs_controllers)), inspect.signature(command)

        @functools.wraps(command)
        def with_flags(**arguments: Any) -> None:
            clouds: CloudFlags = {}
            for name, field, _ in options:
                if value := arguments.pop(f"{name}_{field}"):
                    clouds.setdefault(name, {})[field] = value
            command(**arguments, clouds=clouds)

        parameters = list(signature.parameters.values())
        at = list(signature.parameters).index("clouds")
        parameters[at : at + 1] = [
            parameters[at].replace(
                name=f"{name}_{field}", default=None, annotation=Annotated[str | None, option]
            )
            for name, field, option in options
        ]
        with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_flags

    return decorate


def profiles_in(clouds: CloudFlags) -> dict[str, str]:
    return {name: given["profile"] for name, given in clouds.items() if "profile" in given}


def parse_emulated(values: list[str]) -> tuple[str, ...]:
    """The clouds that --emulate names. It repeats, and takes lists such as `aws,gcp`."""
    names = [name.strip() for value in values for name in value.split(",")]
    if unknown := [name for name in names if name not in CLOUDS]:
        choices = ", ".join(map(repr, CLOUDS))
        raise typer.BadParameter(f"{unknown[0]!r} is not one of {choices}.", param_hint="'--emulate'")
    return tuple(name for name in CLOUDS if name in names)
