"""A package's address: an image, `terraform://[host/]namespace/name:version` or `python://entry-point`."""

import re
from typing import NamedTuple

from sailplane.errors import SailplaneError
from sailplane.formats.images import Image, parse_image

TERRAFORM, PYTHON = "terraform://", "python://"

_NAME = r"[a-z0-9](?:[a-z0-9-]{0,38}[a-z0-9])?"
_PLUGIN = re.compile(
    rf"(?:([a-z0-9][a-z0-9.-]{{0,252}}(?::[0-9]{{1,5}})?)/)?([a-z0-9][a-z0-9_-]{{0,63}})/({_NAME})"
    r":v?([0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,9}(?:-[0-9a-z.-]{1,40})?)"
)


class PluginAddress(NamedTuple):
    host: str
    """Empty where the address leaves it out."""
    namespace: str
    name: str
    version: str


def has_scheme(text: str) -> bool:
    return text.startswith((TERRAFORM, PYTHON))


def parse_plugin(text: str) -> PluginAddress:
    if found := _PLUGIN.fullmatch(text.removeprefix(TERRAFORM).lower()):
        return PluginAddress(*found.groups(""))
    raise SailplaneError(
        f"a plugin's address is {TERRAFORM}[registry/]namespace/name:version, with an exact version, "
        f"such as {TERRAFORM}hashicorp/random:3.9.0"
    )


def parse_entry_point(text: str) -> str:
    if re.fullmatch(_NAME, name := text.removeprefix(PYTHON)):
        return name
    raise SailplaneError(
        f"after {PYTHON} comes the name of an entry point, in lower-case letters, digits and '-', with no version"
    )


def parse_package(text: str) -> Image:
    """Any package address as an `Image`. A scheme such as `terraform://` takes the place of the registry."""
    if text.startswith(TERRAFORM):
        *path, version = parse_plugin(text)
        return Image(TERRAFORM[:-1], "/".join(filter(None, path)), version)
    return Image(PYTHON[:-1], parse_entry_point(text)) if text.startswith(PYTHON) else parse_image(text)
