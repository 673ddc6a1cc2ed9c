"""Finds an object's StoreConfig, and connects to the store that it describes."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp

from sailplane.api.certificates import value_in
from sailplane.api.errors import KindNotServed
from sailplane.api.kinds import STORE_CONFIG
from sailplane.api.objects import GVK, SECRET, Obj, dig, name_of
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text, read_credentials_file
from sailplane.kube.client import Client
from sailplane.kube.config import SERVICE_ACCOUNT_FOLDER, parse_kubeconfig
from sailplane.secret_stores.contract import Store
from sailplane.secret_stores.kubernetes import KubernetesStore
from sailplane.secret_stores.vault import Access, VaultStore

_OWN_TOKEN = {"source": "Filesystem", "fs": {"path": str(SERVICE_ACCOUNT_FOLDER / "token")}}


async def find_config(obj: Obj, name: str, reader: Reader) -> Obj:
    """The StoreConfig of that name in a managed resource's own provider group, or else in Crossplane's."""
    own = STORE_CONFIG._replace(group=GVK.of(obj).group.partition(".")[2])
    for gvk in (own, STORE_CONFIG) if "forProvider" in obj["spec"] and "." in own.group else (STORE_CONFIG,):
        with suppress(KindNotServed):
            if config := await reader.get(gvk, name):
                return config
    raise SailplaneError(
        "it does not exist. Create it, or name another in spec.publishConnectionDetailsTo.configRef"
    )


class Connections:
    """The connection to each StoreConfig's store. It is replaced when the address or the credentials change."""

    def __init__(self, client: Client) -> None:
        self._home = KubernetesStore(client)
        self._known: dict[str, tuple[Access | bytes, Store]] = {}
        self._session: aiohttp.ClientSession | None = None
        self._opened: list[KubernetesStore] = []
        self._in_use: list[Store] = []

    async def close(self) -> None:
        self._known.clear()
        await self._close_unused()
        if self._session:
            await self._session.close()

    @asynccontextmanager
    async def to(self, config: Obj, reader: Reader) -> AsyncIterator[Store]:
        spec, key = config["spec"], f"{config['apiVersion']}/{name_of(config)}"
        if spec["type"] == "Kubernetes":
            wanted: Access | bytes = await _value(dig(spec, "kubernetes", "auth"), reader)
        else:
            wanted = await _access(await _vault_spec(spec, reader), reader)
        if self._known.get(key, (None,))[0] != wanted:
            self._known[key] = wanted, await self._connect(wanted) if wanted else self._home
        self._in_use.append(store := self._known[key][1])
        try:
            yield store
        finally:
            self._in_use.remove(store)
            await self._close_unused()

    async def _close_unused(self) -> None:
        """Close the replaced clients. Each stays open until the reconciles that began with it have finished."""
        needed = [*self._in_use, *(store for _, store in self._known.values())]
        before, self._opened = self._opened, [each for each in self._opened if each in needed]
        await asyncio.gather(*(each.client.__aexit__() for each in before if each not in needed))

    async def _connect(self, wanted: Access | bytes) -> Store:
        if isinstance(wanted, Access):
            self._session = self._session or aiohttp.ClientSession()
            return VaultStore(wanted, self._session)
        self._opened.append(KubernetesStore(await Client(parse_kubeconfig(wanted)).__aenter__()))
        return self._opened[-1]


async def _vault_spec(spec: Obj, reader: Reader) -> Obj:
    """The Vault settings, from `spec.vault` or from the VaultConfig of upstream's Vault plugin, which is built in."""
    ref = dig(spec, "plugin", "configRef") or {}
    if spec["type"] != "Plugin":
        found = spec.get("vault")
    elif ref.get("kind") == "VaultConfig":
        found = dig(await reader.get(GVK.of(ref), ref["name"]), "spec")
    else:
        raise SailplaneError(
            "of the plugins, only Vault's is supported. Set spec.plugin.configRef to a VaultConfig"
        )
    if not isinstance(found, dict):
        raise SailplaneError("spec.vault, or the VaultConfig that it names, is missing")
    return found


async def _access(spec: Obj, reader: Reader) -> Access:
    auth = spec.get("auth") or {}
    login = auth.get("kubernetes") or {} if auth.get("method") == "Kubernetes" else {}
    source = login.get("serviceAccountTokenSource", _OWN_TOKEN) if login else auth.get("token")
    token = await _value(source, reader)
    if not token.strip():
        raise SailplaneError(f"auth.{str(auth.get('method')).lower()} gives no token")
    return Access(
        spec.get("server", ""),
        spec.get("mountPath", ""),
        spec.get("version") != "v1",
        spec.get("namespace", ""),
        await _value(spec.get("caBundle"), reader),
        decode_text(token, "its token").strip(),
        login.get("role", ""),
        login.get("mountPath") or "kubernetes",
    )


async def _value(source: Obj | None, reader: Reader) -> bytes:
    match dig(source, "source"):
        case "Secret":
            ref = dig(source, "secretRef") or {}
            secret = await reader.get(SECRET, ref.get("name", ""), ref.get("namespace", ""))
            if value := value_in(secret, ref.get("key", "")):
                return value
            raise SailplaneError(
                f"the Secret {ref.get('namespace')}/{ref.get('name')} has no key {ref.get('key')}"
            )
        case "Environment":
            if value := os.environb.get(str(dig(source, "env", "name")).encode(), b""):
                return value
            raise SailplaneError(f"the controller has no variable {dig(source, 'env', 'name')}")
        case "Filesystem":
            path = str(dig(source, "fs", "path"))
            return read_credentials_file(path, path)
    return b""
