"""Adds a dependency to a project's file, or changes the one that it has. The rest of the file stays as it is."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from sailplane.api.kinds import FUNCTION, PROVIDER
from sailplane.api.objects import dig
from sailplane.builtin.table import Builtins, builtin_function, provider_package_for
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.formats.fieldpath import format_path
from sailplane.formats.images import is_digest, is_tag, parse_image
from sailplane.formats.versions import parse_range, parse_version
from sailplane.formats.yaml import dump
from sailplane.formats.yaml.editing import NotEditable, with_value
from sailplane.oci.settings import RegistrySettings
from sailplane.packages.types import identity_of
from sailplane.workflows.manifests import Location
from sailplane.workflows.mirrors import Mirrors, mirror_hint
from sailplane.workflows.project.dependencies.cache import DependencyCache
from sailplane.workflows.project.dependencies.sources import Package, Source, source_of, without_secrets
from sailplane.workflows.project.file import Dependency, Project, load_project
from sailplane.workflows.project.rewriting import rewrite
from sailplane.workflows.project.spec import DependencySpec, Git, Http, Versioned, Xpkg

_ANY_VERSION = ">=v0.0.0"


async def add_dependency(
    project: Project,
    text: str,
    registries: RegistrySettings,
    say: Callable[[str], None],
    *,
    api_only: bool = False,
    git_ref: str = "",
    git_path: str = "",
    git_login: str = "",
) -> Project:
    """Add a package, `k8s:VERSION`, a Git repository or a URL, and return the project as it is then.

    What is not built in is fetched first, so a dependency that does not exist never reaches the file.
    """
    spec = _parsed(text.strip(), git_ref, git_path)
    if api_only and (project.is_upbound or not spec.xpkg):
        raise SailplaneError("--api-only is only for a package in a crossplane-project.yaml. Leave it out")
    if package := spec.xpkg:
        earlier = _same_as(spec, project)
        kept = earlier.spec.xpkg.version if earlier and earlier.spec.xpkg else _ANY_VERSION
        spec = replace(spec, xpkg=replace(package, version=package.version or kept, api_only=api_only))
    if source := source_of(spec):
        cache = DependencyCache(registries, say, Mirrors(project.image_configs), git_login=git_login)
        kind = await _kind_of(source, cache)
        spec = replace(spec, xpkg=spec.xpkg and replace(spec.xpkg, kind=kind))
    # The user may have saved the file during the fetch.
    project = load_project(project.file)
    _write(project, _changes(project, spec))
    return load_project(project.file)


def _parsed(text: str, git_ref: str, git_path: str) -> DependencySpec:
    if git_path and not git_ref:
        raise SailplaneError("--git-path needs --git-ref. Name the branch, the tag or the commit")
    if text.startswith("k8s:") and not git_ref:
        try:
            parse_version(version := text.removeprefix("k8s:"))
        except SailplaneError:
            raise SailplaneError("name the version of Kubernetes, as in k8s:v1.33.0") from None
        return DependencySpec("k8s", k8s=Versioned(version))
    if text.startswith(("http://", "https://")) and "@" in text.split("/")[2]:
        raise SailplaneError(
            f"{without_secrets(text)} has a login in it, which would be saved in the project's file. "
            "Leave it out. For a Git repository, pass --git-token"
        )
    if git_ref:
        return DependencySpec("crd", git=Git(text, git_ref, git_path))
    if text.startswith(("http://", "https://", "ssh://", "git@")):
        if text.endswith(".git") or not text.startswith("http"):
            raise SailplaneError("a Git repository needs --git-ref. Name the branch, the tag or the commit")
        return DependencySpec("crd", http=Http(text))
    repository, version = _split(text)
    # The kind is known only once the package has been found.
    given = Xpkg(api_version=PROVIDER.api_version, kind="Provider", package=repository, version=version)
    return DependencySpec("xpkg", xpkg=given)


def _split(text: str) -> tuple[str, str]:
    """A package's repository, and its range, tag or digest if it has one."""
    if "@" in text or "://" in text:
        image = parse_image(text)
        return image.name, image.digest
    # A colon before the last slash belongs to the registry's port.
    start, slash, last = text.rpartition("/")
    name, _, version = last.partition(":")
    if version and not (is_digest(version) or is_tag(version)):
        parse_range(version)
    return parse_image(start + slash + name).name, version


async def _kind_of(source: Source, cache: DependencyCache) -> str:
    """The kind of a package, and "" for any other source. Raises if it does not exist."""
    image = cache.mirrors.original(source.image) if isinstance(source, Package) else ""
    try:
        if image and builtin_function(image):
            return FUNCTION.kind
        if image and provider_package_for(image):
            await _require_service(image)
            return PROVIDER.kind
        return (await cache.get(source, refresh=True)).kind
    except SailplaneError as error:
        hint = mirror_hint(image)
        raise SailplaneError(f"cannot add {source}: {error}" + (f". {hint}" if hint else "")) from None
    finally:
        await cache.close()


async def _require_service(image: str) -> None:
    from sailplane.managed.provider import ProviderSettings

    if (package := provider_package_for(image)) and package.is_service:
        builtins = Builtins(ProviderSettings())
        try:
            await builtins.provider(package.family).offers(package.name)
        finally:
            await builtins.close()


def _same_as(spec: DependencySpec, project: Project) -> Dependency | None:
    def identity(each: DependencySpec) -> object:
        folder = each.git and (each.git.repository, each.git.path.strip("/"))
        return each.type, each.xpkg and identity_of(each.xpkg.package), folder, each.http

    return next((each for each in project.dependencies if identity(each.spec) == identity(spec)), None)


def _changes(project: Project, spec: DependencySpec) -> dict[Location, Any]:
    """The values to set, by their paths in the file."""
    key = "dependencies" if not project.is_upbound else "dependsOn" if spec.xpkg else "apiDependencies"
    if (earlier := _same_as(spec, project)) is None:
        entry = msgspec.to_builtins(spec)
        index = len(dig(project.manifest.obj, "spec", key) or ())
        return {("spec", key, index): entry["xpkg"] if key == "dependsOn" else entry}
    old, new, changes = msgspec.to_builtins(earlier.spec), msgspec.to_builtins(spec), {}
    for source, field in (("xpkg", "version"), ("xpkg", "apiOnly"), ("git", "ref"), ("k8s", "version")):
        if (value := dig(new, source, field)) != dig(old, source, field):
            within = earlier.at if key == "dependsOn" else (*earlier.at, source)
            changes[*within, field] = value if value is not None else False
    return changes


def _write(project: Project, changes: dict[Location, Any]) -> None:
    file = project.inside(project.file)
    text = decode_text(file.read_bytes(), str(project.file))
    for path, value in changes.items():
        try:
            text = with_value(text, path, value)
        except NotEditable as error:
            problem = f"the file was not changed, since {error}. Set {format_path(path)} yourself, to:\n{dump(value)}"
            raise project.manifest.error(problem.rstrip(), *path) from None
    if changes:
        rewrite(file, text)
