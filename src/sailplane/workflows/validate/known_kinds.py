"""The kinds that objects are checked against: Kubernetes', Crossplane's, built-in providers', and the files' own."""

import copy
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Self

from sailplane.api.kinds import CONFIGURATION, PROVIDER
from sailplane.api.models.core import CORE_KINDS
from sailplane.api.objects import GVK, Obj, served_versions
from sailplane.api.packages import image_of
from sailplane.api.schemas.core_types import with_core_types
from sailplane.builtin.table import FAMILIES, Builtins, family_of_group, image_for_group, well_known_name
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import has_scheme
from sailplane.formats.images import Image, parse_image
from sailplane.formats.text import did_you_mean, some_of
from sailplane.formats.versions import parse_range, parse_version
from sailplane.managed.provider import ProviderSettings
from sailplane.oci import xpkg
from sailplane.oci.client import Registries
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.schemas import kubernetes
from sailplane.workflows.schemas.catalog import Catalog, crds_from, kind_of, schema_for
from sailplane.workflows.schemas.checking import Problem, problems_in

FindCrd = Callable[[str, str], Awaitable[Obj | None]]
"""Gives the CRD of a group and a kind, as `ProjectKinds.crd` does."""

_COMPLETE_GROUPS = (".sailplane.dev", "apiextensions.crossplane.io", "pkg.crossplane.io")


class KnownKinds:
    def __init__(
        self, builtins: Builtins, registries: Registries, *, pulls: bool, runs_plugins: bool
    ) -> None:
        self.catalog = Catalog(builtins)
        self.catalog.add(with_core_types(kind.crd(), {}) for kind in CORE_KINDS)
        self.functions: list[str] = []
        """The images of the Functions that the files' packages depend on."""
        self._builtins = builtins
        self._registries = registries
        self._pulls = pulls
        self._runs_plugins = runs_plugins
        self._seen: set[str] = set()
        self._assumed: set[str] = set()
        self._own: dict[str, Obj] = {}
        self._fallback: FindCrd | None = None

    def with_definitions(self, objects: Iterable[Obj], fallback: FindCrd | None = None) -> Self:
        """A view in which the XRDs and CRDs among `objects` come first, and `fallback` is asked last."""
        view = copy.copy(self)
        view._own = self._own | {kind_of(crd): crd for each in objects for crd in crds_from(each)}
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
            return await self._dependencies(xpkg.read_meta(obj))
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

    async def _assume_builtin(self, group: str) -> None:
        image = image_for_group(group)
        if image and image not in self._assumed:
            # A service that does not exist raises, and must do so for each of its objects.
            await self.catalog.add_package(image)
            self._assumed.add(image)

    async def _dependencies(self, meta: xpkg.Meta) -> list[str]:
        self.functions += [each.source for each in meta.dependencies if each.kind == "Function"]
        needed = (each for each in meta.dependencies if each.kind != "Function")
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
            if await self.catalog.add_package(image):
                return []
            qualified = parse_image(image).qualified(self._registries.settings.default_registry)
            contents = await self._contents(qualified, constraint)
        except SailplaneError as error:
            ending = "" if str(error).endswith((".", "?")) else "."
            return [f"The kinds of {image} are not checked: {error}{ending}"]
        for packed in contents.objects:
            with suppress(SailplaneError):
                await self.learn(packed.whole())
        return await self._dependencies(contents.meta)

    async def _contents(self, image: Image, constraint: str) -> xpkg.Contents:
        registries = self._registries
        # The cache maps tags to digests. A version range such as `>=v1.0` is used as the tag, to find its digest
        # offline.
        wanted = image._replace(tag=constraint) if constraint else image
        if self._pulls:
            if constraint.startswith("sha256:"):
                image = image.at(constraint)
            elif constraint:
                image = image.at(_newest(await (await registries.repository(image)).tags(), constraint))
            registries.remember(wanted, await registries.digest(image))
        if not (digest := registries.last_digest(wanted)):
            raise SailplaneError("it is not in the cache. Pull it with --update-cache")
        return xpkg.read_contents(await registries.package(image.at(digest), pulls=self._pulls))


@asynccontextmanager
async def open_known_kinds(
    settings: RegistrySettings | None = None, *, pulls: bool = False, runs_plugins: bool = False
) -> AsyncIterator[KnownKinds]:
    async with AsyncExitStack() as stack:
        builtins, registries = Builtins(ProviderSettings()), Registries(settings or RegistrySettings())
        stack.push_async_callback(builtins.close)
        stack.push_async_callback(registries.aclose)
        yield KnownKinds(builtins, registries, pulls=pulls, runs_plugins=runs_plugins)


def _newest(tags: Iterable[str], constraint: str) -> str:
    allowed, fitting = parse_range(constraint), []
    for tag in tags:
        with suppress(SailplaneError):
            fitting += [(version[:3], tag)] if allowed.allows(version := parse_version(tag)) else []
    if not fitting:
        raise SailplaneError(f"no version fits {constraint}")
    return max(fitting)[1]
