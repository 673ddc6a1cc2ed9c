"""Fetches a KCL program and its dependencies, from the sources that function-kcl's input and kcl.mod can name."""

import os
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from sailplane.builtin.functions.kcl.kcl_mod import MOD_FILE, ModFile, Module, import_name
from sailplane.builtin.functions.modules import Location, Modules
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Transient
from sailplane.programs.git import without_login

_REMOTE = re.compile(r"((oci|git|https?)://|git::|git@|(github|gitlab)\.com/|bitbucket\.org/)\S+")
_FORGE = re.compile(r"(?:https://)?((?:github\.com|gitlab\.com|bitbucket\.org)/[^/?]+/[^/?]+)([^?]*)(\?.*)?")
MOST_MODULES = 100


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


async def fetch_program(source: str, credentials: Credentials, modules: Modules) -> tuple[Module, str]:
    """The fetched files, and the path of the program within them."""
    location, path = locate(source)
    root = await _fetch(credentials.given_to(location), modules)
    return Module(root, root), path


async def fetch_dependencies(
    declared: str,
    program: Module | None,
    credentials: Credentials,
    modules: Modules,
    served: Mapping[str, Module],
) -> dict[str, Module]:
    """Fetch the dependencies transitively, except those that are `served`. The keys are the names to import.

    The input's `declared` lines come first. Otherwise the first mention picks the version, unless the program's lock
    file does.
    """
    header = "" if re.search(r"^\s*\[dependencies\]", declared, re.M) else "[dependencies]\n"
    pending: deque[tuple[ModFile, Module | None]] = deque([(ModFile(header + declared, ""), None)])
    if program:
        pending.append((program.mod, program))
    locked = program.lock.dependencies if program else {}
    found = dict(served)
    while pending:
        mod, owner = pending.popleft()
        for name, fields in _dependencies(mod, owner).items():
            if import_name(name) in found:
                continue
            if len(found) >= MOST_MODULES:
                raise SailplaneError(f"they come to more than {MOST_MODULES} modules")
            try:
                if "path" in fields:
                    module = _local(name, fields["path"], owner)
                else:
                    is_direct = owner is None or owner is program
                    location = _location(name, fields, locked.get(name, {}), is_direct)
                    module = await _remote(name, fields, credentials.given_to(location), modules)
            except SailplaneError as error:
                kind = Transient if isinstance(error, Transient) else SailplaneError
                raise kind(mod.at(name, str(error)) if owner else str(error)) from None
            found[import_name(name)] = module
            pending.append((module.mod, module))
    return found


def _dependencies(mod: ModFile, owner: Module | None) -> dict[str, dict[str, str]]:
    try:
        return mod.dependencies
    except SailplaneError:
        if owner:
            raise
        raise SailplaneError('they must be lines such as k8s = "1.31"') from None


def _local(name: str, path: str, owner: Module | None) -> Module:
    if owner is None:
        raise SailplaneError(f"{name} names a path, which only a module's own kcl.mod may")
    return replace(owner, folder=owner.path(path))


def _location(name: str, fields: Mapping[str, str], locked: Mapping[str, str], is_direct: bool) -> Location:
    """The lock file gives the version of a dependency's dependency, and of one whose version is left open."""
    if "git" in fields:
        given = fields.get("tag") or fields.get("commit") or ""
        pinned = locked.get("commit") or locked.get("git_tag") or ""
        version = (given or pinned) if is_direct else (pinned or given)
        return Location("git", fields["git"], version or fields.get("branch", ""))
    given, pinned = fields.get("tag") or fields.get("version", ""), locked.get("oci_tag", "")
    usual = f"{os.environ.get('KPM_REG', 'ghcr.io')}/{os.environ.get('KPM_REPO', 'kcl-lang')}/{name}"
    version = (given or pinned) if is_direct else (pinned or given)
    return Location("oci", fields.get("oci", usual).removeprefix("oci://"), version)


async def _remote(name: str, fields: Mapping[str, str], location: Location, modules: Modules) -> Module:
    root = await _fetch(location, modules)
    whole = Module(root, root, {str(root): f"the module {name}: "})
    if "package" not in fields:
        return whole
    held = (replace(whole, folder=each.parent) for each in sorted(root.rglob(MOD_FILE)))
    return next((each for each in held if each.mod.name == fields["package"]), whole)


async def _fetch(location: Location, modules: Modules) -> Path:
    try:
        return (await modules.fetch(location)).resolve()
    except (SailplaneError, OSError, ValueError) as error:
        raise Transient(f"cannot fetch the KCL module {_shown(location)}: {error}") from None


def _shown(location: Location) -> str:
    try:
        return urlsplit(without_login(location.url))._replace(query="").geturl()
    except ValueError:
        return "a URL that is not valid"
