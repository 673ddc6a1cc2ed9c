"""Keeps a plan from running programs or sending credentials merely because its files say so.

A plan runs on the user's machine, with the user's access, and often on files that nobody has reviewed yet. So
unless the user trusts them, it runs only programs that the cluster has or that are sandboxed, and sends credentials
only where the cluster sends them too.
"""

import os
import re
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION, FUNCTION, IMAGE_CONFIG
from sailplane.api.objects import GVK, Obj, Ref, Resource, annotations_of, dig, labels_of
from sailplane.api.packages import PACKAGE_KINDS, SOURCE, image_of
from sailplane.api.reads import Index, Reader
from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.builtin.functions.kcl.modules import is_remote
from sailplane.builtin.functions.modules import Location, Modules
from sailplane.builtin.table import builtin_function
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import has_scheme, parse_package
from sailplane.formats.images import Image
from sailplane.managed.annotations import EXTERNAL_NAME, SAVED_STATE
from sailplane.managed.contract import Connector, External
from sailplane.oci.client import Registries
from sailplane.oci.logins import Login
from sailplane.oci.settings import RegistrySettings
from sailplane.packages.image_configs import effective_config
from sailplane.packages.revisions.resolve import validation_error
from sailplane.pipeline.contract import Function, Request, Response
from sailplane.sandbox.confinement import missing_protections
from sailplane.workflows.mirrors import Mirrors
from sailplane.workflows.plan.simulated_cluster import SimulatedCluster

if TYPE_CHECKING:
    from sailplane.packages.runtime.container import Container
    from sailplane.workflows.function_images import FunctionImages

HINT = "If you trust the files, pass --trust-files"

_RUN_PROGRAMS = ("kcl.function", "python.function")
_ADDRESS_FIELD = re.compile(r"(endpoint|url|uri|host|hostname|server|address)(e?s)?$", re.IGNORECASE)
_SCHEME = re.compile(r"^(git::)?([a-z+]+://)?")
_URL = re.compile(r"""[a-z+]+://[^\s"']+""")


@dataclass(slots=True)
class UnchangedReader:
    """A `Reader` that raises, while `is_strict`, if it reads an object that the files create or change."""

    reader: Reader
    cluster: SimulatedCluster
    is_strict: bool = True

    @property
    def untracked(self) -> Self:
        return replace(self, reader=self.reader.untracked)

    async def resource(self, gvk: GVK) -> Resource:
        return await self.reader.resource(gvk)

    async def schema(self, gvk: GVK) -> Obj | None:
        return await self.reader.schema(gvk)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        found = await self.reader.get(gvk, name, namespace)
        return found and await self._checked(found)

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        return [await self._checked(each) for each in await self.reader.select(gvk, labels, namespace)]

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]:
        return [await self._checked(each) for each in await self.reader.lookup(gvk, index, value)]

    async def _checked(self, obj: Obj) -> Obj:
        if self.is_strict and _content(obj) != _content(await self.cluster.stored(Ref.of(obj)) or {}):
            raise SailplaneError(
                f"the files make or change {Ref.of(obj)}, which says where credentials go. {HINT}"
            )
        return obj


def _content(obj: Obj) -> Obj:
    return obj | {"metadata": (annotations_of(obj), labels_of(obj))}


@dataclass(frozen=True, slots=True)
class KnownEndpoints:
    """A `Connector` that refuses to connect if the files change its ProviderConfig, its Secrets or an endpoint."""

    connector: Connector
    cluster: SimulatedCluster
    objects_name_endpoints: bool

    @asynccontextmanager
    async def connect(self, obj: Obj, reader: Reader) -> AsyncIterator[External]:
        if self.objects_name_endpoints:
            known = set(_addresses(await self.cluster.stored(Ref.of(obj)) or {}))
            if field := next((path for path, text in _addresses(obj) if (path, text) not in known), None):
                raise SailplaneError(f"the files set {field}, which may say where credentials go. {HINT}")
        unchanged = UnchangedReader(reader, self.cluster)
        async with self.connector.connect(obj, unchanged) as external:
            # After connecting, a provider reads only inputs to compare, such as a password. The files may change those.
            unchanged.is_strict = False
            yield external


def _addresses(obj: Obj) -> Iterator[tuple[str, str]]:
    """Yield the path and value of each likely endpoint. Schemas do not mark them, so field names and `://` decide."""

    def within(value: Any, path: str) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            for key, item in value.items():
                yield from within(item, f"{path}.{key}")
        elif isinstance(value, list):
            for item in value:
                yield from within(item, path)
        elif isinstance(value, str) and ("://" in value or _ADDRESS_FIELD.search(path)):
            yield path, value

    yield from within(obj.get("spec"), "spec")
    # The external name and the stored state reach the provider too.
    own = {key: text for key, text in annotations_of(obj).items() if key in (EXTERNAL_NAME, SAVED_STATE)}
    yield from within(own, "metadata.annotations")


class PlanFunctions(Functions):
    """The functions of a plan that trusts its files. It also runs images, on this machine."""

    def __init__(self, settings: FunctionSettings) -> None:
        super().__init__(settings)
        self.settings = settings
        self.refusal_of_images = "" if settings.say else "Only `sailplane plan --trust-files` runs its image"
        self.started: dict[str, Function] = {}
        """The Functions whose images run here, by name."""
        self._images: FunctionImages | None = None

    async def from_image(self, name: str, container: "Container") -> Function:
        from sailplane.workflows.function_images import FunctionImages

        assert self._settings.say and not self.refusal_of_images
        self._images = self._images or FunctionImages(self._settings, Mirrors(), self._settings.say)
        self.started[name] = await self._images.function(name, container)
        return self.started[name]

    async def close(self) -> None:
        try:
            if self._images:
                await self._images.close()
        finally:
            await super().close()


