"""Publishes, reads and removes an object's connection details. Entries of other owners are never touched."""

import hashlib
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace

from sailplane import clock
from sailplane.api.objects import Obj, Ref, dig, namespace_of, uid_of
from sailplane.api.reads import Reader
from sailplane.api.redaction import refuse_masks_in_details
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.secret_stores.configs import Connections, find_config
from sailplane.secret_stores.contract import CONNECTION_TYPE, Entry, Store

_OWNER_UID, _OWNER = "secret.crossplane.io/owner-uid", "sailplane.dev/owner"


def target_of(obj: Obj) -> Obj | None:
    target: Obj | None = dig(obj, "spec", "publishConnectionDetailsTo")
    return target


def published_annotation() -> dict[str, str]:
    """A timestamp to set on an object whose entry changed. Stores cannot be watched, so this triggers reconciles."""
    return {"sailplane.dev/published": clock.now().isoformat()}


class Stores:
    """The external secret stores. Each method does nothing for an object without `publishConnectionDetailsTo`."""

    def __init__(self, client: Client, serves_composites: bool = False) -> None:
        self.serves_composites = serves_composites
        """Whether XRs and claims have `publishConnectionDetailsTo`, which Crossplane v2 removed."""
        self._connections = Connections(client)

    async def close(self) -> None:
        await self._connections.close()

    async def read(self, obj: Obj, reader: Reader) -> Mapping[str, bytes]:
        if not target_of(obj):
            return {}
        async with self._opened(obj, reader) as (store, place):
            found = await store.read(*place)
            return found.data if found and _is_owned_by(found, obj) else {}

    async def publish(self, obj: Obj, details: Mapping[str, bytes], reader: Reader) -> bool:
        """Store the details; return whether any changed. Old keys stay, since a cloud reveals some values only once."""
        if not (details and (target := target_of(obj))):
            return False
        refuse_masks_in_details(details)
        given = target.get("metadata") or {}
        async with self._opened(obj, reader) as (store, place):
            stored = await store.read(*place)
            # Another owner's entry is refused even if it is empty: Vault may hold earlier versions of it, which we
            # would destroy when our object is deleted.
            if stored and not _is_owned_by(stored, obj):
                raise SailplaneError(
                    f"{'/'.join(place)} exists and is another's. Choose another name, or delete it"
                )
            found = stored or Entry({}, {}, type=given.get("type") or CONNECTION_TYPE)
            owner_labels = {_OWNER_UID: uid_of(obj), _OWNER: _owner(obj)}
            labels = {**found.labels, **(given.get("labels") or {}), **owner_labels}
            wanted = replace(found, data={**found.data, **details}, labels=labels)
            if wanted == found:
                return False
            annotations = {**found.annotations, **(given.get("annotations") or {})}
            await store.write(*place, replace(wanted, annotations=annotations))
            return True

    async def remove(self, obj: Obj, reader: Reader) -> None:
        if target_of(obj):
            async with self._opened(obj, reader) as (store, place):
                if (found := await store.read(*place)) and _is_owned_by(found, obj):
                    await store.delete(*place)

    @asynccontextmanager
    async def _opened(self, obj: Obj, reader: Reader) -> AsyncIterator[tuple[Store, tuple[str, str]]]:
        target = target_of(obj) or {}
        name = dig(target, "configRef", "name") or "default"
        try:
            config = await find_config(obj, name, reader)
            place = namespace_of(obj) or config["spec"]["defaultScope"], target["name"]
            async with self._connections.to(config, reader) as store:
                yield store, place
        except SailplaneError as error:
            raise SailplaneError(f"In the StoreConfig {name}: {str(error).rstrip('.')}.") from None


def _owner(obj: Obj) -> str:
    """An owner key from the object's kind and name. Unlike the UID, it survives a restore from a backup."""
    ref = Ref.of(obj)
    return hashlib.sha256(f"{ref.gvk}/{ref.key}".encode()).hexdigest()[:32]


def _is_owned_by(entry: Entry, obj: Obj) -> bool:
    return entry.labels.get(_OWNER) == _owner(obj) or entry.labels.get(_OWNER_UID) == uid_of(obj)
