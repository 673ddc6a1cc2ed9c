"""The AWS provider: every `provider-aws-<service>` package, their family package, and the single package."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from sailplane.api.models.stores import KIND as STORE_KIND
from sailplane.api.objects import GVK, Key, Obj, Ref, is_deleting
from sailplane.api.reads import Reader
from sailplane.builtin.providers.aws import catalog, config_crd
from sailplane.builtin.providers.aws.access import Access, read_access
from sailplane.builtin.providers.aws.budgets import Budgets
from sailplane.builtin.providers.aws.cloud import AwsCloud
from sailplane.builtin.providers.aws.cluster_auth import ClusterAuth
from sailplane.builtin.providers.aws.regions import (
    GLOBAL_SERVICES,
    PluginRegion,
    check_region,
    plugin_region,
    service_of,
)
from sailplane.builtin.providers.aws.sdk import Sdk
from sailplane.builtin.providers.aws.sessions import Sessions
from sailplane.builtin.providers.config_deletion import ConfigDeletionWatcher
from sailplane.errors import SailplaneError
from sailplane.formats.text import did_you_mean
from sailplane.managed.contract import External, ManagedKind
from sailplane.managed.parameters import all_parameters
from sailplane.managed.provider import Offer, ProviderSettings
from sailplane.programs import downloads, pins
from sailplane.terraform.catalog import conversion, crds, managed_kind
from sailplane.terraform.catalog.rows import Kind
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.plugin.client import Plugin, long_call_of
from sailplane.terraform.plugin.pool import PluginPool
from sailplane.terraform.plugin.schema_cache import SchemaCache

FAMILY_PACKAGE = "provider-family-aws"
SINGLE_PACKAGE = "provider-aws"
SERVICE_PREFIX = "provider-aws-"
CATEGORIES = ("crossplane", "managed", "aws")

# What the single package activates by itself. Its users' manifests predate the namespaced kinds.
_COMMON_SERVICES = frozenset({"dynamodb", "ec2", "eks", "iam", "kms", "rds", "s3", "sns", "sqs"})
_POLL_INTERVAL = 600.0
_EMULATED_POLL_INTERVAL = 10.0


async def open_plugin(version: str | None = None) -> tuple[Path, SchemaCache]:
    """The plugin and its schema, fetched if need be."""
    pin = pins.aws_plugin(pins.this_platform(), version)
    executable = await downloads.fetch(pin)
    return executable, await SchemaCache.open(executable, f"aws-{pin.version}")


class AwsProvider:
    def __init__(self, settings: ProviderSettings) -> None:
        self._settings = settings
        self._sdk = Sdk()
        self._sessions = Sessions(self._sdk)
        self._budgets = Budgets()
        self._config_deletions = ConfigDeletionWatcher(self._forget)
        self._last_access: dict[tuple[Ref, str], Access] = {}
        self._opening = asyncio.Lock()
        self._opened: tuple[PluginPool, SchemaCache] | None = None

    @property
    def poll_interval(self) -> float:
        default = _EMULATED_POLL_INTERVAL if self._settings.aws_emulator else _POLL_INTERVAL
        return self._settings.poll_interval or default

    async def prepare(self) -> str:
        await (await self._open())[0].rehearse()
        return f"{pins.AWS_PLUGIN.name} {self._settings.aws_plugin_version or pins.AWS_PLUGIN.version}"

    async def offers(self, package: str) -> Sequence[Offer]:
        stores = replace(STORE_KIND, gvk=STORE_KIND.gvk._replace(group="aws.upbound.io"))
        configs = [Offer(crd) for crd in (*config_crd.definitions(), stores.crd())]
        if package == FAMILY_PACKAGE:
            return configs
        if package == SINGLE_PACKAGE:
            return configs + [
                Offer(crds.summary(kind, CATEGORIES), service in _COMMON_SERVICES and not kind.namespaced)
                for service in catalog.services()
                for kind in catalog.kinds(service)
            ]
        service = package.removeprefix(SERVICE_PREFIX)
        if service not in catalog.services():
            raise SailplaneError(f"AWS has no service {service}.{did_you_mean(service, catalog.services())}")
        return [Offer(crds.summary(kind, CATEGORIES)) for kind in catalog.kinds(service)]

    async def definition(self, offer: Offer) -> Obj:
        kind = catalog.find(offer.summary["spec"]["group"], offer.summary["spec"]["names"]["kind"])
        return crds.definition(kind, CATEGORIES) if kind else offer.summary

    async def managed_kind(self, group: str, kind: str) -> ManagedKind | None:
        found, twin = catalog.find(group, kind), catalog.find(catalog.twin_group(group), kind)
        if found is None or twin is None:
            return None
        return managed_kind.managed_kind(
            found, _Connector(self, found), [GVK(twin.group, twin.storage, kind)]
        )

    def convert(self, obj: Obj, api_version: str) -> Obj:
        kind = catalog.find(api_version.partition("/")[0], obj["kind"])
        if kind is None:
            raise SailplaneError(f"cannot convert {obj['kind']} to {api_version}: AWS has no such kind")
        return conversion.convert(obj, api_version, kind)

    async def close(self) -> None:
        await self._config_deletions.close()
        if self._opened:
            await self._opened[0].close()
        await self._sessions.close()
        await self._sdk.aclose()

    @asynccontextmanager
    async def connect(
        self, kind: Kind, obj: Obj, reader: Reader, *, to_list: bool = False
    ) -> AsyncIterator[External]:
        region = all_parameters(obj).get("region") or ""
        access = await self._access(obj, region, reader)
        if to_list:
            access = access.for_listing(kind.row.terraform_type)
        if not (access.switches.get("skip_region_validation") or is_deleting(obj)):
            check_region(region)
        if not kind.row.terraform_type:
            yield ClusterAuth(access, self._sdk)
            return
        account = await self._sdk.account(access) if access.knows_account else ""
        has_own_endpoints = bool(access.endpoints) and not access.emulated
        needed = plugin_region(kind, obj, access.region, has_own_endpoints=has_own_endpoints)
        if service_of(kind) not in GLOBAL_SERVICES:
            access = replace(access, api_region=needed.for_all_calls)
        subject = f"{kind.kind}.{kind.group} {Key.of(obj)}"
        async with self._plugin(access, account, needed, subject, reader) as plugin:
            budget = self._budgets.of(access, account, service_of(kind))
            patient = plugin.within(budget, AwsCloud.errors).with_slow_reads(
                kind.row.behaviour.read_seconds, long_call_of(reader)
            )
            yield TerraformExternal(patient, kind.row, AwsCloud(kind, access, self._sdk, account, budget))

    @asynccontextmanager
    async def _plugin(
        self, access: Access, account: str, needed: PluginRegion, subject: str, reader: Reader
    ) -> AsyncIterator[Plugin]:
        pool, schemas = await self._open()
        async with self._sessions.use(access, account, reader) as session, AsyncExitStack() as stack:
            region = needed.for_all_calls or session.plugin_region or access.region
            variables = {} if access.login.is_direct else await self._sessions.variables(session)
            config = access.plugin_config(schemas.provider, region, variables)
            lease = pool.lease(
                access.config,
                config,
                subject,
                purpose=f"{access.place} {needed.for_all_calls}",
                apply_config=access.plugin_config(schemas.provider, needed.for_applies, variables)
                if needed.for_applies not in ("", region)
                else None,
            )
            try:
                plugin = await stack.enter_async_context(lease)
            except SailplaneError as error:
                if region == session.plugin_region:
                    session.plugin_region = ""  # That region may be out of reach, so the next user chooses.
                raise SailplaneError(access.advise(str(error))) from None
            yield plugin

    async def _access(self, obj: Obj, region: str, reader: Reader) -> Access:
        key = config_crd.GROUPS.config_ref(obj), region
        await self._config_deletions.watch(key[0], reader)
        try:
            self._last_access[key] = await read_access(*key, reader, self._settings)
        except SailplaneError:
            # A namespace that is being deleted loses its Secrets at once, and only then its resources.
            config = await reader.get(key[0].gvk, key[0].name, key[0].namespace)
            if not (is_deleting(obj) and config and is_deleting(config) and key in self._last_access):
                raise
        return self._last_access[key]

    def _forget(self, config: Ref) -> None:
        self._last_access = {key: each for key, each in self._last_access.items() if key[0] != config}
        self._budgets.forget(config)
        self._sessions.forget(config)
        if self._opened:
            self._opened[0].forget(config)

    async def _open(self) -> tuple[PluginPool, SchemaCache]:
        async with self._opening:
            if self._opened is None:
                executable, schemas = await open_plugin(self._settings.aws_plugin_version)
                self._opened = PluginPool(executable, schemas, allowance=self._settings.allowance), schemas
            return self._opened


@dataclass(frozen=True, slots=True)
class _Connector:
    provider: AwsProvider
    kind: Kind

    def connect(self, obj: Obj, reader: Reader) -> AbstractAsyncContextManager[External]:
        return self.provider.connect(self.kind, obj, reader)
