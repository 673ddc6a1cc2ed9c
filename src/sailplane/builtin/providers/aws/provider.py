"""The AWS provider: every `provider-aws-<service>` package, their family package, and the single package."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from sailplane.api.models.stores import KIND as STORE_KIND
from sailplane.api.objects import GVK, Obj, Ref, is_deleting
from sailplane.api.reads import Reader
from sailplane.builtin.providers.aws import catalog, config_crd
from sailplane.builtin.providers.aws.access import Access, read_access
from sailplane.builtin.providers.aws.cloud import AwsCloud
from sailplane.builtin.providers.aws.cluster_auth import ClusterAuth
from sailplane.builtin.providers.aws.regions import check_region
from sailplane.builtin.providers.aws.sdk import Sdk
from sailplane.errors import SailplaneError
from sailplane.formats.text import did_you_mean
from sailplane.managed.contract import External, ManagedKind
from sailplane.managed.parameters import all_parameters
from sailplane.managed.provider import Offer, ProviderSettings
from sailplane.programs import downloads, pins
from sailplane.terraform import conversion, crds, kinds
from sailplane.terraform.budget import Budget
from sailplane.terraform.catalog import Kind
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.pool import PluginPool
from sailplane.terraform.schema_cache import SchemaCache

FAMILY_PACKAGE = "provider-family-aws"
SINGLE_PACKAGE = "provider-aws"
SERVICE_PREFIX = "provider-aws-"
CATEGORIES = ("crossplane", "managed", "aws")

# What the single package activates by itself. Its users' manifests predate the namespaced kinds.
_COMMON_SERVICES = frozenset({"dynamodb", "ec2", "eks", "iam", "kms", "rds", "s3", "sns", "sqs"})
_POLL_INTERVAL = 600.0
_EMULATED_POLL_INTERVAL = 10.0
_OPERATIONS_PER_SECOND = 20.0
_EMULATED_OPERATIONS_PER_SECOND = 1000.0


async def open_plugin(version: str | None = None) -> tuple[Path, SchemaCache]:
    """The plugin and its schema, fetched if need be."""
    pin = pins.aws_plugin(pins.this_platform(), version)
    executable = await downloads.fetch(pin)
    return executable, await SchemaCache.open(executable, f"aws-{pin.version}")


class AwsProvider:
    def __init__(self, settings: ProviderSettings) -> None:
        self._settings = settings
        self._sdk = Sdk()
        self._budgets: dict[str, Budget] = {}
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
        return kinds.managed_kind(found, _Connector(self, found), [GVK(twin.group, twin.storage, kind)])

    def convert(self, obj: Obj, api_version: str) -> Obj:
        kind = catalog.find(api_version.partition("/")[0], obj["kind"])
        if kind is None:
            raise SailplaneError(f"cannot convert {obj['kind']} to {api_version}: AWS has no such kind")
        return conversion.convert(obj, api_version, kind)

    async def close(self) -> None:
        await self._sdk.aclose()
        if self._opened:
            await self._opened[0].close()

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
        pool, schemas = await self._open()
        # Partitions, and the regions of dynamic endpoints, need processes that do not supersede each other.
        owner = f"{access.config} {access.partition} {sorted(access.endpoints.values())}"
        async with AsyncExitStack() as stack:
            try:
                plugin = await stack.enter_async_context(
                    pool.lease(owner, access.plugin_config(schemas.provider))
                )
            except SailplaneError as error:
                raise SailplaneError(access.advise(str(error))) from None
            budgeted = plugin.within(self._budget(access, account))
            yield TerraformExternal(budgeted, kind.row, AwsCloud(kind, access, self._sdk, account))

    async def _access(self, obj: Obj, region: str, reader: Reader) -> Access:
        key = config_crd.GROUPS.config_ref(obj), region
        try:
            self._last_access[key] = await read_access(*key, reader, self._settings)
        except SailplaneError:
            # A namespace that is being deleted loses its Secrets at once, and only then its resources.
            config = await reader.get(key[0].gvk, key[0].name, key[0].namespace)
            if not (is_deleting(obj) and config and is_deleting(config) and key in self._last_access):
                raise
        return self._last_access[key]

    def _budget(self, access: Access, account: str) -> Budget:
        default = _EMULATED_OPERATIONS_PER_SECOND if access.emulated else _OPERATIONS_PER_SECOND
        budget = self._budgets.setdefault(account or str(access.config), Budget(default))
        budget.allow(str(access.config), access.budget)
        return budget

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
