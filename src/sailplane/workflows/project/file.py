"""Finds and reads a project's file. Both formats give the same `Project`."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from sailplane.api.kinds import IMAGE_CONFIG, PROVIDER
from sailplane.api.objects import Obj, dig, name_of
from sailplane.api.schemas.model_crds import schema_of
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import format_path
from sailplane.formats.images import is_digest, is_tag, parse_image
from sailplane.formats.text import did_you_mean
from sailplane.formats.versions import parse_range
from sailplane.workflows.manifests import Location, Manifest, read_objects
from sailplane.workflows.project.spec import (
    CrossplaneSpec,
    DependencySpec,
    DependsOn,
    Paths,
    Spec,
    UpboundSpec,
    Xpkg,
)

CROSSPLANE_FILE, UPBOUND_FILE = "crossplane-project.yaml", "upbound.yaml"
FILE_NAMES = (CROSSPLANE_FILE, UPBOUND_FILE)
API_VERSION = "dev.crossplane.io/v1alpha1"
_FORMATS: dict[str, type[CrossplaneSpec | UpboundSpec]] = {
    API_VERSION: CrossplaneSpec,
    "meta.dev.upbound.io/v1alpha1": UpboundSpec,
    "meta.dev.upbound.io/v2alpha1": UpboundSpec,
}
_SOURCES = {"xpkg": ("xpkg",), "crd": ("git", "http"), "k8s": ("k8s",)}
_FUNCTION_NAME = re.compile(r"_?[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*")


@dataclass(frozen=True, slots=True)
class Dependency:
    spec: DependencySpec
    """Exactly one of its sources is set."""
    at: Location
    """Its place in the project's file, for `Manifest.error`."""


@dataclass(frozen=True, slots=True)
class Project:
    root: Path
    """The project's folder, as the user would write it. `inside` gives real paths."""
    manifest: Manifest
    spec: Spec
    dependencies: Sequence[Dependency]
    image_configs: Sequence[Obj]
    """Whole ImageConfig objects."""
    warnings: Sequence[str]

    @property
    def name(self) -> str:
        return name_of(self.manifest.obj)

    @property
    def file(self) -> Path:
        return Path(self.manifest.document.source)

    @property
    def repository(self) -> str:
        return self.spec.repository

    @property
    def is_upbound(self) -> bool:
        return isinstance(self.spec, UpboundSpec)

    @property
    def runtime_packages(self) -> list[tuple[Dependency, Xpkg]]:
        """The dependencies that are installed with the project, and do not only lend it their kinds."""
        return [
            (each, package)
            for each in self.dependencies
            if (package := each.spec.xpkg) and not package.api_only
        ]

    def folder(self, part: str) -> Path:
        """The folder of `apis`, `functions`, `examples`, `tests`, `operations` or `schemas`. It may not exist."""
        default = ".up" if part == "schemas" and self.is_upbound else part
        folder = self.root / (getattr(self.spec.paths or Paths(), part) or default)
        with _errors_at(self.manifest, "spec", "paths", part):
            self.inside(folder)
        return folder

    def inside(self, path: Path) -> Path:
        """Return the real path. Raise if it lies outside the project, also by way of a link."""
        if "\0" in str(path):
            raise SailplaneError(f"{str(path)!r} is not a valid path.")
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(os.path.realpath(self.root)):
            raise SailplaneError(f"{path} leads out of the project. Move what it names into the project.")
        return real


def project_file_in(folder: Path) -> Path | None:
    """A folder that has both files is read as Crossplane's command line reads it."""
    return next((folder / name for name in FILE_NAMES if os.path.lexists(folder / name)), None)


def find_project(start: Path) -> Project | None:
    """The project that holds `start`. The search goes upwards, and ends at the top of a Git repository."""
    start = Path(os.path.normpath(start.absolute()))
    for folder in (start, *start.parents):
        if file := project_file_in(folder):
            return load_project(Path(os.path.relpath(file)))
        if os.path.lexists(folder / ".git"):
            break
    return None


