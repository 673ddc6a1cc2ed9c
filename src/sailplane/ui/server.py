"""The web server of `sailplane ui`. It is read-only, listens on loopback, and its API requires a bearer token."""

import asyncio
import hmac
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from sailplane.api.conditions import conditions_of
from sailplane.api.errors import Forbidden
from sailplane.api.objects import GVK, Obj, Ref, uid_of
from sailplane.api.redaction import without_secret_data
from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.kube.client import Client
from sailplane.ui.status_cache import StatusCache
from sailplane.workflows.objects.tree import read_trees
from sailplane.workflows.plan.planner import plan
from sailplane.workflows.plan.settings import PlanSettings
from sailplane.workflows.rollouts.status import all_reports
from sailplane.workflows.trace.why import why

HOST = "127.0.0.1"
_STATIC = Path(__file__).with_name("static")
_EVENT = GVK("", "v1", "Event")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}


@dataclass(frozen=True, slots=True)
class PageSettings:
    plan: PlanSettings
    port: int = 0
    namespace: str | None = None
    discovery_interval: float = 10.0
    long_poll_timeout: float = 20.0
    """How many seconds /api/changes waits for a change before it answers with none."""


async def serve(client: Client, settings: PageSettings, announce: Callable[[str], None]) -> None:
    """Serve the page until the task is cancelled."""
    await client.resources()  # Fail now if the cluster is unreachable, rather than show an empty page.
    cache = StatusCache(client, settings.namespace, settings.discovery_interval)
    token = secrets.token_urlsafe(24)
    runner = web.AppRunner(
        _Page(client, cache, settings, token).application(), access_log=None, shutdown_timeout=0.1
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, HOST, settings.port).start()
        except OSError as error:
            raise SailplaneError(
                f"cannot listen on port {settings.port}: {error.strerror}. Choose another with --port"
            ) from None
        # The token goes in the URL's fragment, which browsers send neither to servers nor in a Referer.
        announce(f"http://{HOST}:{runner.addresses[0][1]}/#token={token}")
        await cache.run()
    finally:
        await runner.cleanup()


class _Page:
    def __init__(self, client: Client, cache: StatusCache, settings: PageSettings, token: str) -> None:
        self._client = client
        self._cache = cache
        self._settings = settings
        self._token = token
        self._planning = asyncio.Lock()

    def application(self) -> web.Application:
        application = web.Application(middlewares=[self._guard])
        routes = {
            "/api/changes": self._changes,
            "/api/object": self._object,
            "/api/drift": self._drift,
            "/api/rollouts": self._rollouts,
        }
        application.add_routes(
            [*(web.get(path, each) for path, each in routes.items()), web.get("/{name:[a-z.]*}", _file)]
        )
        return application

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        # Any other Host header means DNS rebinding: another site's name that resolves to loopback.
        if request.url.host not in (HOST, "localhost"):
            response: web.StreamResponse = _json({"error": "Open this page at its own address."}, 403)
        elif request.path.startswith("/api/") and not hmac.compare_digest(
            given, f"Bearer {self._token}".encode()
        ):
            response = _json(
                {"error": "Open the address that `sailplane ui` has printed, with its token."}, 401
            )
        else:
            try:
                response = await handler(request)
            except SailplaneError as error:
                response = _json({"error": str(error)}, 502)
        response.headers.update(_HEADERS)
        return response

    async def _changes(self, request: web.Request) -> web.Response:
        since = request.query.get("since", "")
        changes = await self._cache.since(
            int(since) if since.isdecimal() and len(since) < 18 else 0, self._settings.long_poll_timeout
        )
        return _json(changes | {"cluster": self._client.config.origin})

    async def _object(self, request: web.Request) -> web.Response:
        (node,) = await read_trees(self._client, [self._ref(request)])
        if node.obj is None:
            raise SailplaneError(node.progress.message or "It no longer exists.")
        causes, events = await asyncio.gather(why(self._client, node), self._events(node.obj))
        shown = {"conditions": conditions_of(node.obj), "causes": causes, "events": events}
        return _json(shown | {"yaml": yaml.dump(without_secret_data(node.obj))})

    async def _drift(self, request: web.Request) -> web.Response:
        async with self._planning:  # Each plan starts a plugin, so only one runs at a time.
            return _json(await plan(self._client, [], self._settings.plan, only=[self._ref(request)]))

    async def _rollouts(self, request: web.Request) -> web.Response:
        try:
            return _json({"rollouts": await all_reports(self._client)})
        except (
            Forbidden
        ):  # A user of one namespace may not read revisions, and the rest of the page still works.
            return _json({"rollouts": []})

    async def _events(self, obj: Obj) -> list[Obj]:
        home = obj["metadata"].get("namespace") or "default"
        try:
            found = (
                await self._client.list(_EVENT, home, field_selector=f"involvedObject.uid={uid_of(obj)}")
            ).items
        except Forbidden:
            return [{"type": "Warning", "reason": "Forbidden", "message": "You may not read its events."}]
        events = [
            {key: each.get(key) for key in ("type", "reason", "message", "lastTimestamp")} for each in found
        ]
        return sorted(events, key=lambda each: each["lastTimestamp"] or "", reverse=True)

    def _ref(self, request: web.Request) -> Ref:
        """Return the object that the request names. It must be in the cache, which never holds a Secret."""
        if (ref := self._cache.refs.get(request.query.get("id", ""))) is None:
            raise SailplaneError("It does not exist, or is not read here. A Secret never is.")
        return ref


async def _file(request: web.Request) -> web.Response:
    file = _STATIC / (request.match_info["name"] or "index.html")
    if file.suffix not in _TYPES or not file.is_file():
        raise web.HTTPNotFound
    return web.Response(body=file.read_bytes(), content_type=_TYPES[file.suffix], charset="utf-8")


def _json(value: Any, status: int = 200) -> web.Response:
    return web.Response(
        body=msgspec.json.encode(value, enc_hook=str), status=status, content_type="application/json"
    )
