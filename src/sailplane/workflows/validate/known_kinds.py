"""The kinds that objects are checked against: Kubernetes', Crossplane's, built-in providers', and the files' own."""

import copy
import difflib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Self

from sailplane.api.kinds import CONFIGURATION, PROVIDER
from sailplane.api.models.core import CORE_KINDS
from sailplane.api.objects import GVK, Obj, served_versions
from sailplane.api.packages import Dependency, image_of
from sailplane.api.schemas.core_types import with_core_types
from sailplane.builtin.table import (
    FAMILIES,
    FUNCTIONS,
    Builtins,
    family_of_group,
    image_for_group,
    well_known_name,
)
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import has_scheme
from sailplane.formats.text import did_you_mean, some_of
from sailplane.managed.provider import ProviderSettings
from sailplane.oci import xpkg
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.mirrors import Mirrors, mirror_hint
from sailplane.workflows.project.dependencies.cache import Access, DependencyCache, NotCached
from sailplane.workflows.project.dependencies.sources import Package
from sailplane.workflows.schemas import kubernetes
from sailplane.workflows.schemas.catalog import Catalog, crds_from, kind_of, schema_for
from sailplane.workflows.schemas.checking import Problem, problems_in

FindCrd = Callable[[str, str], Awaitable[Obj | None]]
"""Gives the CRD of a group and a kind, as `ProjectKinds.crd` does."""

_CLOSE = 0.88
_DOMAINS = ("crossplane.io", "upbound.io", "sailplane.dev")
_COMPLETE_GROUPS = (".sailplane.dev", "apiextensions.crossplane.io", "pkg.crossplane.io")