def require_project(file: Path | None) -> Project:
    """The project that --project-file names, or else the one that holds the current folder."""
    if project := load_project(file) if file else find_project(Path()):
        return project
    raise SailplaneError(
        f"there is no {CROSSPLANE_FILE} or {UPBOUND_FILE} in this folder or above it. "
        "Go to a project, or start one with `sailplane project init NAME`"
    )


def load_project(file: Path) -> Project:
    if file.is_dir():
        file = project_file_in(file) or file / CROSSPLANE_FILE
    if not Path(os.path.realpath(file)).is_relative_to(os.path.realpath(file.parent)):
        raise SailplaneError(f"{file} is a link that leads out of the project. Put the file itself there.")
    warnings: list[str] = []
    found = read_objects(str(file), warnings.append)
    if len(found) != 1:
        raise SailplaneError(
            f"{file}:1: it must hold one object of the kind Project, and holds {len(found)}."
        )
    (manifest,) = found
    spec = _spec_of(manifest)
    warnings += _unknown_fields(manifest, manifest.obj["spec"], schema_of(type(spec)), ("spec",))
    dependencies = list(_dependencies(manifest, spec))
    project = Project(file.parent, manifest, spec, dependencies, _image_configs(manifest, spec), warnings)
    _check(project)
    return project


def _spec_of(manifest: Manifest) -> CrossplaneSpec | UpboundSpec:
    if manifest.obj["kind"] != "Project":
        raise manifest.error("kind must be Project.", "kind")
    if (model := _FORMATS.get(manifest.obj["apiVersion"])) is None:
        raise manifest.error(f"apiVersion must be one of {', '.join(_FORMATS)}.", "apiVersion")
    manifest.require_name()
    return _decoded(manifest, manifest.obj.get("spec"), model, ("spec",))  # type: ignore[no-any-return]


