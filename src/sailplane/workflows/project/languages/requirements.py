"""Reads the packages that a Python function requires, from its pyproject.toml and its requirements.txt.

Only names and versions are accepted. An address or a path could make the installer run a build script unconfined, or
reach a host that the user has not chosen.
"""

import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from packaging import requirements
from packaging.utils import canonicalize_name

from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text

SDK = "crossplane-function-sdk-python"
_MODELS = re.compile(
    r"crossplane[-_.]models\b|(-e\s+|--editable[\s=]+)?(file:)?[./]*(\.up|schemas)/python/?$"
)
_HASH = re.compile(r"\s--hash[=\s]+(\w+:[0-9a-fA-F]+)")
_INCLUDE = re.compile(r"(?:-r|--requirement)[=\s]*(.+)")


@dataclass(frozen=True, slots=True)
class Requirement:
    parsed: requirements.Requirement
    place: str
    """Its file and line."""
    hashes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.parsed.name

    @property
    def line(self) -> str:
        return " ".join((str(self.parsed), *(f"--hash={each}" for each in self.hashes)))


def read(files: Mapping[str, bytes], origin: str) -> list[Requirement]:
    """The requirements in a function's files, without the models, which are generated."""
    lines = list(_in_pyproject(files, origin)) or list(_in_list(files, origin, "requirements.txt", set()))
    return [_parsed(text, place) for text, place in lines if not _MODELS.match(text)]


def pinned_sdk(required: Iterable[Requirement]) -> list[int]:
    """The major and minor version of the SDK, if the requirements fix them."""
    for each in required:
        for clause in each.parsed.specifier if each.name == SDK else ():
            if found := re.match(r"===?(\d+)\.(\d+)|~=(\d+)\.(\d+)\.", str(clause)):
                return [int(part) for part in found.groups() if part]
    return []


def _in_pyproject(files: Mapping[str, bytes], origin: str) -> Iterator[tuple[str, str]]:
    name = f"{origin}/pyproject.toml"
    text = decode_text(files.get("pyproject.toml", b""), name)
    try:
        project = tomllib.loads(text).get("project", {})
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        found = re.search(r"at line (\d+)", str(error))
        line = found[1] if found else text.rstrip().count("\n") + 1
        raise SailplaneError(f"{name}:{line}: it is not valid TOML: {error}. Correct it.") from None
    listed = project.get("dependencies", []) if isinstance(project, dict) else None
    position = max(text.find("\ndependencies"), 0) + 1
    line = text.count("\n", 0, position) + 1
    if not (isinstance(listed, list) and all(isinstance(each, str) for each in listed)):
        raise SailplaneError(f"{name}:{line}: project.dependencies must be a list of strings.")
    for each in listed:
        if (start := text.find(each, position)) >= 0:
            line, position = line + text.count("\n", position, start), start
        yield each.strip(), f"{name}:{line}"


def _in_list(files: Mapping[str, bytes], origin: str, name: str, seen: set[str]) -> Iterator[tuple[str, str]]:
    seen.add(name)
    text, start = "", 1
    lines = decode_text(files.get(name, b""), f"{origin}/{name}").splitlines()
    for number, line in enumerate([*lines, ""], start=1):
        text += re.sub(r"(^|\s)#.*", "", line)
        if text.endswith("\\"):
            text = text[:-1]
            continue
        place, text = f"{origin}/{name}:{start}", text.strip()
        if included := _INCLUDE.fullmatch(text):
            other = posixpath.normpath(posixpath.join(posixpath.dirname(name), included[1]))
            if other not in files:
                raise SailplaneError(f"{place}: it includes a file that is not in {origin}. Put it there.")
            yield from () if other in seen else _in_list(files, origin, other, seen)
        elif text:
            yield text, place
        text, start = "", number + 1


def _parsed(text: str, place: str) -> Requirement:
    # An error does not quote the line, since an index's address may hold a password.
    if text.startswith("-") and not text.startswith(("-e", "--editable")):
        raise SailplaneError(
            f"{place}: an installer's option cannot be set here. Set it for your pip or uv instead, "
            "as with PIP_INDEX_URL."
        )
    try:
        parsed = requirements.Requirement(_HASH.sub("", text))
    except requirements.InvalidRequirement:
        parsed = None
    if parsed is None or parsed.url:
        raise SailplaneError(
            f"{place}: a requirement must be a name and versions, such as pyyaml>=6, and no address or path. "
            "Publish the package as a wheel, or link its source into the function's folder."
        )
    # A name such as `x.tar.gz` would be taken for a file.
    parsed.name = canonicalize_name(parsed.name)
    return Requirement(parsed, place, tuple(_HASH.findall(text)))
