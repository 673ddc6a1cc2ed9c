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

from sailplane.builtin.table import Builtins
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.ui.commands import Commands
from sailplane.ui.details import details_of
from sailplane.ui.drift import drift_under
from sailplane.ui.rollouts import rollouts_of
from sailplane.ui.status_cache import StatusCache
from sailplane.ui.watches import Watches
from sailplane.workflows.plan.settings import PlanSettings

HOST = "127.0.0.1"
_STATIC = Path(__file__).with_name("static")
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
    commands: Commands
    port: int = 0
    namespace: str | None = None
    discovery_interval: float = 10.0
    long_poll_timeout: float = 20.0
    """How many seconds /api/changes waits for a change before it answers with none."""


async def serve(client: Client, settings: PageSettings, announce: Callable[[str], None]) -> None:
    """Serve the page until the task is cancelled."""
    await client.resources()  # Fail now if the cluster is unreachable, rather than show an empty page.
    cache, builtins = StatusCache(), Builtins(settings.plan.providers)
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
        watches = Watches(client, cache, builtins, settings.commands, settings.namespace)
        await watches.run(settings.discovery_interval)
    finally:
        await builtins.close()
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
            [*(web.get(path, each) for path, each in routes.items()), web.get("/{name:[a-z.-]*}", _file)]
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
        config, commands = self._client.config, self._settings.commands
        own_namespace = "NAME" if config.namespace == "default" else config.namespace
        cluster = {
            "origin": config.origin,
            "namespace": self._settings.namespace,
            "shell": f'eval "$({commands.sailplane("env")})"' if config.is_embedded else "",
            "narrow": commands.sailplane("ui", "--namespace", own_namespace),
            "apply": commands.sailplane("apply", "-f", "PATH"),
        }
        return _json(changes | {"cluster": cluster})

    async def _object(self, request: web.Request) -> web.Response:
        id_ = request.query.get("id", "")
        return _json(await details_of(self._client, self._cache, id_, self._settings.namespace))

    async def _drift(self, request: web.Request) -> web.Response:
        if (entry := self._cache.entries.get(request.query.get("id", ""))) is None:
            return _json({"error": "It does not exist, so there is nothing to compare."}, 404)
        async with self._planning:  # Each comparison starts a plugin, so only one runs at a time.
            return _json(await drift_under(self._client, self._cache, entry, self._settings.plan))

    async def _rollouts(self, request: web.Request) -> web.Response:
        return _json(await rollouts_of(self._client, self._settings.commands))


async def _file(request: web.Request) -> web.Response:
    file = _STATIC / (request.match_info["name"] or "index.html")
    if file.suffix not in _TYPES or not file.is_file():
        raise web.HTTPNotFound
    return web.Response(body=file.read_bytes(), content_type=_TYPES[file.suffix], charset="utf-8")


def _json(value: Any, status: int = 200) -> web.Response:
    return web.Response(
        body=msgspec.json.encode(value, enc_hook=str), status=status, content_type="application/json"
    )
