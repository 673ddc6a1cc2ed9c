"""Reads from the shared caches. Each read subscribes the calling reconcile to changes in what it read."""

from collections.abc import Callable, Hashable, Mapping

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.lookups import crd_of
from sailplane.api.objects import GVK, Key, Obj, Ref, Resource, labels_of, namespace_of
from sailplane.api.reads import Index
from sailplane.engine.cache.bodies import HELD
from sailplane.engine.cache.informer import Informer
from sailplane.engine.cache.informers import Caches
from sailplane.engine.cache.stubs import MetadataIndex, Stub
from sailplane.engine.cache.subscriptions import Subscriber, Test
from sailplane.engine.followers import note_read

_LABELS = MetadataIndex(
    "labels", lambda obj: ["", *(f"{key}={value}" for key, value in labels_of(obj).items())]
)
# Every read subscribes to this topic. No object's change is published under it, so it wakes a reader only when the
# whole kind becomes readable or unreadable.
_READABLE = "readable"


def _differs_in(summary: Callable[[Obj], object]) -> Test:
    def differs(old: Obj | None, new: Obj | None) -> bool:
        if old is None or new is None or isinstance(old, Stub) or isinstance(new, Stub):
            return True
        return summary(old) != summary(new)

    return differs


class CacheReader:
    def __init__(self, caches: Caches, subscriber: Subscriber | None) -> None:
        self._caches = caches
        self._subscriber = subscriber
        # Bodies are kept for this reconcile even if it reads them untracked, or each poll would fetch them again.
        self._holder = subscriber and (subscriber, subscriber.round)

    @property
    def untracked(self) -> "CacheReader":
        reader = CacheReader(self._caches, None)
        reader._holder = self._holder
        return reader

    async def schema(self, gvk: GVK) -> Obj | None:
        return await self._caches.schemas.of(gvk, await crd_of(gvk, self))

    async def resource(self, gvk: GVK) -> Resource:
        try:
            return (await self._open(gvk))[1]
        except Forbidden:
            # A kind of the wrong scope must be reported as that, and not as a permission that would be of no use.
            return await self._caches.discover(gvk)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        try:
            found = await self._get(gvk, name, namespace)
        except KindNotServed:
            await note_read(gvk, name)  # The files of a plan may bring the kind.
            raise
        await note_read(gvk, name, found)
        return found

    async def _get(self, gvk: GVK, name: str, namespace: str) -> Obj | None:
        informer, resource = await self._open(gvk)
        key = Key(namespace if resource.namespaced else "", name)
        if informer.has_stubs:
            self._hold(informer, key)
            return await informer.bodies.get(key)
        self._subscribe(informer, key)
        return informer.store.get(key)

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        await note_read(gvk)
        informer, resource = await self._open(gvk)
        wanted = dict(labels or {}).items()
        anywhere = namespace is None or not resource.namespaced

        def matches(obj: Obj | None) -> bool:
            if obj is None:
                return False
            return wanted <= labels_of(obj).items() and (anywhere or namespace_of(obj) == namespace)

        # Any of the labels would find the matches. The rarest leaves the fewest objects and changes to test.
        pairs = (f"{key}={value}" for key, value in wanted)
        label = min(pairs, key=lambda pair: informer.store.count(_LABELS, pair), default="")
        self._subscribe(informer, (_LABELS, label), lambda old, new: matches(old) or matches(new))
        found = list(filter(matches, informer.store.lookup(_LABELS, label)))
        if informer.has_stubs:
            self._hold(informer, *map(Key.of, found))
            return list(filter(matches, await informer.bodies.get_all(found, labels or {}, namespace)))
        return found

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]:
        informer, _ = await self._open(gvk, whole=not isinstance(index, MetadataIndex))
        self._subscribe(informer, (index, value), index.summary and _differs_in(index.summary))
        found = informer.store.lookup(index, value)
        if informer.has_stubs:
            self._hold(informer, *map(Key.of, found))
            return [each for each in await informer.bodies.get_all(found) if value in index.values(each)]
        return found

    def wake_on(self, ref: Ref, summary: Callable[[Obj], object]) -> None:
        self._subscribe(self._caches.for_reads(ref.gvk), ref.key, _differs_in(summary))

    def _hold(self, informer: Informer, *keys: Key) -> None:
        for key in keys:
            if self._subscriber:
                self._subscribe(informer, key)
            # A provider may keep an untracked reader after the reconcile, when nothing would end a new hold.
            elif self._holder and self._holder[0].round == self._holder[1]:
                informer.subscriptions.add((HELD, key), self._holder[0])

    async def _open(self, gvk: GVK, *, whole: bool = False) -> tuple[Informer, Resource]:
        informer = self._caches.for_reads(gvk, whole=whole)
        self._subscribe(informer, _READABLE)
        return informer, await informer.readable()

    def _subscribe(self, informer: Informer, topic: Hashable, test: Test | None = None) -> None:
        if self._subscriber:
            informer.subscriptions.add(topic, self._subscriber, test)
