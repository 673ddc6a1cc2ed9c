"""Reads from the shared caches. Each read subscribes the calling reconcile to changes in what it read."""

from collections.abc import Callable, Hashable, Mapping

from sailplane.api.lookups import crd_of
from sailplane.api.objects import GVK, Key, Obj, Ref, Resource, labels_of, namespace_of
from sailplane.api.reads import Index
from sailplane.engine.cache.informer import Informer
from sailplane.engine.cache.informers import Caches
from sailplane.engine.cache.subscriptions import Subscriber, Test

_LABELS = Index("labels", lambda obj: ["", *(f"{key}={value}" for key, value in labels_of(obj).items())])
# Every read subscribes to this topic. No object's change is published under it, so it wakes a reader only when the
# whole kind becomes readable or unreadable.
_READABLE = "readable"


class CacheReader:
    def __init__(self, caches: Caches, subscriber: Subscriber | None) -> None:
        self._caches = caches
        self._subscriber = subscriber

    @property
    def untracked(self) -> "CacheReader":
        return CacheReader(self._caches, None)

    async def schema(self, gvk: GVK) -> Obj | None:
        return await self._caches.schemas.of(gvk, await crd_of(gvk, self))

    async def resource(self, gvk: GVK) -> Resource:
        return (await self._open(gvk))[1]

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        informer, resource = await self._open(gvk)
        key = Key(namespace if resource.namespaced else "", name)
        self._subscribe(informer, key)
        return informer.store.get(key)

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        informer, resource = await self._open(gvk)
        wanted = dict(labels or {}).items()
        anywhere = namespace is None or not resource.namespaced

        def matches(obj: Obj | None) -> bool:
            if obj is None:
                return False
            return wanted <= labels_of(obj).items() and (anywhere or namespace_of(obj) == namespace)

        label = min((f"{key}={value}" for key, value in wanted), default="")
        self._subscribe(informer, (_LABELS, label), lambda old, new: matches(old) or matches(new))
        return list(filter(matches, informer.store.lookup(_LABELS, label)))

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]:
        informer, _ = await self._open(gvk)
        self._subscribe(informer, (index, value))
        return informer.store.lookup(index, value)

    def wake_on(self, ref: Ref, summary: Callable[[Obj], object]) -> None:
        def differs(old: Obj | None, new: Obj | None) -> bool:
            return old is None or new is None or summary(old) != summary(new)

        self._subscribe(self._caches.of(ref.gvk), ref.key, differs)

    async def _open(self, gvk: GVK) -> tuple[Informer, Resource]:
        informer = self._caches.of(gvk)
        self._subscribe(informer, _READABLE)
        return informer, await informer.readable()

    def _subscribe(self, informer: Informer, topic: Hashable, test: Test | None = None) -> None:
        if self._subscriber:
            informer.subscriptions.add(topic, self._subscriber, test)
