"""The Functions that the steps of a pipeline may call, and what to say of a step that calls another."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

from sailplane.api.objects import Obj, dig
from sailplane.builtin.table import FUNCTIONS
from sailplane.formats.images import DEFAULT_REGISTRY, dns_label, parse_image
from sailplane.workflows.manifests import Location, Manifest
from sailplane.workflows.project.dependencies.sources import Package
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.functions import EmbeddedFunction
from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.validate.findings import Finding, found_in

_PIPELINES = (("spec", "pipeline"), ("spec", "operationTemplate", "spec", "pipeline"))


def steps_of(manifest: Manifest) -> Iterator[tuple[str, Obj, Location]]:
    """The Function's name, the step and its place, for each step of a Composition or of an Operation of any kind."""
    if manifest.gvk.group not in ("apiextensions.crossplane.io", "ops.crossplane.io"):
        return
    for path in _PIPELINES if dig(manifest.obj, "spec", "mode") != "Resources" else ():
        pipeline = dig(manifest.obj, *path)
        for index, step in enumerate(pipeline if isinstance(pipeline, list) else ()):
            if isinstance(name := dig(step, "functionRef", "name"), str):
                yield name, step, (*path, index)


@dataclass(frozen=True, slots=True)
class Callees:
    images: Mapping[str, str] = field(default_factory=dict)
    """By the Function's name. An embedded function has the empty image."""
    project: Project | None = None
    may_have_more: bool = True
    """False if the project's dependencies are all known."""
    are_listed: bool = True
    """False if the Functions are installed by files that are elsewhere, so that an unknown name is no surprise."""

    def in_project(self, kinds: ProjectKinds, embedded: Iterable[EmbeddedFunction]) -> Self:
        known = kinds.resolution
        packages = [
            each.source for each in known.needs if each.is_callable and isinstance(each.source, Package)
        ]
        images = {
            dns_label(parse_image(each.image).repository): kinds.mirrors.original(_image_of(each))
            for each in packages
        }
        # A Function in a file cannot stand in for an embedded one, which has the project's name in front.
        others = {
            name: image for name, image in self.images.items() if not name.startswith(_prefix(kinds.project))
        }
        images |= {each.object_name: "" for each in embedded}
        may_have_more = any(each.kind == "Configuration" for each in known.missing)
        return type(self)(others | images, kinds.project, may_have_more)

    def unknown_in(self, manifest: Manifest) -> Iterator[Finding]:
        for name, _, at in steps_of(manifest) if self.images or self.project else ():
            if name not in self.images and self.are_listed:
                message, is_certain = self._explained(name)
                yield found_in(manifest, message, *at, "functionRef", "name", is_warning=not is_certain)

    def _explained(self, name: str) -> tuple[str, bool]:
        # Names differ little once they have an owner and `function-` in front, so only what follows is compared.
        prefix = _prefix(self.project) if self.project else ""
        by_ending = {_ending(each, prefix): each for each in self.images}
        ending = _ending(name, prefix)
        is_well_known = f"function-{ending}" in FUNCTIONS
        close = difflib.get_close_matches(ending, by_ending, 1, 1 if is_well_known else 0.8)
        hint = f" Did you mean {by_ending[close[0]]}?" if close else ""
        if not self.project:
            return f"No Function here is called {name}.{hint}", bool(close)
        message = f"The project has no Function {name}.{hint}"
        if name.startswith(prefix):
            folder = self.project.folder("functions") / name.removeprefix(prefix)
            return message + ("" if close else f" Add its source in {folder}."), True
        if not close and self.may_have_more:
            return (
                f"{message} A Configuration that is not in the cache may bring it. Pull that with --update-cache.",
                False,
            )
        package = f"{DEFAULT_REGISTRY}/crossplane-contrib/function-{ending}" if is_well_known else "PACKAGE"
        return message + ("" if close else f" Add it with `sailplane dependency add {package}`."), True


def _prefix(project: Project) -> str:
    return dns_label(parse_image(project.repository).repository)


def _ending(name: str, prefix: str) -> str:
    return name.removeprefix(prefix).rpartition("function-")[2]


def _image_of(package: Package) -> str:
    """With its version if that is exact, since a built-in function follows the release that is named."""
    is_exact = package.constraint.startswith("v") and package.constraint[1:].replace(".", "").isdigit()
    return f"{package.image}:{package.constraint}" if is_exact else package.image
