"""The kinds that a project defines or depends on.

Whatever is built in or cached is known at once. The network is used only when a kind is wanted that is not known so.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from sailplane.api.kinds import CONFIGURATION
from sailplane.api.models.core import CORE_KINDS
from sailplane.api.objects import Obj, dig
from sailplane.api.schemas.core_types import with_core_types
from sailplane.builtin.table import FAMILIES, Builtins, family_of_group, image_for_group, provider_package_for
from sailplane.errors import SailplaneError
from sailplane.formats.images import DEFAULT_REGISTRY, parse_image
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.mirrors import Mirrors
from sailplane.workflows.project.dependencies.cache import Access, DependencyCache
from sailplane.workflows.project.dependencies.definitions import checked_crds, digest_of, is_definition
from sailplane.workflows.project.dependencies.graph import Graph, Need, Resolution
from sailplane.workflows.project.dependencies.sources import Package, source_of
from sailplane.workflows.project.file import Dependency, Project
from sailplane.workflows.schemas import kubernetes

if TYPE_CHECKING:
    from sailplane.managed.provider import Offer, Provider

_Key = tuple[str, str]
"""A group and a kind."""
_CORE = {(each.gvk.group, each.gvk.kind): each for each in CORE_KINDS}
_CORE_GROUPS = frozenset(group for group, _ in _CORE)


class ProjectKinds:
    def __init__(
        self,
        project: Project,
        registries: RegistrySettings,
        say: Callable[[str], None],
        access: Access = Access.ANY,
    ) -> None:
        self.project = project
        self.registries = registries
        self.mirrors = Mirrors(project.image_configs)
        self._say = say
        self._cache = DependencyCache(registries, say, self.mirrors, access)
        self._graph = Graph(project, self._cache)
        self._fetching = asyncio.Lock()
        self._builtins: Builtins | None = None
        self._offered: dict[str, dict[_Key, tuple[Provider, Offer]]] = {}

    async def close(self) -> None:
        """Release the providers and the registry client, if they were needed."""
        await self._cache.close()
        if self._builtins:
            await self._builtins.close()

    @cached_property
    def resolution(self) -> Resolution:
        """The dependencies, as far as they are known by now."""
        return self._graph.resolution()

    async def fingerprint(self) -> str:
        """A digest of all that the answers depend on, apart from Sailplane itself. A fetch changes it."""
        known = self.resolution
        fetched, missing = [each.folder.name for each in known.fetched.values()], map(str, known.missing)
        parts = [[each.obj for each in self._definitions], [*known.builtin], fetched, [*missing]]
        return digest_of(msgspec.json.encode(parts))

    async def groups(self, wanted: Callable[[str], bool] | None = None) -> set[str]:
        """The API groups known with no network, without Kubernetes' own. If none is `wanted`, more are fetched."""
        known = await self._groups()
        if wanted is None or any(map(wanted, known)):
            return known
        if self._may_bring_providers:
            for family in FAMILIES:
                if found := {group for group, _ in await self._offers(family.image) if wanted(group)}:
                    return known | found
        await self.fetch_missing()
        if not any(map(wanted, known := await self._groups())):
            self._graph.raise_failures()
        return known

    async def kinds(self, group: str) -> list[str]:
        """The names of a group's kinds. Dependencies are fetched only if the group is not known."""
        if not await self._kinds(group):
            await self.fetch_missing()
            if not await self._kinds(group):
                self._graph.raise_failures()
        return await self._kinds(group)

    async def crd(self, group: str, kind: str) -> Obj | None:
        """None if there is no such kind. Dependencies are fetched only if one of them could have it."""
        if (found := await self.known_crd(group, kind)) or await self._is_complete(group):
            return found
        await self.fetch_missing()
        if not (found := await self.known_crd(group, kind)):
            self._graph.raise_failures()
        return found

    async def known_crd(self, group: str, kind: str) -> Obj | None:
        """Like `crd`, but with no network."""
        if own := self._own.get((group, kind)):
            return _own_crd(own, kind)
        if core := _CORE.get((group, kind)):
            return with_core_types(core.crd(), {})  # type: ignore[no-any-return]
        for definitions in self.resolution.fetched.values():
            if kind in definitions.kinds.get(group, ()):
                return definitions.crd(group, kind)
        if builtin := (await self._builtin_kinds(group)).get(kind):
            provider, offer = builtin
            return await provider.definition(offer)
        return kubernetes.crd(group, kind)

    async def fetch_missing(self) -> bool:
        """Fetch the dependencies that the cache lacks, and return whether more is known now."""
        async with self._fetching:
            before, self.resolution = self.resolution, await self._graph.fetch()
        return before.missing != self.resolution.missing

    async def image_of(self, dependency: Dependency | Need) -> str:
        """The image to install or run for a package. A mirror's copy of a built-in one gets the built-in name."""
        from sailplane.packages.dependencies.versions import builtin_tag, pinned

        if isinstance(dependency, Need):
            need = dependency
        else:
            need = next(each for each in self.resolution.needs if each.source == source_of(dependency.spec))
        package = need.source
        assert isinstance(package, Package)
        if builtin := self._graph.builtin(package):
            constraints = [package.constraint]
            return str(parse_image(builtin).at(pinned(constraints) or builtin_tag(constraints)))
        async with self._fetching:
            version = (await self._graph.get(need)).version
            self.resolution = self._graph.resolution()
        return str(parse_image(package.image).at(version))

    @property
    def failures(self) -> list[str]:
        """For each dependency that could not be fetched, its line in the project's file, the cause and the cure."""
        return self._graph.failures

    def raise_failures(self) -> None:
        """Raise if a dependency could not be fetched. For a caller that still misses something after a fetch."""
        self._graph.raise_failures()

    def hint(self, group: str) -> str:
        """The cure for a group that the project lacks."""
        image = image_for_group(group)
        registry = "xpkg.upbound.io" if image and image.startswith("upbound/") else DEFAULT_REGISTRY
        package = f"{registry}/{image}" if image else "PACKAGE"
        return f"Add what defines it to {self.project.file} with `sailplane dependency add {package}`."

    @cached_property
    def _definitions(self) -> list[Manifest]:
        from sailplane.workflows.project.objects import manifests_in

        # The command that reads the APIs for its own purpose shows their warnings.
        return [
            each for each in manifests_in(self.project, "apis", lambda _: None) if is_definition(each.obj)
        ]

    @cached_property
    def _own(self) -> dict[_Key, list[Manifest]]:
        own: dict[_Key, list[Manifest]] = {}
        for each in self._definitions:
            group, kind = dig(each.obj, "spec", "group"), dig(each.obj, "spec", "names", "kind")
            if not (isinstance(group, str) and isinstance(kind, str)):
                raise each.error("spec.group or spec.names.kind is missing. Give it both.", "spec")
            claim = dig(each.obj, "spec", "claimNames", "kind")
            for name in {kind, claim} if isinstance(claim, str) else {kind}:
                own.setdefault((group, name), []).append(each)
        return own

    @property
    def _may_bring_providers(self) -> bool:
        """Whether any built-in provider is taken for granted, since a Configuration that is missing may need it."""
        return any(each.kind == CONFIGURATION.kind for each in self.resolution.missing)

    async def _is_complete(self, group: str) -> bool:
        """Whether no dependency can add a kind to the group."""
        return group in _CORE_GROUPS or bool(await self._builtin_kinds(group)) or group in kubernetes.groups()

    def _defined(self) -> set[_Key]:
        """The kinds that need no provider to be loaded."""
        fetched = (each.kinds for each in self.resolution.fetched.values())
        return {
            *_CORE,
            *self._own,
            *((group, kind) for each in fetched for group in each for kind in each[group]),
        }

    async def _groups(self) -> set[str]:
        offered = [key for image in self.resolution.builtin for key in await self._offers(image)]
        return {group for group, _ in (*self._defined(), *offered)}

    async def _kinds(self, group: str) -> list[str]:
        defined = {kind for each, kind in self._defined() if each == group} | {
            *await self._builtin_kinds(group)
        }
        return sorted(defined or {each.kind for each in kubernetes.kinds() if each.group == group})

    async def _builtin_kinds(self, group: str) -> "dict[str, tuple[Provider, Offer]]":
        """Only the provider whose group it is gets loaded, since loading one takes a while."""
        if (family := family_of_group(group)) is None:
            return {}
        found: dict[_Key, tuple[Provider, Offer]] = {}
        for image in self.resolution.builtin:
            if (package := provider_package_for(image)) and package.family == family:
                found |= await self._offers(image)
        if self._may_bring_providers:
            with suppress(SailplaneError):  # The family has no such service.
                found |= await self._offers(image_for_group(group) or "")
        return {kind: each for (its_group, kind), each in found.items() if its_group == group}

    async def _offers(self, image: str) -> "dict[_Key, tuple[Provider, Offer]]":
        """A built-in package's kinds. A service's package brings its family's, which has the ProviderConfigs."""
        if image not in self._offered and (package := provider_package_for(image)):
            from sailplane.managed.provider import ProviderSettings

            self._builtins = self._builtins or Builtins(ProviderSettings())
            provider = self._builtins.provider(package.family)
            names = [package.name, package.family.package] if package.is_service else [package.name]
            try:
                offers = [offer for name in names for offer in await provider.offers(name)]
            except SailplaneError as error:
                need = self.resolution.builtin.get(image)
                raise (need.error(self.project, f"does not exist: {error}") if need else error) from None
            specs = ((each.summary["spec"], each) for each in offers)
            self._offered[image] = {
                (spec["group"], spec["names"]["kind"]): (provider, each) for spec, each in specs
            }
        return self._offered.get(image, {})


def _own_crd(definitions: list[Manifest], kind: str) -> Obj:
    first, *others = definitions
    if rival := next((each for each in others if each.obj != first.obj), None):
        raise rival.error(f"{first.where()} defines the kind {kind} too. Keep one of the two.")
    try:
        return next(each for each in checked_crds(first.obj) if each["spec"]["names"]["kind"] == kind)
    except SailplaneError as error:
        raise SailplaneError(f"{first.where('spec')}: {error}") from None
