"""Reads the CompositionTest documents that users write."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from sailplane.api.objects import Obj, name_of
from sailplane.api.schemas.model_crds import Model, decode
from sailplane.errors import SailplaneError
from sailplane.workflows.manifests import Location, Manifest, files_under, objects_in, read_objects
from sailplane.workflows.project.file import Project

GROUP = "test.sailplane.dev"
API_VERSION, KIND = f"{GROUP}/v1alpha1", "CompositionTest"


class _Strict(Model, forbid_unknown_fields=True):
    pass


class Expected(_Strict):
    resources: dict[str, Obj] = msgspec.field(default_factory=dict)
    """Expected resources, by their names in the Composition. Only the fields that are given are compared."""
    absent: list[str] = msgspec.field(default_factory=list)
    count: int | None = None
    composite: Obj | None = None
    error: str = ""
    snapshot: str = ""


class Spec(_Strict):
    composite: str | Obj
    setup: list[str | Obj] = msgspec.field(default_factory=list)
    """The Composition, and whatever else a cluster would hold, beyond what a project has."""
    observed: list[str | Obj] = msgspec.field(default_factory=list)
    expect: Expected = msgspec.field(default_factory=Expected)
    validate: bool = True
    live: bool = False
    timeout: str = "5m"


@dataclass(frozen=True, slots=True)
class Case:
    manifest: Manifest
    spec: Spec

    @property
    def name(self) -> str:
        return name_of(self.manifest.obj)

    @property
    def file(self) -> Path:
        return Path(self.manifest.document.source)

    def path_of(self, given: str) -> Path:
        """Return the path that the case names. Messages show it, so it loses each `..` that does not follow a link."""
        path = self.file.parent / given
        short = Path(os.path.normpath(path))
        return short if os.path.realpath(short) == os.path.realpath(path) else path

    def objects(self, key: str, warn: Callable[[str], None]) -> list[Manifest]:
        """Return the objects in the spec's field `key`. Each is inline, or a path relative to the case's file."""
        given: Any = getattr(self.spec, key)
        items = [((at,), each) for at, each in enumerate(given)] if isinstance(given, list) else [((), given)]
        found: list[Manifest] = []
        for at, each in items:
            if isinstance(each, str) and "\0" in each:
                raise self.manifest.error(f"{each!r} is not a valid path.", "spec", key, *at)
            if isinstance(each, str):
                found += read_objects(str(self.path_of(each)), warn)
            else:
                found += objects_in(each, self.manifest.document, (*self.manifest.at, "spec", key, *at))
        return [each for each in found if each.obj["kind"] != KIND]

    def require_within(self, project: Project) -> None:
        """Refuse a case of a project that would read or write a file outside it."""
        spec = self.spec
        paths: list[tuple[Location, object]] = [
            (("composite",), spec.composite),
            *((("setup", at), each) for at, each in enumerate(spec.setup)),
            *((("observed", at), each) for at, each in enumerate(spec.observed)),
            (("expect", "snapshot"), spec.expect.snapshot),
        ]
        # With --project-file, the cases may be kept apart from their project.
        is_projects = Path(os.path.abspath(self.file)).is_relative_to(os.path.abspath(project.root))  # noqa: PTH100
        for at, given in paths if is_projects else ():
            try:
                if isinstance(given, str):
                    project.inside(path := self.file.parent / given)
                    for file in files_under(path) if given else ():
                        project.inside(file)
            except SailplaneError as error:
                raise self.manifest.error(str(error), "spec", *at) from None


def case_of(manifest: Manifest) -> Case:
    manifest.require_name()
    if manifest.obj["apiVersion"] != API_VERSION:
        raise manifest.error(f"apiVersion must be {API_VERSION}.", "apiVersion")
    if manifest.obj["kind"] != KIND:
        raise manifest.error(f"kind must be {KIND}.", "kind")
    spec = decode(manifest.obj.get("spec"), Spec, f"{manifest.where('spec')}: {manifest.title}", "spec")
    if spec.expect == Expected():
        raise manifest.error("spec.expect is empty, so the case could not fail.", "spec")
    if spec.live and (spec.observed or spec.expect.snapshot):
        raise manifest.error(
            "a live case observes for itself, and gets new IDs each time. Remove observed and snapshot.",
            "spec",
        )
    if spec.live and not spec.validate:
        raise manifest.error("in a live case the API server always validates. Remove validate.", "spec")
    return Case(manifest, spec)
