"""One watch of one kind, shared by all who read it."""

import asyncio
import copy
from collections.abc import Callable, Hashable, Iterator

import msgspec
import structlog

from sailplane.api.errors import ApiError, Forbidden, KindNotServed
from sailplane.api.objects import GVK, Key, Obj, Resource, uid_of
from sailplane.engine.cache.bodies import Bodies
from sailplane.engine.cache.compression import Cached
from sailplane.engine.cache.store import Change, Store, as_number
from sailplane.engine.cache.stubs import is_body_of, last_change, may_be_stubbed, stub_of
from sailplane.engine.cache.subscriptions import Subscriber, Subscriptions
from sailplane.kube import watch
from sailplane.kube.client import Client

log = structlog.get_logger()

Trim = Callable[[Obj], None]
"""A function that removes the fields that no controller reads from an object, before it is cached."""

_SCHEMA_DELAY = 5.0
"""The seconds that Kubernetes allows every API server of a cluster for taking up a changed CRD."""


def applied_entries(obj: Obj) -> list[Obj]:
    """The entries of managedFields that server-side applies have made."""
    return msgspec.json.decode(obj.applied, type=list[Obj]) if isinstance(obj, Cached) else []


class Informer:
    def __init__(self, client: Client, gvk: GVK, trim: Trim | None = None, *, whole: bool = True) -> None:
        """Unless `whole` is set, a kind that may be cached as stubs is watched by its metadata."""
        self.gvk = gvk
        self.store = Store()
        self.subscriptions = Subscriptions()
        self.controllers: dict[str, Callable[[Key], Subscriber]] = {}
        """This kind's controllers, by name. Each maps a key to the subscriber to wake when that object changes."""
        self.applies: dict[Key, dict[str, bytes]] = {}
        """Fingerprints of what this process has applied to each object, by field manager."""
        self.was_used = True
        self.bodies = Bodies(client, gvk, self.store, self.subscriptions, self.slim)
        self._may_be_stubbed = may_be_stubbed(gvk)
        self.has_stubs = self._may_be_stubbed and not whole
        self._stays_whole = False
        self._client = client
        self._trim = trim
        self._resource: Resource | None = None
        self._error: ApiError | None = None
        self._settled = asyncio.Event()
        self._relisting: asyncio.TimerHandle | None = None
        self._task = asyncio.create_task(self._follow())

    @property
    def is_readable(self) -> bool:
        return self._resource is not None and self._error is None

    async def readable(self) -> Resource:
        """Wait until the kind has been listed once. Raise the API server's error if it cannot be listed."""
        self.was_used = True
        while not self._settled.is_set():
            await self._settled.wait()
        if self._error:
            raise copy.copy(self._error)
        assert self._resource is not None
        return self._resource

    def retry_now(self) -> None:
        if self._error:
            self._restart()

    def take_up_new_schema(self) -> None:
        """List and watch again, since an open watch goes on pruning and defaulting by the schema that it began with.

        The API server may not serve the new schema yet, so this is done once more a little later.
        """
        self._restart()
        if self._relisting:
            self._relisting.cancel()
        self._relisting = asyncio.get_running_loop().call_later(_SCHEMA_DELAY, self._restart)

    def keep_whole(self, *, for_good: bool = False) -> None:
        """Cache every object whole, for as long as the kind has a controller. Reads wait for the new list."""
        self._stays_whole |= for_good
        if self.has_stubs:
            self.has_stubs, self._resource = False, None
            self._settled.clear()
            self._restart()

    def drop_unread(self) -> None:
        """Free the bodies that nothing has read since the last call."""
        if self.has_stubs:
            for key in self.bodies.drop_unread():
                self.applies.pop(key, None)
        elif self._may_be_stubbed and not (self.controllers or self._stays_whole):
            self.has_stubs = True
            self._restart()

    def stop(self) -> asyncio.Task[None]:
        self.bodies.stop()
        if self._relisting:
            self._relisting.cancel()
        self._task.cancel()
        return self._task

    def slim(self, obj: Obj) -> Obj:
        entries = obj["metadata"].pop("managedFields", None) or []
        if self._trim:
            self._trim(obj)
        cached = Cached(obj)
        cached.applied = msgspec.json.encode(
            [each for each in entries if each.get("operation") == "Apply" and not each.get("subresource")]
        )
        if self._may_be_stubbed:
            cached.changed_at, cached.was_used = last_change(entries), True
        return cached

    def _restart(self) -> None:
        self._task.cancel()
        self._task = asyncio.create_task(self._follow())

    def _with_body(self, obj: Obj) -> Obj:
        """What the watch has shown or, if that is the stub of a body that the store has, that body."""
        held = self.store.get(Key.of(obj)) if self.has_stubs else None
        return held if held and is_body_of(obj, held) else obj

    async def _follow(self) -> None:
        each = stub_of if self.has_stubs else self.slim
        async for event in watch.follow(self._client, self.gvk, each=each, metadata_only=self.has_stubs):
            match event:
                case watch.Listed():
                    await self._take_list(event)
                case watch.Changed(obj):
                    self._publish(self.store.watched(self._with_body(obj)))
                case watch.Deleted(obj):
                    self._publish(self.store.watched(obj, deleted=True))
                case watch.Stalled(Forbidden(), was_listed=True):
                    pass  # If we may list but not watch, the repeated lists still show the changes.
                case watch.Stalled(error):
                    self._stall(error)
            del event  # The variable would otherwise keep a whole list in memory until the next event.

    async def _take_list(self, listed: watch.Listed) -> None:
        try:
            self._resource = await self._client.resource(self.gvk)
        except ApiError as error:
            self._stall(error)
            self.retry_now()
            return
        recovered, self._error = self._error is not None, None
        items = [self._with_body(each) for each in listed.items]
        self.bodies.note_list(items)
        changes = self.store.listed(items, as_number(listed.resource_version), listed.asked_at)
        self._settled.set()
        for change in changes:
            self._publish(change)
        if recovered:
            self.subscriptions.wake_all()

    def _stall(self, error: ApiError) -> None:
        log.debug("Cannot watch", kind=str(self.gvk), error=str(error))
        # During an outage, readers keep getting the cached objects, since nothing better is known.
        if self.is_readable and not isinstance(error, KindNotServed | Forbidden):
            return
        has_changed = self._settled.is_set() and type(error) is not type(self._error)
        self._error = error
        self._settled.set()
        if has_changed:
            self.subscriptions.wake_all()

    def _publish(self, change: Change) -> None:
        if change.old and (change.new is None or uid_of(change.new) != uid_of(change.old)):
            self.applies.pop(change.key, None)
        own = [subscriber(change.key) for subscriber in self.controllers.values()]
        self.subscriptions.publish(change, self._topics(change), own)

    def _topics(self, change: Change) -> Iterator[Hashable]:
        yield change.key
        for index in self.store.indexes:
            values = {value for obj in (change.old, change.new) if obj for value in index.values(obj)}
            yield from ((index, value) for value in values)