class KnownFunctions(PlanFunctions):
    """Refuses a remote or unsandboxed function unless the live cluster has it too, as the files may be unreviewed."""

    def __init__(self, settings: FunctionSettings, cluster: SimulatedCluster) -> None:
        super().__init__(settings)
        self._cluster = cluster
        self.host = replace(self.host, modules=_KnownHosts(settings, cluster))
        if settings.say:
            self.refusal_of_images = "To pull that image and run it on this machine, pass --trust-files"

    async def for_composition(self, name: str, reader: Reader) -> Function:
        if not (digest := annotations_of(await reader.get(FUNCTION, name) or {}).get(SOURCE)):
            return await super().for_composition(name, UnchangedReader(reader, self._cluster))
        from sailplane.builtin.functions.embedded import bundles

        # Looking a function up only reads its bundle's header. Nothing runs until it is called.
        function = await super().for_composition(name, reader)
        installed = (annotations_of(each).get(SOURCE) for each in await _stored(self._cluster, FUNCTION))
        if not (bundles.load(digest, self._settings.registries).is_confined or digest in installed):
            raise SailplaneError(
                f"only the files have the source of the Function {name}, which would run on this machine "
                f"unconfined. {HINT}"
            )
        return function

    def builtin(
        self, image: str, capability: str, variables: Mapping[str, str] | None = None
    ) -> Function | None:
        entry, load = builtin_function(image), super().builtin
        is_unconfined = entry is not None and entry.module in _RUN_PROGRAMS and bool(missing_protections())
        if entry is None or not (has_scheme(image) or is_unconfined):
            return load(image, capability, variables)

        async def call(request: Request) -> Response:
            if has_scheme(image) and image not in map(image_of, await _stored(self._cluster, FUNCTION)):
                raise SailplaneError(
                    f"only the files install {image}, which would run on this machine. {HINT}"
                )
            if is_unconfined and request.input not in await _step_inputs(self._cluster):
                raise SailplaneError(
                    f"only the files have this program, and this machine cannot confine it. {HINT}"
                )
            function = load(image, capability, variables)
            assert function is not None
            return await function(request)

        return call


class _KnownHosts(Modules):
    def __init__(self, settings: FunctionSettings, cluster: SimulatedCluster) -> None:
        super().__init__(settings.registries)
        self._cluster = cluster

    async def fetch(self, location: Location) -> Path:
        if _host(location.url) in await self._hosts():
            return await super().fetch(location)
        if location.username:
            raise SailplaneError(f"only the files send a login to this module's host. {HINT}")
        try:
            return await super().fetch(replace(location, is_anonymous=True))
        except SailplaneError as error:
            problem = f"{str(error).rstrip('.')}. It was asked with no login, as only the files name its host"
            raise SailplaneError(f"{problem}. {HINT}") from None

    async def _hosts(self) -> set[str]:
        named = [os.environ.get("KPM_REG", "")]
        for each in await _step_inputs(self._cluster):
            source = str(dig(each, "spec", "source") or "").strip()
            dependencies = str(dig(each, "spec", "dependencies") or "").strip()
            named += [source] if is_remote(source) else []
            named += [str(dig(each, "spec", "credentials", "url") or ""), *_URL.findall(dependencies)]
        return set(map(_host, named)) - {""}


class KnownRegistries(Registries):
    """Sends a login only to the user's own mirrors, and to a registry that the live cluster pulls a package from."""

    def __init__(self, settings: RegistrySettings, cluster: SimulatedCluster) -> None:
        super().__init__(settings)
        self._cluster = cluster

    async def logins_for(self, image: Image, given: Sequence[Login]) -> list[Login]:
        return await super().logins_for(image, given) if await self.knows(image) else []

    async def knows(self, image: Image) -> bool:
        if Mirrors().is_users(str(image)):
            return True
        for installed in await installed_images(self._cluster):
            with suppress(SailplaneError):
                registry = parse_package(installed).qualified(self.settings.default_registry).registry
                if registry == image.registry and not has_scheme(installed):
                    return True
        return False


async def installed_images(cluster: SimulatedCluster) -> set[str]:
    """The images of the live packages, as the live ImageConfigs rewrite them."""
    configs = await _stored(cluster, IMAGE_CONFIG)
    packages = [each for gvk in PACKAGE_KINDS.values() for each in await _stored(cluster, gvk)]
    return {
        effective_config(image_of(each), configs).resolved for each in packages if not validation_error(each)
    }


def _host(url: str) -> str:
    return _SCHEME.sub("", url).partition("/")[0]


async def _step_inputs(cluster: SimulatedCluster) -> list[Obj]:
    stored = [*await _stored(cluster, COMPOSITION), *await _stored(cluster, COMPOSITION_REVISION)]
    return [
        step["input"] for each in stored for step in dig(each, "spec", "pipeline") or () if "input" in step
    ]


async def _stored(cluster: SimulatedCluster, gvk: GVK) -> list[Obj]:
    with suppress(Forbidden, KindNotServed):
        return list((await cluster.live.objects(gvk)).values())
    return []
