"""A project with everything that its commands share: its kinds, its models and its functions' bundles."""

from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass

from sailplane.api.kinds import CONFIGURATION
from sailplane.api.objects import name_of
from sailplane.builtin.table import function_called
from sailplane.formats.images import dns_label, parse_image
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.project.dependencies.cache import Access
from sailplane.workflows.project.dependencies.graph import Need
from sailplane.workflows.project.dependencies.sources import Package
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.functions import EmbeddedFunction, bundled, embedded_functions
from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.project.models import Models
from sailplane.workflows.project.objects import (
    api_objects,
    function_object,
    function_of,
    implied,
    package_object,
)


@dataclass(frozen=True, slots=True)
class OpenProject:
    project: Project
    kinds: ProjectKinds
    models: Models
    registries: RegistrySettings
    say: Callable[[str], None]

    def apis(self) -> list[Manifest]:
        return api_objects(self.project, self.say)

    async def embedded(self, names: Collection[str] | None = None) -> list[Manifest]:
        """The Functions that run the project's source or its tarballs: those of `names`, or all."""
        found = embedded_functions(self.project)
        return [await self._embedded(each) for each in found if names is None or each.object_name in names]

    async def functions(self, names: Collection[str] | None = None) -> list[Manifest]:
        """The Functions that pipelines can call, embedded or depended on: those of `names`, or all that are known."""
        found = await self.embedded(names)
        known = {*map(_name_of, found), *self._needed_functions()}
        # The network is spared for a name that a built-in function answers to.
        unknown = (name for name in names or () if name not in known and not function_called(name))
        if any(unknown) and any(each.kind == CONFIGURATION.kind for each in self.kinds.resolution.missing):
            await self.kinds.fetch_missing()
            for failure in self.kinds.failures:
                self.say(f"warning: {failure}")
        for name, need in self._needed_functions().items():
            if (names is None or name in names) and name not in map(_name_of, found):
                obj = function_of(name, await self.kinds.image_of(need))
                found.append(implied(self.project, obj, need.declared.at))
        return found

    def _needed_functions(self) -> dict[str, Need]:
        """By name, the Functions that the project and its Configurations would install. Its own versions count."""
        needed: dict[str, Need] = {}
        for need in self.kinds.resolution.needs:
            if need.is_callable and isinstance(need.source, Package):
                needed.setdefault(dns_label(parse_image(need.source.image).repository), need)
        return needed

    async def _embedded(self, function: EmbeddedFunction) -> Manifest:
        project = self.project
        if not function.tarball:
            return function_object(
                project, function, await bundled(project, function, self.models, self.registries, self.say)
            )
        from sailplane.workflows.project.dependencies import tarballs

        obj = function_of(function.object_name, await tarballs.store(project, function, self.registries))
        return implied(project, obj, ("spec", "functions"))

    async def objects(self) -> list[Manifest]:
        packages = [
            implied(self.project, package_object(package, await self.kinds.image_of(each)), each.at)
            for each, package in self.project.runtime_packages
        ]
        return [*packages, *await self.embedded(), *self.apis()]


@asynccontextmanager
async def open_project(
    project: Project,
    say: Callable[[str], None],
    registries: RegistrySettings | None = None,
    *,
    is_trusted: bool = True,
) -> AsyncIterator[OpenProject]:
    for warning in project.warnings:
        say(warning)
    registries = registries or RegistrySettings()
    kinds = ProjectKinds(project, registries, say, Access.ANY if is_trusted else Access.PUBLIC)
    try:
        yield OpenProject(project, kinds, Models(kinds), registries, say)
    finally:
        await kinds.close()


def _name_of(manifest: Manifest) -> str:
    return name_of(manifest.obj)
