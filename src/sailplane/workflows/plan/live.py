"""Reads the live cluster with the caller's credentials, and sends each request only once."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Callable, Coroutine, Hashable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import CRD, GVK, SECRET, Key, Obj, Ref, Resource, labels_of, namespace_of
from sailplane.api.reads import Index
from sailplane.formats.openapi import schema_in
from sailplane.kube.client import Client
from sailplane.workflows.objects.tree import get_if_exists

_T = TypeVar("_T")
# A kind may have thousands of unrelated objects, so it is listed whole only after this many requests for parts of it.
_MOST_GETS, _MOST_SELECTORS = 64, 8
_PLAIN_LABEL = re.compile(r"[A-Za-z0-9][\w./-]{0,62}=([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?", re.ASCII)


def label_keys(labels: Mapping[str, str], namespace: str | None) -> list[str]:
    """The values in `BY_LABEL` that an object has if it matches."""
    return [f"{namespace or ''} {key}={value}" for key, value in labels.items()] or [f"{namespace or ''} "]


BY_LABEL = Index(
    "labels",
    lambda obj: [
        key
        for namespace in {"", namespace_of(obj)}
        for key in {*label_keys({}, namespace), *label_keys(labels_of(obj), namespace)}
    ],
)


class LiveCluster:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._requests: dict[Hashable, asyncio.Task[Any]] = {}
        self._requested: dict[tuple[GVK, str], set[str]] = {}
        self._selectors: defaultdict[tuple[GVK, str | None], set[str]] = defaultdict(set)

    async def resource(self, gvk: GVK) -> Resource:
        return await self._once(("resource", gvk), lambda: self._client.resource(gvk))

    async def resources(self) -> list[Resource]:
        """Each kind once, in its preferred version."""

        async def fetch() -> list[Resource]:
            return list({str(each.gvk): each for each in reversed(await self._client.resources())}.values())

        return await self._once("resources", fetch)

    async def get(self, gvk: GVK, key: Key) -> Obj | None:
        names = self._requested.setdefault((gvk, key.namespace), set())
        names.add(key.name)
        await asyncio.sleep(0)  # Yield, so that concurrent gets are counted and can share one list.
        is_listed = self._is_listed(gvk)
        if is_listed or (len(names) > _MOST_GETS and gvk not in (SECRET, CRD)):
            with suppress(Forbidden):
                return (await self.objects(gvk, None if is_listed else key.namespace or None)).get(key)
        return await self._once((gvk, key), lambda: get_if_exists(self._client, Ref(gvk, *key)))

    async def objects(self, gvk: GVK, namespace: str | None = None) -> dict[Key, Obj]:
        async def fetch() -> dict[Key, Obj]:
            return {Key.of(each): each for each in (await self._client.list(gvk, namespace)).items}

        return await self._once(("list", gvk, namespace), fetch)

    async def indexed(self, gvk: GVK, index: Index, namespace: str | None = None) -> dict[str, list[Obj]]:
        async def build() -> dict[str, list[Obj]]:
            found: dict[str, list[Obj]] = {}
            for obj in (await self.objects(gvk, namespace)).values():
                for value in set(index.values(obj)):
                    found.setdefault(value, []).append(obj)
            return found

        return await self._once((index, gvk, namespace), build)

    async def labelled(self, gvk: GVK, labels: Mapping[str, str], namespace: str | None) -> list[Obj]:
        """The objects with these labels, and perhaps some more."""
        pairs = sorted(f"{key}={value}" for key, value in labels.items())
        selector, asked = ",".join(pairs), self._selectors[gvk, namespace]
        asked.add(selector)
        if self._is_listed(gvk):
            with suppress(Forbidden):
                return _fewest(await self.indexed(gvk, BY_LABEL), labels, namespace)
        # Other text would change the meaning of a selector.
        if pairs and len(asked) <= _MOST_SELECTORS and all(map(_PLAIN_LABEL.fullmatch, pairs)):
            request = partial(self._client.list, gvk, namespace, selector)
            return (await self._once((gvk, namespace, selector), request)).items
        return _fewest(await self.indexed(gvk, BY_LABEL, namespace), labels, namespace)

    def _is_listed(self, gvk: GVK) -> bool:
        return ("list", gvk, None) in self._requests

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


def _fewest(index: dict[str, list[Obj]], labels: Mapping[str, str], namespace: str | None) -> list[Obj]:
    return min((index.get(key, []) for key in label_keys(labels, namespace)), key=len)
