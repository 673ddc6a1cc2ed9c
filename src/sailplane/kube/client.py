"""The Kubernetes API's verbs, over plain dicts. Every failure is one of `api.errors`."""

from __future__ import annotations

import builtins
import random
from collections.abc import AsyncGenerator, Callable
from typing import Any, NamedTuple, Self
from urllib.parse import quote

import structlog

from sailplane.api.errors import ApiError, Expired, Invalid, KindNotServed
from sailplane.api.kinds import POD, SERVICE_ACCOUNT
from sailplane.api.objects import CRD, GVK, SECRET, Obj, Resource, dig, is_deleting, name_of, namespace_of
from sailplane.kube.config import ClusterConfig
from sailplane.kube.discovery import Discovery, api_path, not_served
from sailplane.kube.settings import ClientSettings
from sailplane.kube.status import without_secret_values
from sailplane.kube.transport import JSON, Query, Transport

log = structlog.get_logger()

_REMEMBERED_WARNINGS = 1000
# A provider's CRD can take megabytes once it is decoded.
_CRDS_A_PAGE = 20


class Listing(NamedTuple):
    items: list[Obj]
    resource_version: str


def unchanged(obj: Obj) -> Obj:
    return obj


def _log_warning(text: str) -> None:
    log.warning("the API server warns", warning=text)


