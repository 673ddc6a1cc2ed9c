"""Reads the live cluster with the caller's credentials, and sends each request only once."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from contextlib import suppress
from typing import Any, TypeVar

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import CRD, GVK, SECRET, Key, Obj, Ref, Resource
from sailplane.formats.openapi import schema_in
from sailplane.kube.client import Client
from sailplane.workflows.objects.tree import get_if_exists

_T = TypeVar("_T")
# With at least this many objects of one kind, one LIST is cheaper than a GET for each.
_LIST_THRESHOLD = 8


class LiveCluster:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._requests: dict[Hashable, asyncio.Task[Any]] = {}
        self._requested: dict[tuple[GVK, str], set[str]] = {}

    async def resource(self, gvk: GVK) -> Resource:
        return await self._once(("resource", gvk), lambda: self._client.resource(gvk))

    async def resources(self) -> list[Resource]:
        """Each kind once, in its preferred version."""
        served = await self._once("resources", self._client.resources)
        return list({str(each.gvk): each for each in reversed(served)}.values())

    async def get(self, gvk: GVK, key: Key) -> Obj | None:
        names = self._requested.setdefault((gvk, key.namespace), set())
        names.add(key.name)
        await asyncio.sleep(0)  # Yield, so that concurrent gets are counted and can share one list.
        is_listed = ("list", gvk, None) in self._requests
        if is_listed or (len(names) >= _LIST_THRESHOLD and gvk not in (SECRET, CRD)):
            with suppress(Forbidden):
                return (await self.objects(gvk, None if is_listed else key.namespace or None)).get(key)
        return await self._once((gvk, key), lambda: get_if_exists(self._client, Ref(gvk, *key)))

    async def objects(self, gvk: GVK, namespace: str | None = None) -> dict[Key, Obj]:
        async def fetch() -> dict[Key, Obj]:
            return {Key.of(each): each for each in (await self._client.list(gvk, namespace)).items}

        return await self._once(("list", gvk, namespace), fetch)

    async def crd(self, gvk: GVK) -> Obj | None:
        with suppress(KindNotServed, Forbidden):
            if "." in gvk.group:
                return await self.get(CRD, Key("", f"{(await self.resource(gvk)).plural}.{gvk.group}"))
        return None

    async def published_schema(self, gvk: GVK) -> Obj | None:
        document = await self._once(("openapi", gvk.api_version), lambda: self._client.openapi(gvk))
        return schema_in(document, *gvk)

    async def close(self) -> None:
        for task in self._requests.values():
            task.cancel()
        await asyncio.gather(*self._requests.values(), return_exceptions=True)

    async def _once(self, key: Hashable, ask: Callable[[], Coroutine[Any, Any, _T]]) -> _T:
        if key not in self._requests:
            self._requests[key] = asyncio.create_task(ask())
        answer: _T = await asyncio.shield(self._requests[key])
        return answer
