"""What the tests of one run share: the schemas, and each project that holds some of them."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from sailplane.api.objects import Obj
from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.errors import SailplaneError
from sailplane.oci.settings import RegistrySettings
from sailplane.testing.schemas import SchemaCheck
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.project.dependencies.definitions import checked_crds
from sailplane.workflows.project.file import Project, find_project, load_project
from sailplane.workflows.project.opening import OpenProject, open_project
from sailplane.workflows.render.inputs import Inputs
from sailplane.workflows.render.subject import Subject
from sailplane.workflows.validate.known_kinds import KnownKinds, open_known_kinds


@dataclass(frozen=True, slots=True)
class RunSettings:
    say: Callable[[str], None]
    update_snapshots: bool = False
    source_dir: Path | None = None
    project_file: Path | None = None
    cache: Path | None = None

    def project_at(self, path: Path) -> Project | None:
        return load_project(self.project_file) if self.project_file else find_project(path)


@dataclass(frozen=True)
class Bench:
    """For the tests of one project, or for those in none."""

    project: OpenProject | None
    function_settings: FunctionSettings
    known: KnownKinds
    say: Callable[[str], None]

    @cached_property
    def apis(self) -> list[Manifest]:
        return self.project.apis() if self.project else []

    def inputs(self, timeout: float, timeout_name: str) -> Inputs:
        return Inputs(
            functions=None,
            required=[],
            include_whole=True,
            timeout=timeout,
            timeout_name=timeout_name,
            settings=self.function_settings,
            say=self.say,
            project=self.project,
        )

    def schema_check(self, subject: Subject, definitions: Sequence[Manifest]) -> SchemaCheck:
        for each in definitions:
            try:
                checked_crds(each.obj)
            except SailplaneError as error:
                raise each.error(str(error), "spec") from None
        from_project = partial(self._crd, self.project) if self.project else None
        kinds = self.known.with_definitions([each.obj for each in definitions], from_project)
        return SchemaCheck(subject, kinds, self.say)

    async def _crd(self, project: OpenProject, group: str, kind: str) -> Obj | None:
        """A dependency that cannot be fetched leaves its kinds unchecked. The render has done without it."""
        if found := await project.kinds.known_crd(group, kind):
            return found
        try:
            return await project.kinds.crd(group, kind)
        except SailplaneError as error:
            self.say(f"warning: {error}")
            return None


@dataclass(slots=True)
class Benches:
    settings: RunSettings
    _known: KnownKinds
    _stack: AsyncExitStack
    _by_root: dict[Path | None, Bench] = field(default_factory=dict)
    _by_folder: dict[Path, Bench] = field(default_factory=dict)
    _warned: set[str] = field(default_factory=set)

    async def at(self, folder: Path) -> Bench:
        if folder not in self._by_folder:
            project = self.settings.project_at(folder)
            if (root := project.root if project else None) not in self._by_root:
                self._by_root[root] = await self._open(project)
            self._by_folder[folder] = self._by_root[root]
        return self._by_folder[folder]

    async def _open(self, project: Project | None) -> Bench:
        registries, opened = RegistrySettings(cache=self.settings.cache), None
        if project:
            opened = await self._stack.enter_async_context(open_project(project, self._say, registries))
        functions = FunctionSettings(self.settings.source_dir, registries=registries)
        return Bench(opened, functions, self._known, self._say)

    def _say(self, text: str) -> None:
        """Many tests render the same Composition, so each warning is said only once."""
        if text not in self._warned:
            self.settings.say(text)
        if text.startswith("warning: "):
            self._warned.add(text)


@asynccontextmanager
async def open_benches(settings: RunSettings) -> AsyncIterator[Benches]:
    async with open_known_kinds() as known, AsyncExitStack() as stack:
        yield Benches(settings, known, stack)
