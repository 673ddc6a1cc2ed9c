"""The informers of one process, each started by the first read of its kind."""

import asyncio
from collections.abc import Mapping

from sailplane.api.objects import CRD, GVK, Key, dig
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

    def of(self, gvk: GVK) -> Informer:
        if gvk not in self._informers:
            self._informers[gvk] = Informer(self._client, gvk, self._trims.get(gvk))
            if gvk == CRD:
                self._informers[gvk].controllers["caches"] = lambda key: Subscriber(lambda: self._retry(key))
        return self._informers[gvk]

    def running(self, gvk: GVK) -> Informer | None:
        return self._informers.get(gvk)

    def stop_idle(self) -> None:
        """Stop the informers that nobody has used since the last call."""
        for gvk, informer in list(self._informers.items()):
            if not (informer.was_used or informer.controllers or informer.subscriptions):
                self._informers.pop(gvk).stop()
            informer.was_used = False
        self.schemas.forget_idle()

    async def close(self) -> None:
        await asyncio.gather(*(each.stop() for each in self._informers.values()), return_exceptions=True)

    def _retry(self, crd_key: Key) -> None:
        """Restart the failing informers of a CRD's kind, since the CRD's change may have made the kind readable."""
        crd = self._informers[CRD].store.get(crd_key)
        kind = dig(crd, "spec", "group"), dig(crd, "spec", "names", "kind")
        for gvk, informer in self._informers.items():
            if (gvk.group, gvk.kind) == kind:
                informer.retry_now()
