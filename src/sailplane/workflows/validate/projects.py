"""Checks what only a project has: its file, its dependencies and its embedded functions."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from functools import cached_property
from pathlib import Path

import msgspec

from sailplane.api.objects import GVK, Obj
from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.builtin.table import family_of_group
from sailplane.errors import SailplaneError
from sailplane.oci.settings import RegistrySettings
from sailplane.sandbox.pool import Sandbox
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.project.dependencies.cache import Access, DependencyCache
from sailplane.workflows.project.dependencies.graph import Graph
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.functions import EmbeddedFunction, embedded_functions
from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.project.models import Models
from sailplane.workflows.project.opening import OpenProject
from sailplane.workflows.validate.findings import Finding, from_message
from sailplane.workflows.validate.sources import gather, syntax_errors
from sailplane.workflows.validate.steps import Callees, steps_of


class ProjectCheck:
    """It uses the network only in `update_cache`."""

    def __init__(self, project: Project, registries: RegistrySettings) -> None:
        self.project = project
        self.kinds = ProjectKinds(project, registries, lambda _: None, Access.CACHE)
        self.findings = [from_message(each, str(project.file), is_warning=True) for each in project.warnings]
        """Those of the project's file."""
        self.lacks_models = False

    async def update_cache(self, say: Callable[[str], None]) -> None:
        cache = DependencyCache(self.kinds.registries, say, self.kinds.mirrors)
        try:
            await (graph := Graph(self.project, cache, refresh=True)).fetch()
        finally:
            await cache.close()
        self.findings += (
            from_message(each, str(self.project.file), is_warning=True) for each in graph.failures
        )

    @cached_property
    def embedded(self) -> list[EmbeddedFunction]:
        try:
            return embedded_functions(self.project)
        except SailplaneError as error:
            self.findings.append(from_message(str(error), str(self.project.file)))
            return []

    async def check_dependencies(self) -> None:
        """Report a built-in provider's package for a service that does not exist."""
        try:
            await self.kinds.groups()
        except SailplaneError as error:
            # An error in another file is reported when that file is checked.
            if str(error).startswith(str(self.project.file)):
                self.findings.append(from_message(str(error), str(self.project.file)))

    def uncached(self) -> list[str]:
        return [str(each.source) for each in self.kinds.resolution.missing if each.kind != "Function"]

    async def crd(self, group: str, kind: str) -> Obj | None:
        # A broken file among the project's APIs is reported once, and not for every object that wants a kind.
        with suppress(SailplaneError):
            return await self.kinds.known_crd(group, kind)
        return None

    async def missing_dependency(self, gvk: GVK) -> str:
        """A message if the kind is a built-in provider's, and none of the project's dependencies brings it."""
        is_settled = all(each.kind == "Function" for each in self.kinds.resolution.missing)
        with suppress(SailplaneError):
            if (
                is_settled
                and family_of_group(gvk.group)
                and not await self.kinds.known_crd(gvk.group, gvk.kind)
            ):
                return f"No dependency of the project has {gvk}. {self.kinds.hint(gvk.group)}"
        return ""

    async def function_findings(
        self, function: EmbeddedFunction, manifests: Sequence[Manifest], sandbox: Sandbox
    ) -> list[Finding]:
        found = await syntax_errors(self.project, function, _inputs_of(function, manifests), sandbox)
        return found if any(each.is_error for each in found) else found + await self._import_errors(function)

    async def _import_errors(self, function: EmbeddedFunction) -> list[Finding]:
        try:
            await gather(self.project, function, Models(self.kinds))
        except SailplaneError as error:
            found = from_message(str(error), str(function.folder))
            if found.file == str(self.project.file) and self.kinds.resolution.missing:
                self.lacks_models = True
                return []
            # These messages name a source by its path from the project's root.
            within = self.project.root / found.file
            return [
                msgspec.structs.replace(found, file=str(within)) if _is_source(within, function) else found
            ]
        return []


def _is_source(path: Path, function: EmbeddedFunction) -> bool:
    return path.is_relative_to(function.folder) and path.is_file()


def _inputs_of(function: EmbeddedFunction, manifests: Iterable[Manifest]) -> list[Obj]:
    steps = (step for each in manifests for name, step, _ in steps_of(each) if name == function.object_name)
    return [step.get("input") or {} for step in steps]


async def source_errors(
    opened: OpenProject, sandbox: Sandbox | None = None, others: Collection[str] = ()
) -> list[str]:
    """The syntax errors of a project's functions, and its steps that call a Function which it lacks.

    This needs no dependency's kinds. KCL is parsed in `sandbox`, so a caller that asks often should keep one.
    `others` names the Functions that are installed beside the project.
    Python is left out, since bundling it reports its syntax errors.
    """
    project, apis, embedded = opened.project, opened.apis(), embedded_functions(opened.project)
    callees = Callees(dict.fromkeys(others, "")).in_project(opened.kinds, embedded)
    found = [finding for each in apis for finding in callees.unknown_in(each)]
    async with AsyncExitStack() as stack:
        if sandbox is None:
            functions = Functions(FunctionSettings(registries=opened.registries))
            stack.push_async_callback(functions.close)
            sandbox = functions.host.sandbox
        for function in (each for each in embedded if not each.tarball):
            found += await syntax_errors(project, function, _inputs_of(function, apis), sandbox)
    return [str(each).replace(" error:", "", 1) for each in found if each.is_error]
