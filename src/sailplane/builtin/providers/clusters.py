"""What provider-kubernetes and provider-helm share: their ProviderConfig, and clients of the cluster behind it."""

import asyncio
import base64
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace

from sailplane.api.errors import KindNotServed, NotFound
from sailplane.api.kinds import PROVIDER_REVISION
from sailplane.api.objects import GVK, SECRET, Obj, Ref
from sailplane.api.packages import account_of, active_among, builtin_image
from sailplane.api.reads import Reader
from sailplane.builtin.providers.cluster_identity import ClusterIdentities
from sailplane.builtin.table import well_known_name
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.gofmt import show
from sailplane.kube.client import Client
from sailplane.kube.config import ClusterConfig, LoginHints, parse_kubeconfig, parse_kubeconfig_without_login
from sailplane.managed import crd_parts as parts
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.provider_configs.configs import CREDENTIALS, Config, Configs, Groups

_IDENTITY = parts.record(CREDENTIALS["properties"] | {"type": parts.STRING}, "source", "type")
CONFIG = parts.record({"credentials": CREDENTIALS, "identity": _IDENTITY}, "credentials")
_OBJECT_REFERENCE = ("apiVersion", "kind", "name", "namespace", "fieldPath", "resourceVersion", "uid")
DETAIL = dict.fromkeys((*_OBJECT_REFERENCE, "toConnectionSecretKey"), parts.STRING)
"""The fields of an item of `spec.connectionDetails`."""

_HOME = "the control plane's own cluster"
_TOKEN_SECONDS = 3600
_IDLE_SECONDS = 120.0


@dataclass(eq=False, slots=True)
class _Open:
    client: Client
    stack: AsyncExitStack = field(default_factory=AsyncExitStack)
    users: int = 0
    last_used: float = 0.0


class Clusters:
    def __init__(self, package: str, groups: Groups, settings: ProviderSettings) -> None:
        self._package = package
        self._settings = settings
        self._configs = Configs(groups, settings, self._interpret)
        self._identities = ClusterIdentities(settings)
        self._tokens: dict[str, tuple[str, float]] = {}
        self._open: dict[ClusterConfig, _Open] = {}

    @asynccontextmanager
    async def client(self, obj: Obj, reader: Reader) -> AsyncIterator[Client]:
        _, cluster = await self._configs.read(obj, reader)
        now = asyncio.get_running_loop().time
        if (opened := self._open.get(cluster)) is None:
            opened = _Open(Client(cluster, on_warning=lambda _: None))
            await opened.stack.enter_async_context(opened.client)
            self._open[cluster] = opened
        opened.users += 1
        try:
            yield opened.client
        finally:
            opened.users, opened.last_used = opened.users - 1, now()
            unused = {key: each.last_used for key, each in self._open.items() if not each.users}
            await self._close([key for key, last_used in unused.items() if now() > last_used + _IDLE_SECONDS])

    async def close(self) -> None:
        await self._close(list(self._open))
        await self._identities.close()

    async def _close(self, clusters: list[ClusterConfig]) -> None:
        for opened in [self._open.pop(each) for each in clusters]:
            await opened.stack.aclose()

    async def _interpret(self, config: Config) -> ClusterConfig:
        has_identity = bool(config.spec.get("identity"))
        if config.spec["credentials"]["source"] != "InjectedIdentity":
            content = (await config.credentials(config.spec["credentials"])).encode()
            if has_identity:
                return await self._identities.logged_in(config, *parse_kubeconfig_without_login(content))
            return parse_kubeconfig(content, "Put the credentials into it, or set spec.identity")
        config.require_trust("spec.credentials.source InjectedIdentity")
        if (home := self._settings.home) is None:
            raise SailplaneError(
                "the source InjectedIdentity is the controller's own identity, which only the controller can use"
            )
        if has_identity:
            return await self._identities.logged_in(config, _without_login(home.config), LoginHints())
        if self._settings.has_own_pod:
            return replace(home.config, origin=_HOME)
        revisions = await config.reader.select(PROVIDER_REVISION)
        own = active_among(
            each for each in revisions if well_known_name(builtin_image(each)) == self._package
        )
        if not (account := account_of(own or {})):
            raise SailplaneError(f"{self._package} has no ServiceAccount yet")
        return replace(_without_login(home.config), token=await self._token(home, account))

    async def _token(self, home: Client, account: str) -> str:
        now = asyncio.get_running_loop().time()
        if self._tokens.get(account, ("", 0))[1] <= now:
            token = await home.token_for(account, self._settings.namespace, _TOKEN_SECONDS)
            self._tokens[account] = (
                token,
                now + _TOKEN_SECONDS / 12,
            )  # The token is renewed early, because recreating the ServiceAccount would invalidate it.
        return self._tokens[account][0]


def _without_login(home: ClusterConfig) -> ClusterConfig:
    return replace(
        home, origin=_HOME, certificate=None, key=None, token="", token_file=None, plugin=None, headers=()
    )


def identities(client: Client, within: str) -> tuple[str, str]:
    """A resource's `identity` and `former_identity`. Our own cluster is `home`, as a restore changes its address."""
    by_address = f"{client.config.server} {within}"
    return (f"home {within}", by_address) if client.config.origin == _HOME else (by_address, "")


async def find(client: Client, ref: Ref) -> Obj | None:
    try:
        return await client.get(ref.gvk, ref.name, ref.namespace)
    except (NotFound, KindNotServed):
        return None


async def connection_details(
    client: Client, wanted: Iterable[Obj], namespace: str
) -> tuple[dict[str, bytes], list[Obj | None]]:
    """The connection details that exist so far, and for each wanted item its source object or None."""
    details, sources = {}, []
    for each in wanted:
        gvk = GVK.parse(each.get("apiVersion") or "", each.get("kind") or "")
        source = await find(client, Ref(gvk, each.get("namespace") or namespace, each.get("name") or ""))
        path = each.get("fieldPath") or ""
        value = fieldpath.lookup(source, path)
        sources.append(None if value is None else source)
        if value is not None:
            is_encoded = gvk == SECRET and path.startswith("data") and isinstance(value, str)
            details[each.get("toConnectionSecretKey") or ""] = (
                base64.b64decode(value) if is_encoded else show(value).encode()
            )
    return details, sources


def missing_detail(sources: list[Obj | None]) -> str:
    if None not in sources:
        return ""
    return f"What spec.connectionDetails[{sources.index(None)}] names is not there yet."