class Client:
    """An async context manager. The namespace argument of a method is ignored for a cluster-scoped kind."""

    def __init__(
        self,
        config: ClusterConfig,
        settings: ClientSettings | None = None,
        on_warning: Callable[[str], None] = _log_warning,
    ) -> None:
        self.config = config
        self.settings = settings or ClientSettings()
        self._on_warning = on_warning
        self._warned: set[str] = set()

    async def __aenter__(self) -> Self:
        self._transport = Transport(self.config, self.settings, self._warn_once)
        self._discovery = Discovery(self._transport)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.close()

    @property
    def unreachable_at(self) -> float:
        """When a request last got no answer, by `time.monotonic`."""
        return self._transport.unreachable_at

    async def resource(self, gvk: GVK) -> Resource:
        return await self._discovery.resource(gvk)

    async def resources(self) -> builtins.list[Resource]:
        return await self._discovery.resources()

    def forget_discovery(self, group: str) -> None:
        self._discovery.forget(group)

    async def openapi(self, gvk: GVK) -> Obj:
        """The OpenAPI v3 document of the kind's group and version."""
        return await self._request(gvk, "GET", "/openapi/v3" + api_path(gvk.group, gvk.version))

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj:
        return await self._request(gvk, "GET", await self._object_path(gvk, name, namespace))

    async def list(
        self,
        gvk: GVK,
        namespace: str | None = None,
        label_selector: str = "",
        field_selector: str = "",
        each: Callable[[Obj], Obj] = unchanged,
    ) -> Listing:
        """Lists a consistent snapshot, of all namespaces unless one is given. `each` transforms every item."""
        path = _collection_path(await self.resource(gvk), namespace)
        query = {"labelSelector": label_selector, "fieldSelector": field_selector}
        size = min(self.settings.page_size, _CRDS_A_PAGE) if gvk == CRD else self.settings.page_size
        try:
            return await self._list_pages(gvk, path, {**query, "limit": size}, each)
        except Expired:  # etcd compacted the snapshot between pages, so list without paging.
            return await self._list_pages(gvk, path, query, each)

    async def watch(
        self,
        gvk: GVK,
        resource_version: str,
        namespace: str | None = None,
        label_selector: str = "",
        field_selector: str = "",
    ) -> AsyncGenerator[Obj, None]:
        """The raw events of one watch connection. `watch.follow` adds reconnecting and relisting."""
        query: Query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": resource_version,
            "labelSelector": label_selector,
            "fieldSelector": field_selector,
            "timeoutSeconds": round(self.settings.watch_lifetime * random.uniform(1, 2)),
        }
        events = self._transport.stream(_collection_path(await self.resource(gvk), namespace), query)
        try:
            async for event in events:
                yield event
        except KindNotServed:
            self.forget_discovery(gvk.group)
            raise not_served(gvk) from None
        finally:
            await events.aclose()

    async def log(self, pod: str, namespace: str, options: Query) -> AsyncGenerator[str, None]:
        """The lines of a container's log. The options are Kubernetes': container, tailLines, follow, previous."""
        pending = b""
        async for chunk in self._transport.text(await self._object_path(POD, pod, namespace, "log"), options):
            *lines, pending = (pending + chunk).split(b"\n")
            for line in lines:
                yield line.decode(errors="replace") + "\n"
        if pending:
            yield pending.decode(errors="replace") + "\n"

    async def create(self, obj: Obj, manager: str = "") -> Obj:
        gvk = GVK.of(obj)
        path = _parent_path(await self.resource(gvk), namespace_of(obj), name_of(obj))
        return await self._request(gvk, "POST", path, {"fieldManager": manager}, obj)

    async def token_for(self, account: str, namespace: str, seconds: int) -> str:
        request = {
            "apiVersion": "authentication.k8s.io/v1",
            "kind": "TokenRequest",
            "spec": {"expirationSeconds": seconds},
        }
        path = await self._object_path(SERVICE_ACCOUNT, account, namespace, "token")
        return str((await self._request(SERVICE_ACCOUNT, "POST", path, None, request))["status"]["token"])

    async def replace(self, obj: Obj, manager: str = "", subresource: str = "") -> Obj:
        gvk = GVK.of(obj)
        path = await self._object_path(gvk, name_of(obj), namespace_of(obj), subresource)
        return await self._request(gvk, "PUT", path, {"fieldManager": manager}, obj)

    async def patch(
        self,
        gvk: GVK,
        name: str,
        namespace: str,
        changes: Obj | builtins.list[Obj],
        manager: str = "",
        subresource: str = "",
    ) -> Obj:
        """A dict is a merge patch, and a list a JSON patch."""
        path = await self._object_path(gvk, name, namespace, subresource)
        form = "application/merge-patch+json" if isinstance(changes, dict) else "application/json-patch+json"
        return await self._request(gvk, "PATCH", path, {"fieldManager": manager}, changes, form)

    async def apply(
        self, obj: Obj, manager: str, force: bool = True, subresource: str = "", dry_run: bool = False
    ) -> Obj:
        gvk = GVK.of(obj)
        path = await self._object_path(gvk, name_of(obj), namespace_of(obj), subresource)
        query = {
            "fieldManager": manager,
            "force": "true" if force else "",
            "dryRun": "All" if dry_run else "",
        }
        return await self._request(gvk, "PATCH", path, query, obj, "application/apply-patch+yaml")

    async def delete(
        self, gvk: GVK, name: str, namespace: str = "", uid: str = "", propagation: str = "Background"
    ) -> Obj | None:
        """Deletes an object. Returns it if finalizers keep it, else None. Raises NotFound if it did not exist."""
        options: Obj = {"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": propagation}
        if uid:
            options["preconditions"] = {"uid": uid}
        path = await self._object_path(gvk, name, namespace)
        answer = await self._request(gvk, "DELETE", path, None, options)
        return answer if is_deleting(answer) else None

    async def _object_path(self, gvk: GVK, name: str, namespace: str, subresource: str = "") -> str:
        path = f"{_parent_path(await self.resource(gvk), namespace, name)}/{_segment(name, gvk.kind)}"
        return f"{path}/{subresource}" if subresource else path

    async def _list_pages(self, gvk: GVK, path: str, query: Query, each: Callable[[Obj], Obj]) -> Listing:
        items: list[Obj] = []
        identity = {"apiVersion": gvk.api_version, "kind": gvk.kind}
        while True:
            page = await self._request(gvk, "GET", path, query)
            for item in page.get("items") or ():
                item.update(identity)
                items.append(each(item))
            if not (token := dig(page, "metadata", "continue")):
                return Listing(items, dig(page, "metadata", "resourceVersion") or "")
            query = {**query, "continue": token}

    async def _request(
        self, gvk: GVK, method: str, path: str, query: Query | None = None, body: Any = None, form: str = JSON
    ) -> Obj:
        try:
            answer: Obj = await self._transport.request(method, path, query, body, content_type=form)
        except KindNotServed:
            self.forget_discovery(gvk.group)
            raise not_served(gvk) from None
        except ApiError as error:
            if gvk == SECRET:
                error.args = (without_secret_values(str(error), body),)
            raise
        return answer

    def _warn_once(self, text: str) -> None:
        if text not in self._warned:
            if len(self._warned) >= _REMEMBERED_WARNINGS:
                self._warned.clear()
            self._warned.add(text)
            self._on_warning(text)


def _segment(name: str, kind: str) -> str:
    """Validates and escapes a name for a URL. `/` and `%` are refused, as the server unescapes before it splits."""
    if not isinstance(name, str) or name in ("", ".", "..") or "/" in name or "%" in name:
        raise Invalid(f"{name!r} cannot be the name of a {kind}", code=422, reason="Invalid")
    return quote(name, safe=":", errors="replace")


def _collection_path(resource: Resource, namespace: str | None) -> str:
    scope = f"/namespaces/{_segment(namespace, 'Namespace')}" if namespace and resource.namespaced else ""
    return f"{api_path(resource.gvk.group, resource.gvk.version)}{scope}/{resource.plural}"


def _parent_path(resource: Resource, namespace: str, name: str) -> str:
    if resource.namespaced and not namespace:
        raise Invalid(f"{resource.gvk.kind} {name} needs a namespace", code=422, reason="Invalid")
    return _collection_path(resource, namespace)
