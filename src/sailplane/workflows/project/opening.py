"""A project with everything that its commands share: its kinds, its models and its functions' bundles."""

from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass

from sailplane.api.objects import name_of
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.functions import bundled, embedded_functions
from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.project.models import Models
from sailplane.workflows.project.objects import api_objects, dependency_objects, function_object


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
        """The Functions that run the project's source: those of `names`, or all."""
        project = self.project
        return [
            function_object(
                project, each, await bundled(project, each, self.models, self.registries, self.say)
            )
            for each in embedded_functions(project)
            if not each.tarball and (names is None or each.object_name in names)
        ]

    async def functions(self, names: Collection[str] | None = None) -> list[Manifest]:
        """The Functions that pipelines can call, embedded or depended on: those of `names`, or all."""
        packages = (each for each in dependency_objects(self.project) if each.obj["kind"] == "Function")
        wanted = [each for each in packages if names is None or name_of(each.obj) in names]
        return [*wanted, *await self.embedded(names)]

    async def objects(self) -> list[Manifest]:
        return [*dependency_objects(self.project), *await self.embedded(), *self.apis()]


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
    kinds = ProjectKinds(project, registries, say)
    try:
        yield OpenProject(project, kinds, Models(kinds), registries, say)
    finally:
        await kinds.close()
