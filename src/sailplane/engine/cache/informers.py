"""The informers of one process, each started by the first read of its kind."""

import asyncio
from collections.abc import Mapping

from sailplane.api.objects import CRD, GVK, Key, Resource, dig
from sailplane.engine.cache.informer import Informer, Trim
from sailplane.engine.cache.subscriptions import Subscriber
from sailplane.engine.schemas import Schemas
from sailplane.kube.client import Client


class Caches:
    def __init__(self, client: Client, trims: Mapping[GVK, Trim]) -> None:
        self._client = client
        self._trims = trims
        self.schemas = Schemas(client)
        self._informers: dict[GVK, Informer] = {}
        self._generations: dict[Key, int] = {}
        """That of each CRD, when it was last seen."""

    def of(self, gvk: GVK) -> Informer:
        """The informer for a controller, which reads every object of its kind."""
        informer = self._started(gvk, whole=True)
        informer.keep_whole()
        return informer

    def for_reads(self, gvk: GVK, *, whole: bool = False) -> Informer:
        """The informer for a reader. Its store may hold stubs, unless a reader has asked for the `whole` kind."""
        informer = self._started(gvk, whole=whole)
        if whole:
            informer.keep_whole(for_good=True)
        return informer

    def _started(self, gvk: GVK, *, whole: bool) -> Informer:
        if gvk not in self._informers:
            self._informers[gvk] = Informer(self._client, gvk, self._trims.get(gvk), whole=whole)
            if gvk == CRD:
                self._informers[gvk].controllers["caches"] = lambda key: Subscriber(lambda: self._retry(key))
        return self._informers[gvk]

    async def discover(self, gvk: GVK) -> Resource:
        """What the API server says of a kind, which needs no right to read its objects."""
        return await self._client.resource(gvk)

    def running(self, gvk: GVK) -> Informer | None:
        return self._informers.get(gvk)

    def stop_idle(self) -> None:
        """Stop the informers, and free the bodies, that nobody has used since the last call."""
        for gvk, informer in list(self._informers.items()):
            if not (informer.was_used or informer.controllers or informer.subscriptions):
                self._informers.pop(gvk).stop()
            else:
                informer.drop_unread()
            informer.was_used = False
        self.schemas.forget_idle()

    async def close(self) -> None:
        await asyncio.gather(*(each.stop() for each in self._informers.values()), return_exceptions=True)

    def _retry(self, crd_key: Key) -> None:
        """Restart the failing informers of a CRD's kind, since the CRD's change may have made the kind readable.

        If its schema may have changed, restart the others too.
        """
        crd = self._informers[CRD].store.get(crd_key)
        if crd is None:
            self._generations.pop(crd_key, None)
            return
        generation = crd["metadata"]["generation"]
        is_edited = self._generations.get(crd_key, generation) != generation
        self._generations[crd_key] = generation
        kind = dig(crd, "spec", "group"), dig(crd, "spec", "names", "kind")
        for gvk, informer in self._informers.items():
            if (gvk.group, gvk.kind) == kind and is_edited:
                informer.take_up_new_schema()
            elif (gvk.group, gvk.kind) == kind:
                informer.retry_now()
