"""HTTP to registries: TLS, proxies, redirects and logging in.

Credentials go to the registry and to the token service that it names, never after a redirect elsewhere,
and never without TLS unless they stay on this machine. A cloud's login goes to the registry's own host alone.
"""

import re
import ssl
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec
from yarl import URL

from sailplane.errors import SailplaneError
from sailplane.formats.hosts import is_loopback, is_private
from sailplane.oci.logins import CloudLogins, Login
from sailplane.oci.settings import RegistrySettings

MAX_DOCUMENT = 4 * 2**20
_MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_PARAMETER = re.compile(r'(\w+)=(?:"([^"]*)"|([^\s,]*))')


class RegistryError(SailplaneError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class CloudLoginError(RegistryError):
    """The registry wants a login, and its cloud gave none that it accepts."""


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    url: URL
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | Path | None = None


class Transport:
    """An HTTP session that is opened on first use. The caller must close it."""

    def __init__(self, settings: RegistrySettings) -> None:
        self.settings = settings
        self._session: aiohttp.ClientSession | None = None
        self._plain: set[URL] = set()

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    @asynccontextmanager
    async def send(self, request: Request, authorization: str = "") -> AsyncIterator[aiohttp.ClientResponse]:
        """Send a request and follow redirects. Network errors, also in the body, become `RegistryError`."""
        try:
            async with await self._follow(request, authorization) as response:
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise RegistryError(f"{request.url.host_port_subcomponent} {self._explain(error)}") from None

    def root(self, registry: str) -> URL:
        try:
            secure = URL(f"https://{registry}")
        except ValueError:
            raise RegistryError(f"{registry} is not a host with a valid port") from None
        return secure.with_scheme("http") if secure in self._plain else secure

    async def locate(self, registry: str) -> URL:
        """The registry's base URL. As in Docker, a loopback or private address may fall back to plain HTTP."""
        root = self.root(registry)
        if root.scheme == "https" and (is_loopback(root.host or "") or is_private(root.host or "")):
            try:
                (await self._request(Request("GET", root / "v2/"), "")).close()
            except aiohttp.ClientConnectorSSLError:
                self._plain.add(root)
            except (aiohttp.ClientError, TimeoutError):
                pass  # The next request fails in the same way, and reports it.
        return self.root(registry)

    async def _follow(self, request: Request, authorization: str) -> aiohttp.ClientResponse:
        origin, host = request.url.origin(), request.url.host_port_subcomponent
        for _ in range(_MAX_REDIRECTS):
            response = await self._request(request, authorization if request.url.origin() == origin else "")
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                return response
            response.close()
            target = resolve_link(request.url, response.headers["Location"])
            if request.body and target.origin() != origin:
                raise RegistryError(f"{host} redirects what is sent to it to {target.host}")
            request = replace(request, url=target)
        raise RegistryError(f"{host} redirects more than {_MAX_REDIRECTS} times")

    async def _request(self, request: Request, authorization: str) -> aiohttp.ClientResponse:
        host, body = request.url.host or "", request.body
        if not authorization.isprintable():
            raise RegistryError(f"the token for {host} holds a control character")
        return await self._connected().request(
            request.method,
            request.url,
            headers={**request.headers, **({"Authorization": authorization} if authorization else {})},
            data=body.open("rb") if isinstance(body, Path) else body,  # aiohttp closes the file.
            proxy=None if is_loopback(host) or proxy_bypass(host) else getproxies().get(request.url.scheme),
            allow_redirects=False,
        )

    def _connected(self) -> aiohttp.ClientSession:
        if self._session is None:
            idle_timeout = self.settings.idle_timeout
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(ssl=_ssl_context(self.settings)),
                timeout=aiohttp.ClientTimeout(
                    total=self.settings.total_timeout, sock_connect=idle_timeout, sock_read=idle_timeout
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"User-Agent": self.settings.user_agent, "Accept-Encoding": "identity"},
                auto_decompress=False,
            )
        return self._session

    def _explain(self, error: Exception) -> str:
        """Describe a network error in our own words: aiohttp's text can quote a signed URL or a proxy password."""
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            reason = getattr(error.certificate_error, "verify_message", "")
            return f"has a certificate that is not trusted ({reason}). Pass --ca-bundle-path"
        if isinstance(error, TimeoutError):
            return f"did not answer within {self.settings.idle_timeout:g} s, or was too slow"
        if isinstance(error, aiohttp.ClientPayloadError | aiohttp.ServerDisconnectedError):
            return "cut the download off"
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return f"cannot be reached: the proxy answered {error.status}"
        cause = getattr(getattr(error, "os_error", error), "strerror", None)
        return f"cannot be reached: {cause or type(error).__name__}"


