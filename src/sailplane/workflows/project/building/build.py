"""`project build`: the Configuration package, and a Function package for each embedded function."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

from sailplane.api.kinds import CONFIGURATION, FUNCTION
from sailplane.api.objects import SECRET, Obj, annotations_of, clone, dig, labels_of
from sailplane.errors import SailplaneError
from sailplane.oci import xpkg
from sailplane.oci.building import LocalImage
from sailplane.oci.client import Registries
from sailplane.workflows.concurrency import for_each
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.project.building.checks import check_sources, refuse_credentials
from sailplane.workflows.project.building.documents import index_of, normalized
from sailplane.workflows.project.building.package_file import BuiltProject
from sailplane.workflows.project.building.runtimes import Runtimes
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.functions import EmbeddedFunction, declared_functions
from sailplane.workflows.project.generating.editors import refresh_models
from sailplane.workflows.project.objects import manifests_in
from sailplane.workflows.project.opening import OpenProject
from sailplane.workflows.xpkg.build import as_package, check_objects

_ANY_V2 = ">=v2.0.0-rc.0"


async def build_project(opened: OpenProject, repository: str, output: Path, concurrency: int = 8) -> None:
    project = opened.project
    functions = declared_functions(project)
    moved = [replace(each, repository=f"{repository}_{each.name}") for each in functions]
    _require_distinct(moved)
    new_names = {old.object_name: new.object_name for old, new in zip(functions, moved, strict=True)}
    objects = [_renamed(each.obj, new_names) for each in _packaged(opened)]
    examples = _examples(opened)
    await check_sources(opened)
    for each in functions:
        await refuse_credentials(opened, each)
    images = {each.repository: list[LocalImage]() for each in moved}
    with tempfile.TemporaryDirectory() as scratch:
        async with aclosing(Registries(opened.registries)) as registries:
            runtimes = Runtimes(opened, registries, Path(scratch))

            async def build(function: EmbeddedFunction) -> None:
                opened.say(f"Building the function {function.name}.")
                meta = _function_meta(project, function)
                images[function.repository] += [
                    normalized(
                        as_package(await runtimes.of(function, each), [meta], (), runtimes.new_folder())
                    )
                    for each in dict.fromkeys(project.spec.architectures)
                ]

            await for_each(moved, build, concurrency)
        contents = [_configuration_meta(project, images), *objects]
        configuration = normalized(as_package(LocalImage.empty(), contents, examples, Path(scratch)))
        BuiltProject(repository, configuration, images).write(output)
    await refresh_models(opened)


def _require_distinct(functions: Sequence[EmbeddedFunction]) -> None:
    first: dict[str, EmbeddedFunction] = {}
    for function in functions:
        if (other := first.setdefault(function.object_name, function)) is not function:
            raise SailplaneError(
                f"the functions {other.name} and {function.name} would both be installed as {function.object_name}, "
                "since a Function's name ends after 63 characters. Use a shorter repository, or rename one"
            )


def _packaged(opened: OpenProject) -> list[Manifest]:
    meta, kept = xpkg.read_meta(_configuration_meta(opened.project, {})), []
    for manifest in opened.apis():
        try:
            xpkg.check_kind(meta, manifest.obj)
        except SailplaneError as error:
            opened.say(f"warning: {manifest.where()}: {error}. It is left out.")
        else:
            kept.append(manifest)
    check_objects(meta, kept)
    return kept


def _examples(opened: OpenProject) -> list[Obj]:
    """Examples are published with the package, and a Secret among them often has someone's real credentials."""
    kept = []
    for manifest in manifests_in(opened.project, "examples", opened.say):
        if manifest.gvk == SECRET:
            opened.say(f"warning: {manifest.error('a Secret is left out of the package.')}")
        else:
            kept.append(manifest.obj)
    return kept


def _renamed(obj: Obj, new_names: Mapping[str, str]) -> Obj:
    """A Function is named after its repository, so pipelines must follow when that changes."""
    obj = clone(obj)
    steps = dig(obj, "spec", "pipeline") or dig(obj, "spec", "operationTemplate", "spec", "pipeline")
    for step in steps if isinstance(steps, list) else ():
        if isinstance(name := dig(step, "functionRef", "name"), str):
            step["functionRef"]["name"] = new_names.get(name, name)
    return obj


def _configuration_meta(project: Project, functions: Mapping[str, Sequence[LocalImage]]) -> Obj:
    spec = project.spec
    needed: list[tuple[str, str, str]] = [
        (each.kind, each.package, each.version) for _, each in project.runtime_packages
    ]
    needed += [(FUNCTION.kind, name, index_of(images).digest) for name, images in functions.items()]
    depends_on = [
        {"apiVersion": FUNCTION.api_version, "kind": kind, "package": package, "version": version}
        for kind, package, version in needed
    ]
    crossplane = {"version": (spec.crossplane and spec.crossplane.version) or _ANY_V2}
    meta = _meta(project, CONFIGURATION.kind, project.name, description=spec.description, readme=spec.readme)
    return meta | {"spec": {"crossplane": crossplane, "dependsOn": depends_on}}


def _function_meta(project: Project, function: EmbeddedFunction) -> Obj:
    description = f"The function {function.name} of the project {project.name}"
    meta = _meta(project, FUNCTION.kind, f"{project.name}-{function.name}", description=description)
    return meta | {"spec": {"capabilities": ["composition", "operation"]}}


def _meta(project: Project, kind: str, name: str, **about: str) -> Obj:
    spec, given = project.spec, project.manifest.obj
    about |= {"maintainer": spec.maintainer, "source": spec.source, "license": spec.license}
    described = {f"meta.crossplane.io/{key}": text for key, text in about.items() if text}
    annotations = {**annotations_of(given), **(spec.annotations or {}), **described}
    metadata = {"name": name, "labels": dict(labels_of(given)), "annotations": annotations}
    return {
        "apiVersion": f"{xpkg.META_GROUP}/v1",
        "kind": kind,
        "metadata": {key: value for key, value in metadata.items() if value},
    }
