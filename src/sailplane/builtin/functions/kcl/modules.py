"""Fetches a KCL program and its dependencies, from the sources that function-kcl's input and kcl.mod can name."""

import os
import re
import tomllib
from collections import deque
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from sailplane.api.objects import Obj, dig
from sailplane.builtin.functions.modules import Location, Modules
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.pipeline.contract import Transient
from sailplane.programs.git import without_login

_REMOTE = re.compile(r"((oci|git|https?)://|git::|git@|(github|gitlab)\.com/|bitbucket\.org/)\S+")
_FORGE = re.compile(r"(?:https://)?((?:github\.com|gitlab\.com|bitbucket\.org)/[^/?]+/[^/?]+)([^?]*)(\?.*)?")
_MOST_MODULES = 100


@dataclass(frozen=True, slots=True)
class Credentials:
    url: str = ""
    """The registry or Git server that the credentials are for. If empty, the one that hosts the program."""
    username: str = ""
    password: str = field(default="", repr=False)

    def given_to(self, location: Location) -> Location:
        is_theirs = self.username and host_of(self.url) == host_of(location.url)
        return replace(location, username=self.username, password=self.password) if is_theirs else location


def is_remote(source: str) -> bool:
    return bool(_REMOTE.fullmatch(source.strip()))


def host_of(url: str) -> str:
    return url.rpartition("://")[2].partition("/")[0].rpartition("@")[2]


def locate(source: str) -> tuple[Location, str]:
    """Parse a remote source into its location and the path within it."""
    if forge := _FORGE.fullmatch(source):
        source = f"git::https://{forge[1]}//{forge[2].lstrip('/')}{forge[3] or ''}"
    address, _, query = source.partition("?")
    given = dict(parse_qsl(query))
    version = next((given[key] for key in ("tag", "ref", "commit", "branch") if key in given), "")
    if address.startswith("oci://"):
        return Location("oci", address.removeprefix("oci://"), version), ""
    if address.startswith("http") and not re.search(r"\.git(/|$)", address):
        return Location("http", source), ""
    scheme, separator, rest = address.removeprefix("git::").rpartition("://")
    repository, _, path = rest.partition("//")
    return Location("git", scheme + separator + repository, version), path


async def fetch_program(source: str, credentials: Credentials, modules: Modules) -> tuple[Path, list[Path]]:
    """The module's folder, and the files to run."""
    location, path = locate(source)
    root = await _fetch(replace(credentials, url=credentials.url or location.url).given_to(location), modules)
    if (target := _within(root, root / path)).is_file():
        return target.parent, [target]
    entries = dig(_manifest(target), "profile", "entries")
    files = [_within(root, target / str(each)) for each in entries or ()] or [
        each for each in sorted(target.glob("*.k")) if not each.name.endswith("_test.k")
    ]
    if not files or not all(each.is_file() for each in files):
        raise SailplaneError("it holds no KCL program, or lacks an entry that its kcl.mod names")
    return target, files


async def fetch_dependencies(
    declared: str, program: Path | None, credentials: Credentials, modules: Modules
) -> dict[str, str]:
    """Fetch the dependencies transitively, and return their folders by name. The first mention picks the version."""
    try:
        table = tomllib.loads(declared)
    except tomllib.TOMLDecodeError as error:
        raise SailplaneError(f'they must be lines such as k8s = "1.31": {error}') from None
    pending = deque([(table.get("dependencies", table), None), (_needs(program), program)])
    found: dict[str, str] = {}
    while pending:
        needs, folder = pending.popleft()
        for name, wanted in needs.items() if isinstance(needs, dict) else ():
            if (imported := name.replace("-", "_")) in found:
                continue
            if len(found) >= _MOST_MODULES:
                raise SailplaneError(f"they come to more than {_MOST_MODULES} modules")
            root = await _dependency(name, wanted, folder, credentials, modules)
            found[imported] = str(root)
            pending.append((_needs(root), root))
    return found


async def _dependency(
    name: str, wanted: Any, folder: Path | None, credentials: Credentials, modules: Modules
) -> Path:
    fields = {
        key: str(value)
        for key, value in (wanted if isinstance(wanted, dict) else {"version": wanted}).items()
    }
    version = next((fields[key] for key in ("tag", "commit", "branch") if key in fields), "")
    if "path" in fields:
        if folder is None:
            raise SailplaneError(f"{name} names a path, which only a module's own kcl.mod may")
        own = modules.folder() / folder.relative_to(modules.folder()).parts[0]
        return _within(own, folder / fields["path"])
    if "git" in fields:
        location = Location("git", fields["git"], version)
    else:
        usual = f"{os.environ.get('KPM_REG', 'ghcr.io')}/{os.environ.get('KPM_REPO', 'kcl-lang')}/{name}"
        location = Location(
            "oci", fields.get("oci", usual).removeprefix("oci://"), version or fields.get("version", "")
        )
    root = await _fetch(credentials.given_to(location), modules)
    if "package" not in fields:
        return root
    held = (each.parent for each in sorted(root.rglob("kcl.mod")))
    return next((each for each in held if dig(_manifest(each), "package", "name") == fields["package"]), root)


async def _fetch(location: Location, modules: Modules) -> Path:
    try:
        return await modules.fetch(location)
    except (SailplaneError, OSError, ValueError) as error:
        raise Transient(f"KCL: cannot fetch {_shown(location)}: {error}") from None


def _shown(location: Location) -> str:
    try:
        return urlsplit(without_login(location.url))._replace(query="").geturl()
    except ValueError:
        return "a URL that is not valid"


def _within(root: Path, path: Path) -> Path:
    if not (resolved := Path(os.path.normpath(path))).is_relative_to(root):
        raise SailplaneError("a path leads out of its module")
    return resolved


def _manifest(folder: Path) -> Obj:
    try:
        return tomllib.loads(decode_text((folder / "kcl.mod").read_bytes(), "a kcl.mod"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise SailplaneError(f"a kcl.mod cannot be read: {error}") from None


def _needs(folder: Path | None) -> Any:
    return _manifest(folder).get("dependencies") if folder else None