class KnownKinds:
    def __init__(
        self, builtins: Builtins, cache: DependencyCache, *, pulls: bool, runs_plugins: bool
    ) -> None:
        self.catalog = Catalog(builtins)
        self.catalog.add(with_core_types(kind.crd(), {}) for kind in CORE_KINDS)
        self.functions: list[str] = []
        """The images of the Functions that the files' packages depend on."""
        self.unknown: set[GVK] = set()
        """The kinds that were asked for in vain."""
        self.uncached: list[str] = []
        """The packages that may have those kinds, and have not been pulled."""
        self._builtins = builtins
        self._cache = cache
        self._pulls = pulls
        self._runs_plugins = runs_plugins
        self._seen: set[str] = set()
        self._assumed: set[str] = set()
        self._own: dict[str, Obj] = {}
        self._fallback: FindCrd | None = None

    def with_definitions(self, objects: Iterable[Obj], fallback: FindCrd | None = None) -> Self:
        """A view in which the XRDs and CRDs among `objects` come first, and `fallback` is asked last."""
        return self.with_crds((crd for each in objects for crd in crds_from(each)), fallback)

    def with_crds(self, crds: Iterable[Obj], fallback: FindCrd | None = None) -> Self:
        view = copy.copy(self)
        view._own = self._own | {kind_of(crd): crd for crd in crds}
        view._fallback = fallback or self._fallback
        return view

    async def problems(self, obj: Obj, *, is_partial: bool = False) -> list[Problem]:
        """What the API server would refuse in an object, apart from its status. An unknown kind has no problems."""
        try:
            schema = await self.schema(GVK.of(obj))
        except SailplaneError as error:
            return [Problem(("kind",), str(error))]
        return problems_in(obj, schema, is_partial=is_partial) if schema else []

    async def learn(self, obj: Obj) -> list[str]:
        """Add the kinds that a definition or package brings. Return warnings, and raise if the definition is broken."""
        gvk = GVK.of(obj)
        if gvk.group == xpkg.META_GROUP:
            return await self._dependencies(xpkg.read_meta(obj).dependencies)
        if str(gvk) in (str(PROVIDER), str(CONFIGURATION)):
            return await self._package(image_of(obj), "")
        self.catalog.add(crds_from(obj))
        return []

    async def schema(self, gvk: GVK) -> Obj | None:
        """Return the kind's schema, or None if the kind is unknown. Raise if the kind or version is certainly wrong."""
        if gvk in kubernetes.kinds():
            return schema_for(kubernetes.crd(gvk.group, gvk.kind) or {}, gvk.version)
        if crd := await self._crd(gvk):
            if (schema := schema_for(crd, gvk.version)) is None:
                served = ", ".join(served_versions(crd))
                raise SailplaneError(f"{gvk} has no version {gvk.version}. It is served in {served}.")
            return schema
        if reason := kubernetes.why_not_served(gvk):
            raise SailplaneError(reason)
        siblings = self.in_group(gvk.group)
        # A missing kind is an error only if all of its group's kinds are known here. Other groups may have more kinds,
        # in files that were not given or in a provider's image.
        family = family_of_group(gvk.group)
        is_complete = gvk.group.endswith(_COMPLETE_GROUPS) or (family and family.is_upbound)
        if is_complete and siblings and not gvk.kind.endswith("Usage"):
            hint = await self._other_groups(gvk) or did_you_mean(gvk.kind, siblings)
            raise SailplaneError(f"{gvk.group} has no kind {gvk.kind}.{hint}")
        self.unknown.add(gvk)
        return None

    async def _crd(self, gvk: GVK) -> Obj | None:
        if crd := self._own.get(str(gvk)) or await self.catalog.crd(str(gvk)):
            return crd
        try:
            await self._assume_builtin(gvk.group)
        except SailplaneError as error:
            raise SailplaneError(f"{error}{await self._other_groups(gvk)}") from None
        crd = await self.catalog.crd(str(gvk))
        return await self._fallback(gvk.group, gvk.kind) if self._fallback and not crd else crd

    async def _other_groups(self, gvk: GVK) -> str:
        """A sentence that names the groups of the same cloud and scope that have the kind, or "" if none has."""
        family = family_of_group(gvk.group)
        if not (family and family.cloud):
            return ""
        groups = set()
        for relative in (each for each in FAMILIES if each.cloud == family.cloud):
            offers = await self._builtins.provider(relative).offers(well_known_name(relative.image))
            specs = (offer.summary["spec"] for offer in offers)
            groups |= {each["group"] for each in specs if each["names"]["kind"] == gvk.kind}
        alike = sorted(each for each in groups if (".m." in each) == (".m." in gvk.group))
        return f" {gvk.kind} is in {some_of(alike or sorted(groups))}." if groups else ""

    def in_group(self, group: str) -> list[str]:
        kinds = (each.partition(".") for each in (*self.catalog.kinds, *self._own))
        return [kind for kind, _, its_group in kinds if its_group == group]

    def doubt_about(self, gvk: GVK) -> str | None:
        """For an unknown kind that looks like a mistake, a hint or "". For one of some other tool, None."""
        if siblings := self.in_group(gvk.group):
            # Packages share groups, so the kind may well be in one that has not been pulled.
            return did_you_mean(gvk.kind, siblings) or (None if self.uncached else "")
        known = (
            each.partition(".") for each in (*self.catalog.kinds, *self._own, *map(str, kubernetes.kinds()))
        )
        groups = [group for kind, _, group in known if kind == gvk.kind]
        if close := difflib.get_close_matches(gvk.group, groups, 1, _CLOSE):
            return f" Did you mean the group {close[0]}?"
        domain = ".".join(gvk.group.split(".")[-2:])
        if (close := difflib.get_close_matches(domain, _DOMAINS, 1, _CLOSE)) and close != [domain]:
            return f" Did you mean the group {gvk.group.removesuffix(domain)}{close[0]}?"
        # Only Kubernetes' own groups can lack a dot.
        return None if "." in gvk.group else ""

    async def _assume_builtin(self, group: str) -> None:
        image = image_for_group(group)
        if image and image not in self._assumed:
            # A service that does not exist raises, and must do so for each of its objects.
            await self.catalog.add_package(image)
            self._assumed.add(image)

    async def _dependencies(self, dependencies: Sequence[Dependency]) -> list[str]:
        # Authors also list functions under `provider`.
        functions = [
            each.source
            for each in dependencies
            if each.kind == "Function" or well_known_name(each.source) in FUNCTIONS
        ]
        self.functions += functions
        needed = (each for each in dependencies if each.source not in functions)
        return [warning for each in needed for warning in await self._package(each.source, each.constraint)]

    async def _package(self, image: str, constraint: str) -> list[str]:
        if image in self._seen:
            return []
        self._seen.add(image)
        if has_scheme(image) and not self._runs_plugins:
            return [
                f"The kinds of {image} are not checked, since that would run it. If you trust it, pass --trust-files."
            ]
        try:
            if await self.catalog.add_package(self._cache.mirrors.original(image)):
                return []
            definitions = await self._cache.get(Package(image, constraint), refresh=self._pulls)
            self.catalog.add(definitions.crds())
        except NotCached:
            self.uncached.append(image)
            return []
        except SailplaneError as error:
            reason = f"{str(error).rstrip('.')}. {hint}" if (hint := mirror_hint(image)) else str(error)
            return [
                f"The kinds of {image} are not checked: {reason}{'' if reason.endswith(('.', '?')) else '.'}"
            ]
        return await self._dependencies(definitions.dependencies)


@asynccontextmanager
async def open_known_kinds(
    settings: RegistrySettings | None = None,
    *,
    pulls: bool = False,
    runs_plugins: bool = False,
    mirrors: Mirrors | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> AsyncIterator[KnownKinds]:
    access = Access.ANY if pulls else Access.CACHE
    cache = DependencyCache(settings or RegistrySettings(), say, mirrors or Mirrors(), access)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(cache.close)
        stack.push_async_callback((builtins := Builtins(ProviderSettings())).close)
        yield KnownKinds(builtins, cache, pulls=pulls, runs_plugins=runs_plugins)
