"""Readers for code that runs outside a reconcile. They read from the API server, and make each request only once."""

from collections.abc import Mapping
from typing import Self

from sailplane.api.lookups import CRDS_BY_KIND
from sailplane.api.objects import CRD, GVK, Key, Obj, Resource, labels_of
from sailplane.api.reads import Index, Reader
from sailplane.kube.client import Client
from sailplane.workflows.plan.live import LiveCluster


class LiveReader:
    def __init__(self, client: Client) -> None:
        self._live = LiveCluster(client)

    @property
    def untracked(self) -> Self:
        return self

    async def resource(self, gvk: GVK) -> Resource:
        return await self._live.resource(gvk)

    async def schema(self, gvk: GVK) -> Obj | None:
        return await self._live.published_schema(gvk)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        return await self._live.get(
            gvk, Key(namespace if (await self.resource(gvk)).namespaced else "", name)
        )

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        scope = namespace if namespace and (await self.resource(gvk)).namespaced else None
        found = sorted((await self._live.objects(gvk, scope)).items())
        return [obj for _, obj in found if (labels or {}).items() <= labels_of(obj).items()]

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]:
        if index is CRDS_BY_KIND:  # Listing all CRDs would fetch many megabytes.
            kinds = [each.gvk for each in await self._live.resources() if str(each.gvk) == value]
            return [crd for kind in kinds if (crd := await self._live.crd(kind))]
        return [obj for obj in await self.select(gvk) if value in index.values(obj)]


class ListingReader(LiveReader):
    """A Reader for admission webhooks, which need fresh data but must answer before the API server's timeout.

    Lists, CRDs, claims and gets of a kind already listed go to the API server, so that a recent create or delete is
    seen. Other gets and index lookups use `cached`, since the listed objects may have thousands of children. If the
    cache lacks a child or a CRD, the API server is asked, because a missing one would count as holding no data.
    """

    def __init__(self, client: Client, cached: Reader) -> None:
        super().__init__(client)
        self._cached = cached
        self._listed: set[GVK] = set()

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        if gvk == CRD or gvk in self._listed or "claim" in (await self.resource(gvk)).categories:
            return await super().get(gvk, name, namespace)
        return await self._cached.get(gvk, name, namespace) or await super().get(gvk, name, namespace)

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        self._listed.add(gvk)
        return await super().select(gvk, labels, namespace)

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]:
        found = await self._cached.lookup(gvk, index, value)
        # The value is `Kind.group`, and a CRD's group has a dot.
        may_be_missing = not found and index is CRDS_BY_KIND and value.count(".") > 1
        return await super().lookup(gvk, index, value) if may_be_missing else found