def _decoded(manifest: Manifest, value: Any, model: Any, at: Location) -> Any:
    try:
        return msgspec.convert(_without_nulls(value or {}), model)
    except msgspec.ValidationError as error:
        problem, _, inner = str(error).partition(" - at `$")
    at += tuple(int(index) if index else key for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", inner))
    if missing := re.fullmatch(r"Object missing required field `(.+)`", problem):
        raise manifest.error(f"{format_path((*at, missing[1]))} is missing. Add it.", *at)
    schema = schema_of(model)
    for step in at[at.index("spec") + 1 :]:
        schema = schema.get("items", {}) if isinstance(step, int) else dig(schema, "properties", step) or {}
    if choices := schema.get("enum"):
        problem = f"It must be one of {', '.join(choices)}"
    elif schema.get("type") == "string" and problem.endswith(("`int`", "`float`", "`bool`")):
        problem = "It must be a string. Put it in quotes"
    raise manifest.error(f"{format_path(at)}: {problem}.", *at)


def _without_nulls(value: Any) -> Any:
    """A field with no value counts as absent, as it does upstream."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value


def _unknown_fields(manifest: Manifest, value: Any, schema: Obj, at: Location) -> Iterator[str]:
    """Upstream ignores an unknown field, so that a project with one works there and must work here."""
    for index, item in enumerate(value) if isinstance(value, list) else ():
        yield from _unknown_fields(manifest, item, schema.get("items", {}), (*at, index))
    known = schema.get("properties", {})
    for key, item in value.items() if known and isinstance(value, dict) else ():
        if key in known:
            yield from _unknown_fields(manifest, item, known[key], (*at, key))
        else:
            problem = (
                f"{format_path((*at, key))} is not a known field, and is ignored.{did_you_mean(key, known)}"
            )
            yield f"warning: {manifest.error(problem, *at, key)}"


def _dependencies(manifest: Manifest, spec: CrossplaneSpec | UpboundSpec) -> Iterator[Dependency]:
    if isinstance(spec, CrossplaneSpec):
        key, listed = "dependencies", spec.dependencies
    else:
        for index, package in enumerate(spec.depends_on or ()):
            yield _package(manifest, package, ("spec", "dependsOn", index))
        key, listed = "apiDependencies", spec.api_dependencies
    for index, each in enumerate(listed or ()):
        given = [name for names in _SOURCES.values() for name in names if getattr(each, name)]
        if len(given) != 1 or given[0] not in _SOURCES[each.type]:
            wanted = " or ".join(_SOURCES[each.type])
            problem = (
                f"a dependency of the type {each.type} must have the field {wanted}, and no other source."
            )
            raise manifest.error(problem, "spec", key, index)
        yield Dependency(each, ("spec", key, index))


def _package(manifest: Manifest, given: DependsOn, at: Location) -> Dependency:
    named = {"Provider": given.provider, "Function": given.function, "Configuration": given.configuration}
    named = {kind: image for kind, image in (named | {given.kind or "": given.package}).items() if image}
    if len(named) != 1 or "" in named:
        raise manifest.error("a dependency must name one package, by the fields kind and package.", *at)
    ((kind, image),) = named.items()
    fields = {"apiVersion": given.api_version or PROVIDER.api_version, "kind": kind, "package": image}
    return Dependency(DependencySpec("xpkg", msgspec.convert(fields | {"version": given.version}, Xpkg)), at)


def _image_configs(manifest: Manifest, spec: CrossplaneSpec | UpboundSpec) -> list[Obj]:
    if isinstance(spec, CrossplaneSpec):
        key, specs = "imageConfigs", [each.get("spec") for each in spec.image_configs or ()]
    else:
        key, specs = "imageConfig", list(spec.image_config or ())
    configs = []
    for index, each in enumerate(specs):
        matches, prefix = dig(each, "matchImages"), dig(each, "rewriteImage", "prefix")
        prefixes = [dig(match, "prefix") for match in matches] if isinstance(matches, list) else []
        if not prefixes or not all(isinstance(text, str) for text in (*prefixes, prefix or "")):
            problem = "an image config needs matchImages, each with a prefix, and rewriteImage.prefix."
            raise manifest.error(problem, "spec", key, index)
        header = {"apiVersion": IMAGE_CONFIG.api_version, "kind": IMAGE_CONFIG.kind}
        configs.append(header | {"metadata": {"name": f"{name_of(manifest.obj)}-{index}"}, "spec": each})
    return configs


def _check(project: Project) -> None:
    manifest = project.manifest
    with _errors_at(manifest, "spec", "repository"):
        _require_repository(project.repository)
    if not project.spec.architectures:
        raise manifest.error("spec.architectures is empty. Name one, such as amd64.", "spec", "architectures")
    for part in Paths.__struct_fields__:
        project.folder(part)
    _check_functions(project)
    for dependency in project.dependencies:
        if package := dependency.spec.xpkg:
            with _errors_at(manifest, *dependency.at):
                _require_repository(package.package)
                if not (is_digest(package.version) or is_tag(package.version)):
                    parse_range(package.version)


def _check_functions(project: Project) -> None:
    names = set()
    for index, each in enumerate(project.spec.functions or ()):
        with _errors_at(project.manifest, "spec", "functions", index):
            source = each.tarball if each.source == "Tarball" else each.directory
            if source is None or (each.tarball and each.directory):
                raise SailplaneError(f"it must have the field {each.source.lower()}, and no other source.")
            require_function_name(source.name)
            if source.name in names:
                raise SailplaneError(f"the name {source.name} is taken. Give each function its own.")
            names.add(source.name)
            if each.tarball:
                if not each.tarball.path_prefix:
                    raise SailplaneError("its pathPrefix is empty. Write the start of its images' paths.")
                project.inside(project.root / each.tarball.path_prefix)


def require_function_name(name: str) -> None:
    """The name becomes the end of the function's repository."""
    if not _FUNCTION_NAME.fullmatch(name):
        raise SailplaneError(
            f"{name!r} cannot be a function's name. Use lower-case letters and digits, joined by '-'."
        )


def _require_repository(text: str) -> None:
    image = parse_image(text)
    if image.tag or image.digest:
        raise SailplaneError(f"it must name a repository without a version. Write {image.name}")


@contextmanager
def _errors_at(manifest: Manifest, *at: str | int) -> Iterator[None]:
    try:
        yield
    except SailplaneError as error:
        raise manifest.error(f"{format_path(at)}: {error}", *at) from None
