"""A `terraform://` package: every type of one plugin, as a kind in each scope."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from sailplane.api.objects import GVK, Key, Obj, Ref, name_of
from sailplane.api.reads import Reader
from sailplane.builtin.providers.any_cloud import AnyCloud
from sailplane.builtin.providers.config_deletion import ConfigDeletionWatcher
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import parse_plugin
from sailplane.formats.redaction import Redactor
from sailplane.managed.contract import External, ManagedKind
from sailplane.managed.crd_parts import plural_of
from sailplane.managed.provider import Offer, ProviderSettings
from sailplane.managed.provider_configs.configs import Configs, Groups
from sailplane.managed.static_provider import FunctionConnector, StaticProvider, account_under
from sailplane.programs.plugins import PluginPlaces
from sailplane.terraform.catalog import crds, managed_kind
from sailplane.terraform.catalog.from_schema import kind_names, row_of
from sailplane.terraform.catalog.rows import Kind, Row, Version
from sailplane.terraform.plugin.pool import PluginPool
from sailplane.terraform.plugin.schema_cache import SchemaCache
from sailplane.terraform.provider_config import ConfigSchema
from sailplane.terraform.schema_only_external import SchemaOnlyExternal

VERSION = "v1alpha1"
MOST_ACTIVE = 100
"""A plugin with more types than this gets a CRD only for those that something asks for."""


class _Opened:
    def __init__(
        self, pool: PluginPool, schemas: SchemaCache, groups: Groups, settings: ProviderSettings
    ) -> None:
        self.pool = pool
        self.schemas = schemas
        self.types = kind_names(schemas.types())
        self.immutable: dict[str, frozenset[str]] = {}
        self.config_schema = ConfigSchema(schemas.provider)
        # A plugin with nothing to configure, such as random or tls, has no service to reach.
        self.is_local = not schemas.provider.attributes
        self.configs = Configs(groups, settings, self.config_schema.read, has_default=self.is_local)


class PluginProvider(StaticProvider):
    def __init__(self, settings: ProviderSettings, address: str) -> None:
        super().__init__(settings, poll_interval=600)
        self._address = parse_plugin(address)
        name = self._address.name
        self._groups = Groups(f"{name}.tf.sailplane.dev", f"{name}.tf.m.sailplane.dev", VERSION)
        self._categories = ("crossplane", "managed", "terraform")
        self._config_deletions = ConfigDeletionWatcher(self._forget)
        self._opening = asyncio.Lock()
        self._opened: _Opened | None = None

    async def prepare(self) -> str:
        await (await self._open()).pool.rehearse()
        return f"terraform-provider-{self._address.name} {self._address.version}"

    async def offers(self, package: str) -> Sequence[Offer]:
        opened = await self._open()
        configs = self._groups.definitions(opened.config_schema.spec(), "terraform")
        return [Offer(crd) for crd in configs] + [
            Offer(
                crds.summary(self._kind(name, namespaced, Row("", {})), self._categories),
                len(opened.types) <= MOST_ACTIVE,
            )
            for name in sorted(opened.types)
            for namespaced in self._groups.scopes
        ]

    async def definition(self, offer: Offer) -> Obj:
        kind = await self._find(offer.summary["spec"]["group"], offer.summary["spec"]["names"]["kind"])
        return crds.definition(kind, self._categories) if kind else offer.summary

    async def managed_kind(self, group: str, kind: str) -> ManagedKind | None:
        if (found := await self._find(group, kind)) is None:
            return None
        twin = GVK(self._groups.of(not found.namespaced), VERSION, kind)
        return managed_kind.managed_kind(found, FunctionConnector(partial(self._connect, found)), [twin])

    async def kind_for(self, type_name: str, namespaced: bool) -> Kind | None:
        name = next((name for name, each in (await self._open()).types.items() if each == type_name), "")
        return await self._find(self._groups.of(namespaced), name)

    async def program(self) -> tuple[Path, SchemaCache]:
        opened = await self._open()
        return opened.pool.executable, opened.schemas

    async def close(self) -> None:
        await self._config_deletions.close()
        if self._opened:
            await self._opened.pool.close()

    def _forget(self, config: Ref) -> None:
        if self._opened:
            self._opened.configs.forget(config)
            self._opened.pool.forget(config)

    async def _find(self, group: str, name: str) -> Kind | None:
        opened = await self._open()
        if name not in opened.types:
            return None
        type_name = opened.types[name]
        row = row_of(type_name, opened.schemas.resource(type_name).block)
        return self._kind(name, group == self._groups.namespaced, row)

    def _kind(self, name: str, namespaced: bool, row: Row) -> Kind:
        group = self._groups.of(namespaced)
        return Kind(name, group, plural_of(name), VERSION, (Version(VERSION),), row, namespaced=namespaced)

    @asynccontextmanager
    async def _connect(self, kind: Kind, obj: Obj, reader: Reader) -> AsyncIterator[External]:
        opened = await self._open()
        await self._config_deletions.watch(self._groups.config_ref(obj), reader)
        ref, (config, secrets) = await opened.configs.read(obj, reader)
        subject = f"{kind.kind}.{kind.group} {Key.of(obj)}"
        async with AsyncExitStack() as stack:
            try:
                plugin = await stack.enter_async_context(opened.pool.lease(ref, config, subject))
            except SailplaneError as error:
                raise SailplaneError(f"{ref}: {Redactor(secrets)(str(error))}") from None
            place = "" if opened.is_local else str(ref.key)
            setting = AnyCloud(name_of(obj), place, account_under(self.settings), secrets)
            yield SchemaOnlyExternal(plugin, kind.row, setting, opened.immutable)

    async def _open(self) -> _Opened:
        async with self._opening:
            if self._opened is None:
                settings, address = self.settings, self._address
                executable = await PluginPlaces(settings.terraform_registry, settings.terraform_mirror).fetch(
                    address
                )
                # A mirror's file may be replaced under the same version.
                edition = hashlib.sha256(f"{executable} {executable.stat().st_size}".encode()).hexdigest()[
                    :12
                ]
                schemas = await SchemaCache.open(executable, f"{address.name}-{address.version}-{edition}")
                pool = PluginPool(executable, schemas, allowance=settings.allowance)
                self._opened = _Opened(pool, schemas, self._groups, settings)
            return self._opened