class Session:
    """Requests to one registry with one scope, authenticated with the first login that it accepts."""

    def __init__(
        self,
        transport: Transport,
        root: URL,
        scope: str,
        logins: Sequence[Login],
        may_be_anonymous: bool = True,
        clouds: CloudLogins | None = None,
    ) -> None:
        self.root = root
        # Anonymous access is tried last, so that a stale login does not block a public image.
        self._anonymous = [Login()] if may_be_anonymous else []
        self._transport = transport
        self._scope = scope
        self._logins = list(logins)
        self._authorization = ""
        self._clouds = clouds
        self.cloud_login: Login | None = None
        """The cloud's login, once the registry has refused all others."""

    @asynccontextmanager
    async def send(self, request: Request) -> AsyncIterator[aiohttp.ClientResponse]:
        """Send a request, logging in if the registry asks. Raises unless the response is a success."""
        untried = [*self._logins, *self._anonymous]
        is_own = request.url.origin() == self.root.origin()
        challenge, has_asked_cloud = "", False
        while True:
            async with self._transport.send(request, self._authorization if is_own else "") as response:
                if response.status < 300:
                    yield response
                    return
                if response.status not in (401, 403) or response.url.origin() != self.root.origin():
                    raise await failure_of(response)
                challenge = response.headers.get("WWW-Authenticate", challenge)
            if challenge and await self._log_in(challenge, untried):
                continue
            if not (challenge and (clouds := self._cloud_of_registry())):
                raise RegistryError(self._refusal(), 401)
            if has_asked_cloud or not await self._log_in_through(clouds, challenge):
                clouds.discard(host := str(self.root.host))
                message = f"{host} refused the controller's cloud identity, or has no such repository"
                raise CloudLoginError(
                    f"{message}. Let that identity pull, or give the package a pull secret", 401
                )
            has_asked_cloud = True

    async def perform(self, request: Request) -> None:
        """Like `send`, for a request whose response is not needed."""
        async with self.send(request):
            pass

    async def read(self, request: Request) -> bytes:
        async with self.send(request) as response:
            return await read_limited(response)

    async def _log_in(self, challenge: str, untried: list[Login]) -> bool:
        while untried:
            if authorization := await self._authorize(challenge, untried.pop(0)):
                self._authorization = authorization
                return True
        return False

    def _cloud_of_registry(self) -> CloudLogins | None:
        """A host name proves that a registry is a cloud's only together with a verified certificate."""
        is_verified = self.root.scheme == "https" and self._transport.settings.verifies_tls
        host = self.root.host_port_subcomponent or ""
        return self._clouds if is_verified and self._clouds and self._clouds.serves(host) else None

    async def _log_in_through(self, clouds: CloudLogins, challenge: str) -> bool:
        try:
            self.cloud_login = await clouds.login(str(self.root.host))
        except SailplaneError as error:
            raise CloudLoginError(
                f"{self._refusal()}. The controller has no login of its own: {error}", 401
            ) from None
        return await self._log_in(challenge, [self.cloud_login])

    async def _authorize(self, challenge: str, login: Login) -> str:
        if login != Login():
            _require_tls(self.root)
        if login.registry_token:
            return f"Bearer {login.registry_token}"
        basic = f"Basic {login.basic}" if login.username else ""
        if not challenge.lower().startswith("bearer"):
            return basic
        given = {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(challenge)}
        realm = resolve_link(self.root, given.get("realm", ""))
        if login != Login():
            _require_tls(realm)
        if login is self.cloud_login and realm.origin() != self.root.origin():
            raise RegistryError(
                f"{self.root.host} wants the cloud's login sent to {realm.host}, which is not done"
            )
        wanted = {"service": given.get("service"), "scope": self._scope}
        query = {name: text for name, text in wanted.items() if text}
        request = Request("GET", realm.update_query(query))
        if login.identity_token:
            form = query | {"grant_type": "refresh_token", "refresh_token": login.identity_token}
            body = URL.build(query=form | {"client_id": "sailplane"}).raw_query_string.encode()
            request = Request("POST", realm, {"Content-Type": "application/x-www-form-urlencoded"}, body)
            basic = ""
        async with self._transport.send(request, basic) as response:
            if response.status in (400, 401, 403):
                return ""
            if response.status >= 300:
                raise await failure_of(response)
            answer = as_json(await read_limited(response), dict[str, Any], f"the token from {realm.host}")
        return f"Bearer {answer.get('token') or answer.get('access_token')}"

    def _refusal(self) -> str:
        host = self.root.host_port_subcomponent
        if self._logins:
            return f"{host} refused the login. Check its user, password and rights"
        return (
            f"{host} wants a login, or has no such repository. "
            "Give the package a pull secret, or run `sailplane xpkg login`"
        )


def resolve_link(base: URL, link: str) -> URL:
    try:
        target = base.join(URL(link, encoded=True))
    except ValueError:
        target = URL()
    if not target.host or target.scheme not in ("https", base.scheme):
        raise RegistryError(
            f"{base.host_port_subcomponent} points to an address that is invalid, or lacks TLS"
        )
    return target


async def read_limited(response: aiohttp.ClientResponse, limit: int = MAX_DOCUMENT) -> bytes:
    data = bytearray()
    async for chunk in response.content.iter_any():
        data += chunk
        if len(data) > limit:
            raise RegistryError(f"an answer of {response.url.host} is larger than {limit >> 20} MiB")
    return bytes(data)


def as_json(data: bytes, shape: Any, what: str) -> Any:
    try:
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RegistryError(f"{what} is malformed: {error}") from None


async def failure_of(response: aiohttp.ClientResponse) -> RegistryError:
    message = f"{response.url.host_port_subcomponent} answered {response.status}"
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError, LookupError, TypeError):
        answer = msgspec.json.decode(await response.content.read(8192))
        message += f": {str(answer['errors'][0]['message'])[:200]}"
    return RegistryError(message, response.status)


def _require_tls(url: URL) -> None:
    if url.scheme != "https" and not is_loopback(url.host or ""):
        raise RegistryError(f"{url.host_port_subcomponent} wants a login, which is never sent without TLS")


def _ssl_context(settings: RegistrySettings) -> ssl.SSLContext | bool:
    if not settings.verifies_tls:
        return False
    context = ssl.create_default_context()
    try:
        if settings.ca_bundle:
            context.load_verify_locations(settings.ca_bundle)
    except OSError:
        raise SailplaneError(f"--ca-bundle-path: {settings.ca_bundle} holds no PEM certificate") from None
    return context
