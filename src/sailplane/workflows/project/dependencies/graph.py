"""Follows a project's dependencies, and theirs in turn, as far as the table of built-ins and the cache know them."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from sailplane.api.kinds import FUNCTION
from sailplane.builtin.table import builtin_function, provider_package_for
from sailplane.errors import SailplaneError
from sailplane.workflows.mirrors import mirror_hint
from sailplane.workflows.project.dependencies.cache import DependencyCache, NotCached
from sailplane.workflows.project.dependencies.definitions import Definitions
from sailplane.workflows.project.dependencies.sources import Package, Source, source_of
from sailplane.workflows.project.file import Dependency, Project

_MAX_DEPENDENCIES = 1000
_AT_ONCE = 8


@dataclass(frozen=True, slots=True)
class Need:
    source: Source
    kind: str
    """Provider, Function or Configuration. Empty for CRDs that come in no package."""
    declared: Dependency
    """The entry of the project's file that it goes back to."""
    of: Source | None = None
    """The package that needs it, unless the project itself does."""

    @property
    def is_callable(self) -> bool:
        """Whether it is a Function that is installed with the project, so that pipelines can call it."""
        declared = self.declared.spec.xpkg
        return self.kind == FUNCTION.kind and not (declared and declared.api_only)

    def error(self, project: Project, problem: str) -> SailplaneError:
        subject = f"{self.source}, which {self.of} needs," if self.of else self.source
        return project.manifest.error(f"the dependency {subject} {problem}", *self.declared.at)


@dataclass(slots=True)
class Resolution:
    needs: list[Need] = field(default_factory=list)
    """All of them, the project's own first. A source that several ask for is here once for each."""
    builtin: dict[str, Need] = field(default_factory=dict)
    """By the image's name in the table of built-ins."""
    fetched: dict[Need, Definitions] = field(default_factory=dict)
    missing: list[Need] = field(default_factory=list)


class Graph:
    def __init__(self, project: Project, cache: DependencyCache, *, refresh: bool = False) -> None:
        """With `refresh`, what the cache has counts as missing until it has been fetched again."""
        self._project = project
        self._cache = cache
        self._refresh = refresh
        self._known: dict[Source, Definitions] = {}
        self._failures: dict[Source, SailplaneError] = {}

    def resolution(self) -> Resolution:
        """What is known with no network. The project's own dependencies come first."""
        found, seen = Resolution(), set[Source]()
        queue = deque(
            Need(source, each.spec.xpkg.kind if each.spec.xpkg else "", each)
            for each in self._project.dependencies
            if (source := source_of(each.spec))
        )
        while queue:
            found.needs.append(need := queue.popleft())
            if need.source in seen:
                continue
            seen.add(need.source)
            if len(seen) > _MAX_DEPENDENCIES:
                raise need.error(self._project, f"is one too many: a project may have {_MAX_DEPENDENCIES}.")
            if image := self.builtin(need.source):
                found.builtin.setdefault(image, need)
            elif definitions := self._definitions(need.source):
                found.fetched[need] = definitions
                queue += (
                    Need(Package(each.source, each.constraint), each.kind, need.declared, need.source)
                    for each in definitions.dependencies
                )
            else:
                found.missing.append(need)
        return found

    async def fetch(self) -> Resolution:
        """Fetch all that is missing. What cannot be fetched stays missing, is in `failures`, and is not tried again."""
        slots = asyncio.Semaphore(_AT_ONCE)

        async def one(need: Need) -> None:
            try:
                async with slots:
                    await self.get(need)
            except SailplaneError as error:
                self._failures[need.source] = error

        while untried := [each for each in self.resolution().missing if each.source not in self._failures]:
            await asyncio.gather(*map(one, untried))
        return self.resolution()

    async def get(self, need: Need) -> Definitions:
        """Fetch one dependency if it is missing, without those that it needs in turn."""
        if not self._definitions(need.source):
            try:
                self._known[need.source] = await self._cache.get(need.source, refresh=self._refresh)
            except SailplaneError as error:
                raise need.error(self._project, _explained(need.source, error)) from None
        return self._known[need.source]

    @property
    def failures(self) -> list[str]:
        missing = (each.source for each in self.resolution().missing)
        return [str(self._failures[each]) for each in missing if each in self._failures]

    def raise_failures(self) -> None:
        if failures := self.failures:
            raise SailplaneError("\n".join(failures))

    def builtin(self, source: Source) -> str:
        """The name by which a package is built in, or "" if it is not."""
        image = self._cache.mirrors.original(source.image) if isinstance(source, Package) else ""
        return image if image and (provider_package_for(image) or builtin_function(image)) else ""

    def _definitions(self, source: Source) -> Definitions | None:
        if source not in self._known and not self._refresh and (stored := self._cache.stored(source)):
            self._known[source] = stored
        return self._known.get(source)


def _explained(source: Source, error: SailplaneError) -> str:
    cure = mirror_hint(source.image) if isinstance(source, Package) else ""
    if not (cure or isinstance(error, NotCached)):
        cure = "Correct the entry, or run `sailplane dependency update-cache` once it can be reached"
    return f"cannot be fetched: {str(error).rstrip('.')}." + (f" {cure}." if cure else "")
