"""Sends the writes that would change something, and lays their results over the caches."""

from collections import OrderedDict
from contextlib import nullcontext

from sailplane.api.failures import Conflict, Invalid, NotFound
from sailplane.api.objects import GVK, NAMESPACE, Key, Obj, dig, finalizers_of, is_deleting, uid_of
from sailplane.api.writes import Apply, Create, Delete, Patch, SetStatus, Write
from sailplane.engine import noops
from sailplane.engine.caches import Caches
from sailplane.engine.informer import applied_entries
from sailplane.engine.store import version_of
from sailplane.engine.subscriptions import Subscriber
from sailplane.kube.client import Client

_REMEMBERED_APPLIES = 100_000


class Writer:
    def __init__(self, client: Client, caches: Caches) -> None:
        self._client = client
        self._caches = caches
        self._applied: OrderedDict[tuple[str, str], bytes] = OrderedDict()

    async def perform(self, write: Write, author: Subscriber) -> Obj:
        if isinstance(write, Apply) and write.dry_run:
            return await self._client.apply(write.obj, write.manager, dry_run=True)
        key, informer = Key.of(write.obj), self._caches.running(GVK.of(write.obj))
        cached = informer.store.get(key) if informer else None
        if unchanged := self._as_it_stands(write, cached):
            return unchanged
        with informer.subscriptions.writing(key, author) if informer else nullcontext() as writing:
            result = await self._send(write)
            if informer is None or writing is None:
                return result or write.obj
            if result is None or _has_gone(result):
                informer.store.removed(result or write.obj)
                return result or write.obj
            result = informer.slim(result)
            informer.store.written(result)
            if version_of(result) != version_of(cached):
                writing.version = version_of(result)
        if isinstance(write, Apply):
            self._remember(write, result)
        return result

    def _as_it_stands(self, write: Write, cached: Obj | None) -> Obj | None:
        """The object, if the write would leave it as it is."""
        match write:
            case Patch(obj, changes, conditional=True) if not noops.patch_changes(obj, changes):
                return obj
            case SetStatus(obj, status) if (obj.get("status") or {}) == status:
                return obj
            case Apply(obj, manager) if cached:
                if self._applied.get((uid_of(cached), manager)) == noops.fingerprint(cached, obj):
                    return cached
                for entry in applied_entries(cached):
                    if (entry.get("manager"), entry.get("apiVersion")) == (manager, obj["apiVersion"]):
                        return None if noops.apply_changes(cached, obj, entry["fieldsV1"]) else cached
        return None

    def _remember(self, write: Apply, result: Obj) -> None:
        self._applied[uid_of(result), write.manager] = noops.fingerprint(result, write.obj)
        if len(self._applied) > _REMEMBERED_APPLIES:
            self._applied.popitem(last=False)

    async def _send(self, write: Write) -> Obj | None:
        """None stands for an object that has gone."""
        match write:
            case Apply():
                return await self._apply(write)
            case Create(obj, manager):
                return await self._client.create(obj, manager)
            case SetStatus(obj, status, manager):
                return await self._client.replace(obj | {"status": status}, manager, "status")
            case Patch():
                return await self._patch(write)
            case Delete():
                return await self._delete(write)

    async def _apply(self, write: Apply) -> Obj:
        applied = await self._client.apply(write.obj, write.manager)
        entries = applied["metadata"].get("managedFields") or []
        former = {"manager": write.succeeds, "operation": "Update", "subresource": None}
        kept = [entry for entry in entries if any(entry.get(key) != value for key, value in former.items())]
        if kept == entries or not kept:
            return applied
        return await self._patch(Patch(applied, {"metadata": {"managedFields": kept}}, write.manager))

    async def _patch(self, write: Patch) -> Obj:
        obj, (namespace, name) = write.obj, Key.of(write.obj)
        guard = {"uid": uid_of(obj)}
        if write.conditional:
            guard["resourceVersion"] = obj["metadata"]["resourceVersion"]
        changes = write.changes | {"metadata": write.changes.get("metadata", {}) | guard}
        try:
            return await self._client.patch(GVK.of(obj), name, namespace, changes, write.manager)
        except Invalid as error:
            if "metadata.uid" in str(error):
                raise Conflict(f"{obj['kind']} {name} was deleted and created again", code=409) from None
            raise

    async def _delete(self, write: Delete) -> Obj | None:
        obj, (namespace, name) = write.obj, Key.of(write.obj)
        propagation = "Foreground" if write.foreground else "Background"
        try:
            return await self._client.delete(GVK.of(obj), name, namespace, uid_of(obj), propagation)
        except NotFound:
            return None
        except Conflict as error:
            # Admission webhooks refuse with the same code.
            if "Precondition failed" in str(error) or "UID in the precondition" in str(error):
                return None
            raise


def _has_gone(obj: Obj) -> bool:
    """A write that removes the last finalizer is answered with the object that it has ended."""
    lingers = finalizers_of(obj) or dig(obj, "metadata", "deletionGracePeriodSeconds")
    return is_deleting(obj) and not lingers and GVK.of(obj) != NAMESPACE
