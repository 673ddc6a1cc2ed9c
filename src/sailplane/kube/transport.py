"""HTTP to the API server: credentials, proxies, warnings and retries.

A request is retried only if it is a read, or if the server said that it did not act on it (429, or 401 when there are
new credentials). Watches have their own connection pool, so that they cannot starve other requests. Requests beyond
`steady_connections` use a third pool, whose connections close quickly. A single pool would stay at its peak size after
a burst, since it rotates through its connections and so none of them idles out.
"""

import asyncio
import os
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlencode

import aiohttp
import msgspec
from yarl import URL

from sailplane import metrics
from sailplane.api.errors import ApiError, Unreachable
from sailplane.kube.config import ClusterConfig
from sailplane.kube.credentials import Credentials
from sailplane.kube.proxies import proxy_for
from sailplane.kube.settings import ClientSettings
from sailplane.kube.status import failure_of_answer

JSON = "application/json"

Query = Mapping[str, str | int]

_WARNING = re.compile(r'299 \S+ "((?:[^"\\]|\\.)*)"')
_NO_ANSWER = (aiohttp.ClientError, OSError, TimeoutError)
# A load balancer gives these answers itself while the API server is down, so they do not show that it is up.
_FROM_A_GATEWAY = (502, 503, 504)


class Transport:
    def __init__(self, config: ClusterConfig, settings: ClientSettings, warn: Callable[[str], None]) -> None:
        self._config = config
        self._settings = settings
        self._warn = warn
        self._credentials = Credentials(config, settings)
        self.outage_at = float("-inf")
        self._last_was_unanswered = False
        self._proxy = proxy_for(config, os.environ)
        self._server = str(URL(config.server)).rstrip("/")
        self._slots = asyncio.Semaphore(settings.connections)
        self._steady_slots = asyncio.Semaphore(settings.steady_connections)
        self._steady = self._session(settings.keepalive, settings.answer_timeout)
        self._bursts = self._session(settings.burst_keepalive, settings.answer_timeout)
        self._watches = self._session(settings.burst_keepalive, settings.watch_idle_timeout)

    async def close(self) -> None:
        for session in (self._steady, self._bursts, self._watches):
            await session.close()

    async def request(
        self,
        method: str,
        path: str,
        query: Query | None = None,
        body: Any = None,
        content_type: str = JSON,
        accept: str = JSON,
    ) -> Any:
        data = None if body is None else msgspec.json.encode(body)
        headers = (("Accept", accept), ("Content-Type", content_type))
        try:
            async with (
                self._pool() as pool,
                await self._send(pool, method, path, query, headers, data) as response,
            ):
                return self._decode(await response.read())
        except _NO_ANSWER as error:
            raise self._unreachable(error) from None

    async def get_at_most(self, limit: float, path: str, query: Query, accept: str) -> tuple[Any, int]:
        """The decoded answer and its size in bytes. An answer above `limit` is broken off, and given as None."""
        data = bytearray()
        try:
            async with (
                self._pool() as pool,
                await self._send(pool, "GET", path, query, (("Accept", accept),), None) as response,
            ):
                async for chunk in response.content.iter_any():
                    data += chunk
                    if len(data) > limit:
                        response.close()
                        return None, len(data)
        except _NO_ANSWER as error:
            raise self._unreachable(error) from None
        return self._decode(data), len(data)

    async def text(self, path: str, query: Query) -> AsyncGenerator[bytes, None]:
        """The chunks of a response that is not JSON, as they arrive."""
        try:
            async with await self._send(self._watches, "GET", path, query, (), None) as response:
                async for chunk in response.content.iter_any():
                    yield chunk
        except _NO_ANSWER as error:
            raise self._unreachable(error) from None

    async def stream(self, path: str, query: Query, accept: str = JSON) -> AsyncGenerator[Any, None]:
        """Each line of the response as decoded JSON, until the server closes the connection or it times out."""
        try:
            response = await self._send(self._watches, "GET", path, query, (("Accept", accept),), None)
        except _NO_ANSWER as error:
            raise self._unreachable(error) from None
        pending = bytearray()
        try:
            async for chunk in response.content.iter_any():
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    pending += end
                    if pending:
                        yield self._decode(pending)
                    pending = bytearray()
                pending += rest
                if len(pending) > self._settings.largest_event:
                    raise ApiError(f"an event of {path} is larger than {self._settings.largest_event} bytes")
        except _NO_ANSWER:
            # Proxies routinely cut long responses. If the server is gone, the next request reports that.
            return
        finally:
            response.close()

    @asynccontextmanager
    async def _pool(self) -> AsyncIterator[aiohttp.ClientSession]:
        async with self._slots:
            if self._steady_slots.locked():
                yield self._bursts
            else:
                async with self._steady_slots:
                    yield self._steady

    def _session(self, keepalive: float, silence: float) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=keepalive),
            timeout=aiohttp.ClientTimeout(sock_connect=self._settings.connect_timeout, sock_read=silence),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "sailplane"},
        )

    async def _send(
        self,
        session: aiohttp.ClientSession,
        method: str,
        path: str,
        query: Query | None,
        headers: tuple[tuple[str, str], ...],
        data: bytes | None,
    ) -> aiohttp.ClientResponse:
        given = urlencode({name: value for name, value in query.items() if value}) if query else ""
        url = URL(f"{self._server}{path}?{given}" if given else self._server + path, encoded=True)
        attempt, renewed = 0, False
        while True:
            attempt += 1
            identity = await self._credentials.current()
            response = await session.request(
                method,
                url,
                data=data,
                headers=identity.headers + headers,
                ssl=identity.tls,
                server_hostname=self._config.server_name or None,
                proxy=self._proxy,
                allow_redirects=False,
            )
            metrics.API_REQUESTS.labels(response.status, method, url.host_port_subcomponent).inc()
            if response.status not in _FROM_A_GATEWAY:
                self._last_was_unanswered = False
            for header in response.headers.getall("Warning", ()):
                for text in _WARNING.findall(header):
                    self._warn(re.sub(r"\\(.)", r"\1", text))
            if response.status < 300:
                return response
            async with response:
                failure = failure_of_answer(response.status, await response.read())
            if response.status == 401 and not renewed and await self._credentials.replace(identity):
                renewed = True
                continue
            if response.status == 401 and (source := self._config.token_source):
                refused = f"the cluster did not accept the token. {source.advice}"
                raise type(failure)(refused, code=failure.code, reason=failure.reason)
            delay = retry_delay(method, response.status, response.headers.get("Retry-After"))
            if delay is None or attempt >= self._settings.attempts:
                raise failure
            await asyncio.sleep(min(delay, self._settings.longest_retry_after))

    def _decode(self, data: bytes | bytearray) -> Any:
        try:
            return msgspec.json.decode(data, type=dict)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise Unreachable(f"{self._config.server} did not answer like a Kubernetes API server") from None

    def _unreachable(self, error: Exception) -> Unreachable:
        # A single request is lost now and then. In an outage the next one fails too, since every watch reconnects.
        if self._last_was_unanswered:
            self.outage_at = time.monotonic()
        self._last_was_unanswered = True
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            cause = f"its certificate is not trusted ({error.certificate_error})"
        elif isinstance(error, aiohttp.ClientHttpProxyError):  # Its text would show the proxy's password.
            cause = f"the proxy answered {error.status}"
        elif isinstance(error, aiohttp.InvalidURL):
            cause = "its URL, or the proxy's, is malformed"
        elif isinstance(error, aiohttp.ClientProxyConnectionError):
            cause = f"cannot connect to the proxy {error.host}:{error.port}"
        elif isinstance(getattr(error, "os_error", None), ConnectionRefusedError):
            cause = "the connection was refused; is the cluster running?"
        elif isinstance(error, TimeoutError):
            cause = "it did not answer in time"
        else:
            cause = str(getattr(error, "os_error", error)) or type(error).__name__
        # A server that takes a request and then stays silent or hangs up is there, but may be overloaded.
        is_slow = isinstance(error, aiohttp.SocketTimeoutError | aiohttp.ServerDisconnectedError)
        return Unreachable(
            f"cannot reach {self._config.server}: {cause}", reason="Timeout" if is_slow else ""
        )


def retry_delay(method: str, code: int, retry_after: str | None) -> float | None:
    """The seconds to wait before a failed request is retried, or None if it must not be retried."""
    # A 504 with Retry-After means that the resourceVersion is too new. That needs a relist, so it is not retried.
    if code == 429 or (method == "GET" and code in (500, 503) and retry_after is not None):
        return float(retry_after) if retry_after and retry_after.isdecimal() else 1.0
    return None
