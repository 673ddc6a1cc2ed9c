"""provider-gitlab's ProviderConfig, and the plugin behind its kinds."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from sailplane.api.objects import GVK, Key, Obj, Ref
from sailplane.api.reads import Reader
from sailplane.builtin.providers.config_deletion import ConfigDeletionWatcher
from sailplane.builtin.providers.gitlab import catalog
from sailplane.builtin.providers.gitlab.cloud import Gitlab
from sailplane.builtin.providers.json_http import Service
from sailplane.errors import SailplaneError
from sailplane.managed import crd_parts as parts
from sailplane.managed.contract import External
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.provider_configs.configs import CREDENTIALS, Config, Configs
from sailplane.managed.static_provider import FunctionConnector, StaticProvider, account_under
from sailplane.programs import downloads, pins
from sailplane.terraform.catalog import crds, managed_kind
from sailplane.terraform.catalog.rows import Kind
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.plugin.client import long_call_of
from sailplane.terraform.plugin.pool import PluginConfig, PluginPool
from sailplane.terraform.plugin.schema_cache import SchemaCache

_PLUGIN = pins.gitlab_plugin(pins.this_platform())
_CREDENTIALS = parts.record(CREDENTIALS["properties"] | {"method": parts.STRING}, "source")
_CONFIG = {"baseURL": parts.STRING, "insecureSkipVerify": parts.BOOLEAN, "credentials": _CREDENTIALS}


class GitlabProvider(StaticProvider):
    def __init__(self, settings: ProviderSettings) -> None:
        super().__init__(settings)
        self._configs = Configs(catalog.GROUPS, settings, _read_config)
        self._config_deletions = ConfigDeletionWatcher(self._forget)
        self._opening = asyncio.Lock()
        self._pool: PluginPool | None = None
        self.crds = catalog.GROUPS.definitions(parts.record(_CONFIG, "credentials"), "gitlab")
        for pair in zip(catalog.kinds(False), catalog.kinds(True), strict=True):
            for kind, twin in (pair, pair[::-1]):
                self.crds.append(crds.definition(kind, ("crossplane", "managed", "gitlab")))
                twins = [GVK(twin.group, twin.storage, twin.kind)]
                self.kinds.append(
                    managed_kind.managed_kind(kind, FunctionConnector(partial(self._connect, kind)), twins)
                )

    async def prepare(self) -> str:
        await (await self._open()).rehearse()
        return f"{_PLUGIN.name} {_PLUGIN.version}"

    async def close(self) -> None:
        await self._config_deletions.close()
        if self._pool:
            await self._pool.close()

    def _forget(self, config: Ref) -> None:
        self._configs.forget(config)
        if self._pool:
            self._pool.forget(config)

    @asynccontextmanager
    async def _connect(self, kind: Kind, obj: Obj, reader: Reader) -> AsyncIterator[External]:
        await self._config_deletions.watch(catalog.GROUPS.config_ref(obj), reader)
        ref, (api, token) = await self._configs.read(obj, reader)
        values = {
            "base_url": f"{api.base}/",
            "token": token,
            "insecure": not api.verifies,
            "early_auth_check": False,
        }
        subject = f"{kind.kind}.{kind.group} {Key.of(obj)}"
        async with (await self._open()).lease(ref, PluginConfig(values), subject) as plugin:
            patient = plugin.with_slow_reads(kind.row.behaviour.read_seconds, long_call_of(reader))
            yield TerraformExternal(
                patient, kind.row, Gitlab(kind, api, account_under(self.settings), (token,))
            )

    async def _open(self) -> PluginPool:
        async with self._opening:
            if self._pool is None:
                executable = await downloads.fetch(_PLUGIN)
                schemas = await SchemaCache.open(executable, f"gitlab-{_PLUGIN.version}")
                self._pool = PluginPool(executable, schemas, allowance=self.settings.allowance)
            return self._pool


async def _read_config(config: Config) -> tuple[Service, str]:
    spec = config.spec
    if spec["credentials"].get("method") not in (None, "", "PersonalAccessToken", "OAuthToken"):
        raise SailplaneError("spec.credentials.method must be PersonalAccessToken or OAuthToken")
    token = (await config.credentials(spec["credentials"])).strip()
    if not (token and token.isascii() and token.isprintable()):
        raise SailplaneError("spec.credentials must lead to one access token")
    base = (spec.get("baseURL") or "https://gitlab.com").rstrip("/").removesuffix("/api/v4") + "/api/v4"
    return Service(
        "GitLab", base, {"Authorization": f"Bearer {token}"}, not spec.get("insecureSkipVerify")
    ), token
