"""Stands between the controller and the API server: plain HTTP on loopback in, the controller's identity out."""

import json
import time
from collections import deque
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer
from yarl import URL

from sailplane.kube.config import load_kubeconfig
from sailplane.kube.credentials import Credentials
from sailplane.kube.settings import ClientSettings
from tests.faults.weather import LONGEST_DELAY, Weather, hang_up, suffer
from tests.support.waiting import inject_delay

STALEST = 15.0
FILLS_CACHE = "!lab.k8s.io/never"
"""A selector that matches everything, and marks an informer's list. Kubernetes answers no other list from the past."""
_NO_ANSWER = (aiohttp.ClientError, OSError)


@dataclass(frozen=True)
class Write:
    time: float
    path: str
    body: str


class ApiProxy:
    def __init__(self, session, server, tls):
        self.weather = Weather()
        self.writes = []
        self.versions = deque(maxlen=10_000)
        """When each resourceVersion was seen."""
        self._session, self._server, self._tls = session, server, tls

    async def answer(self, request):
        body, query = await request.read(), dict(request.query)
        is_watch, is_write = "watch" in query, request.method != "GET"
        fills_cache = "limit" in query and FILLS_CACHE in query.get("labelSelector", "")
        category = "api write" if is_write else "api list" if fills_cache else "api read"
        action = f"{request.method} {is_watch} {request.path.split('/s', 1)[0] if is_write else request.path}"
        fault, extent = self.weather.draw(category, action, request.path)
        if is_write:
            self.writes.append(Write(time.monotonic(), request.path, body.decode()))
        if fault == "stale" and "continue" not in query:
            query |= self._as_of(time.monotonic() - extent * STALEST)

        async def forward():
            headers = {
                name: request.headers[name] for name in ("Accept", "Content-Type") if name in request.headers
            }
            url = URL(self._server + request.rel_url.raw_path, encoded=True).with_query(query)
            async with self._session.request(
                request.method, url, data=body, headers=headers, ssl=self._tls
            ) as answer:
                if is_watch and answer.status == 200:
                    return await self._relay(request, answer)
                return web.Response(
                    status=answer.status, body=await answer.read(), content_type=answer.content_type
                )

        try:
            if is_watch and fault in ("repeat", "lose"):  # These need the response's end; a watch has none.
                fault = "drop"
            return await suffer(fault, extent, request, forward, _refusal)
        except _NO_ANSWER:
            return hang_up(request)

    def _as_of(self, moment):
        """Query parameters that make the API server serve a list as of `moment`, from which a watch can resume."""
        version = next((version for at, version in reversed(self.versions) if at <= moment), None)
        return {"resourceVersion": version, "resourceVersionMatch": "Exact"} if version else {}

    async def _relay(self, request, answer):
        response = web.StreamResponse()
        with suppress(*_NO_ANSWER):
            await response.prepare(request)
            async for line in answer.content:
                metadata = json.loads(line)["object"].get("metadata", {})
                version = int(metadata.get("resourceVersion") or 0)
                if version > (self.versions[-1][1] if self.versions else 0):
                    self.versions.append((time.monotonic(), version))
                fault, extent = self.weather.draw("api event", request.path, metadata.get("name", ""))
                if fault == "lag":
                    await inject_delay(extent * LONGEST_DELAY)
                if fault == "expire":
                    line = json.dumps({"type": "ERROR", "object": _status(410, "Expired")}).encode() + b"\n"
                await response.write(line[: int(extent * len(line))] if fault == "end" else line)
                if fault in ("end", "expire"):
                    break
        return response


def _status(code, reason):
    return {
        "kind": "Status",
        "status": "Failure",
        "code": code,
        "reason": reason,
        "message": "the proxy says so",
    }


def _refusal(extent):
    code, reason = ((429, "TooManyRequests"), (500, "InternalError"), (504, "Timeout"))[int(extent * 3)]
    return web.json_response(_status(code, reason), status=code)


@asynccontextmanager
async def api_proxy(plane, kubeconfig):
    """Run an `ApiProxy`, and write a `kubeconfig` that points at it."""
    config = load_kubeconfig(plane.folder.pki / "controller.kubeconfig")
    identity = await Credentials(config, ClientSettings()).current()
    connector, patience = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout()
    async with aiohttp.ClientSession(connector=connector, timeout=patience, read_bufsize=2**22) as session:
        proxy, application = (
            ApiProxy(session, config.server, identity.tls),
            web.Application(client_max_size=2**26),
        )
        application.add_routes([web.route("*", "/{path:.*}", proxy.answer)])
        async with TestServer(application, host="127.0.0.1") as server:
            cluster = {"name": "c", "cluster": {"server": str(server.make_url("")).rstrip("/")}}
            context = {"name": "c", "context": {"cluster": "c"}}
            kubeconfig.write_text(
                json.dumps({"clusters": [cluster], "contexts": [context], "current-context": "c"})
            )
            yield proxy
