"""The AWS provider: every `provider-aws-<service>` package and their family package."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from sailplane.api.objects import Obj, dig
from sailplane.api.reads import Reader
from sailplane.builtin.providers.aws import catalog, config_crd
from sailplane.builtin.providers.aws.access import read_access
from sailplane.builtin.providers.aws.account import Accounts
from sailplane.builtin.providers.aws.cloud import AwsCloud
from sailplane.errors import SailplaneError
from sailplane.managed.contract import External, ManagedKind
from sailplane.managed.provider import ProviderSettings
from sailplane.programs import downloads, pins
from sailplane.terraform import conversion, crds, kinds
from sailplane.terraform.catalog import Kind
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.pool import PluginPool
from sailplane.terraform.schema_cache import SchemaCache

FAMILY_PACKAGE = "provider-family-aws"
SERVICE_PREFIX = "provider-aws-"

_CATEGORIES = ("crossplane", "managed", "aws")
_POLL_INTERVAL = 600.0
_EMULATED_POLL_INTERVAL = 10.0


async def open_plugin() -> tuple[Path, SchemaCache]:
    """The pinned plugin and its schema, fetched if need be."""
    executable = await downloads.fetch(pins.AWS_PLUGIN)
    return executable, await SchemaCache.open(executable, f"aws-{pins.AWS_PLUGIN.version}")


class AwsProvider:
    def __init__(self, settings: ProviderSettings) -> None:
        self._settings = settings
        self._accounts = Accounts()
        self._opening = asyncio.Lock()
        self._opened: tuple[PluginPool, SchemaCache] | None = None

    @property
    def poll_interval(self) -> float:
        default = _EMULATED_POLL_INTERVAL if self._settings.aws_emulator else _POLL_INTERVAL
        return self._settings.poll_interval or default

    async def prepare(self) -> str:
        await self._open()
        return f"{pins.AWS_PLUGIN.name} {pins.AWS_PLUGIN.version}"

    async def definitions(self, package: str) -> Sequence[Obj]:
        if package == FAMILY_PACKAGE:
            return [config_crd.definition()]
        service = package.removeprefix(SERVICE_PREFIX)
        if service not in catalog.services():
            served = ", ".join(catalog.services())
            raise SailplaneError(f"{package} is not supported yet; the built-in AWS services are {served}")
        return [crds.definition(kind, _CATEGORIES) for kind in catalog.kinds(service)]

    async def managed_kind(self, group: str, kind: str) -> ManagedKind | None:
        found = catalog.find(group, kind)
        return kinds.managed_kind(found, _Connector(self, found)) if found else None

    def convert(self, obj: Obj, api_version: str) -> Obj:
        kind = catalog.find(api_version.partition("/")[0], obj["kind"])
        if kind is None:
            raise SailplaneError(f"cannot convert {obj['kind']} to {api_version}: AWS has no such kind")
        return conversion.convert(obj, api_version, kind)

    async def close(self) -> None:
        if self._opened:
            await self._opened[0].close()

    @asynccontextmanager
    async def connect(self, kind: Kind, obj: Obj, reader: Reader) -> AsyncIterator[External]:
        name = dig(obj, "spec", "providerConfigRef", "name") or "default"
        region = dig(obj, "spec", "forProvider", "region") or ""
        access = await read_access(name, region, reader, self._settings.aws_emulator)
        pool, schemas = await self._open()
        # Each partition needs a process of its own, and none supersedes another's.
        async with pool.lease(f"{name}/{access.partition}", access.plugin_config(schemas.provider)) as plugin:
            yield TerraformExternal(plugin, kind.row, AwsCloud(kind, access, self._accounts))

    async def _open(self) -> tuple[PluginPool, SchemaCache]:
        async with self._opening:
            if self._opened is None:
                executable, schemas = await open_plugin()
                self._opened = PluginPool(executable, schemas), schemas
            return self._opened


@dataclass(frozen=True, slots=True)
class _Connector:
    provider: AwsProvider
    kind: Kind

    def connect(self, obj: Obj, reader: Reader) -> AbstractAsyncContextManager[External]:
        return self.provider.connect(self.kind, obj, reader)
