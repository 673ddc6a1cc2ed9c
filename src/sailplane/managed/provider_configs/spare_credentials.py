"""A spare copy of a namespaced ProviderConfig's credentials, so that the namespace can be deleted.

Kubernetes deletes all Secrets of a terminating namespace at once, and lets nobody create them again. Deleting its
managed resources may need the credentials for hours, across restarts. So the keys that the ProviderConfig names are
copied to the control plane's namespace. The copy is read only while both the ProviderConfig and the object are being
deleted, and is deleted with the ProviderConfig.
"""

import base64
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from sailplane.api.certificates import value_in
from sailplane.api.objects import GVK, SECRET, Key, Obj, Ref, Resource, dig, is_deleting, namespace_of
from sailplane.api.reads import Index, Reader
from sailplane.api.writes import Apply, Delete, Write
from sailplane.managed.annotations import MANAGER
from sailplane.managed.provider_configs.reference import config_ref_of
from sailplane.managed.secrets.manifests import private_secret, private_secret_name, secret_manifest

_PURPOSE = "credentials"
_Secrets = dict[str, dict[str, str]]
"""The data of Secrets, by their names."""


async def renewal(config: Obj, reader: Reader, namespace: str) -> Write | None:
    """The write that brings the copy up to date. The values of a deleted Secret stay in the copy."""
    ref = Ref.of(config)
    if not ref.namespace:
        return None
    spare = await reader.untracked.get(SECRET, private_secret_name(_PURPOSE, ref), namespace)
    last, wanted = _decode(spare), _Secrets()
    for name, key in _selectors(config.get("spec")):
        secret = await reader.get(SECRET, name, ref.namespace)
        if value := dig(secret, "data", key) if secret else dig(last, name, key):
            wanted.setdefault(name, {})[key] = value
    if wanted == last:
        return None
    if spare and not wanted:
        return Delete(spare)
    data = {"secrets": base64.b64encode(msgspec.json.encode(wanted, order="sorted")).decode()}
    return Apply(private_secret(_PURPOSE, ref, namespace, data), MANAGER)


async def removal(config: Ref, reader: Reader, namespace: str) -> Write | None:
    name = private_secret_name(_PURPOSE, config)
    spare = await reader.untracked.get(SECRET, name, namespace) if config.namespace else None
    return Delete(spare) if spare else None


async def reader_for(obj: Obj, reader: Reader, namespace: str) -> Reader:
    """The reader for the provider's credentials. During a deletion, it falls back on the spare copy."""
    ref = await config_ref_of(obj, reader) if is_deleting(obj) and namespace_of(obj) else None
    config = await reader.get(ref.gvk, ref.name, ref.namespace) if ref and ref.namespace else None
    if not (config and is_deleting(config)):
        return reader
    spare = await reader.get(SECRET, private_secret_name(_PURPOSE, Ref.of(config)), namespace)
    return _WithSpares(reader, namespace_of(config), _decode(spare))


@dataclass(frozen=True, slots=True, repr=False)
class _WithSpares:
    reader: Reader
    namespace: str
    spares: _Secrets

    @property
    def untracked(self) -> Reader:
        return _WithSpares(self.reader.untracked, self.namespace, self.spares)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        found = await self.reader.get(gvk, name, namespace)
        if found or gvk != SECRET or namespace != self.namespace or name not in self.spares:
            return found
        return secret_manifest(Key(namespace, name), self.spares[name])

    async def resource(self, gvk: GVK) -> Resource:
        return await self.reader.resource(gvk)

    async def schema(self, gvk: GVK) -> Obj | None:
        return await self.reader.schema(gvk)

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        return await self.reader.select(gvk, labels, namespace)

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]:
        return await self.reader.lookup(gvk, index, value)


def _selectors(value: Any) -> Iterator[tuple[str, str]]:
    """Every Secret key selector in a spec. Field names differ by provider, so any `{name, key}` object counts."""
    if isinstance(value, dict):
        if isinstance(value.get("name"), str) and isinstance(value.get("key"), str):
            yield value["name"], value["key"]
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from _selectors(inner)


def _decode(spare: Obj | None) -> _Secrets:
    try:
        return msgspec.json.decode(value_in(spare, "secrets"), type=_Secrets)
    except msgspec.DecodeError:
        return {}
