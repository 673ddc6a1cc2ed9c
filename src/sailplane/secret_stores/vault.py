"""Vault's key-value engine, in both of its versions."""

import os
import ssl
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import aiohttp
import msgspec
from yarl import URL

from sailplane.api.objects import Obj, dig
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.kube.proxies import proxy_to
from sailplane.secret_stores.contract import Entry

# Version 1 has no metadata, so labels are stored among the data with this key prefix, as Crossplane did.
_METADATA = "metadata:"
_TIMEOUT = aiohttp.ClientTimeout(total=30)
_REDIRECTS = (301, 302, 307)


@dataclass(frozen=True, slots=True)
class Access:
    server: str
    mount: str
    is_versioned: bool
    namespace: str
    authority: bytes
    token: str = field(repr=False)
    """A Vault token or, if `role` is set, a ServiceAccount token to log in with."""
    role: str = ""
    login_mount: str = "kubernetes"


class VaultStore:
    def __init__(self, access: Access, session: aiohttp.ClientSession) -> None:
        self._access = access
        self._session = session
        self._token = "" if access.role else access.token
        try:
            self._tls = ssl.create_default_context(
                cadata=decode_text(access.authority, "its caBundle") or None
            )
        except (ValueError, ssl.SSLError):
            raise SailplaneError("its caBundle holds no PEM certificate") from None

    async def read(self, scope: str, name: str) -> Entry | None:
        found = await self._call("GET", self._path("data", scope, name))
        if self._access.is_versioned:
            notes = dig(found, "data", "metadata") or {}
            if found.get("data") and not notes:
                raise SailplaneError(
                    f"the mount {self._access.mount} has version 1 of the key-value engine. Set version: v1, and "
                    f"delete {self._path('data', scope, name)} and {self._path('metadata', scope, name)}"
                )
            values, labels = dig(found, "data", "data") or {}, notes.get("custom_metadata") or {}
            return Entry(_as_bytes(values), labels, version=str(notes["version"])) if notes else None
        values = dig(found, "data") or {}
        labels = {
            key.removeprefix(_METADATA): value for key, value in values.items() if key.startswith(_METADATA)
        }
        data = {key: value for key, value in values.items() if not key.startswith(_METADATA)}
        return Entry(_as_bytes(data), labels) if values else None

    async def write(self, scope: str, name: str, entry: Entry) -> None:
        try:
            values = {key: value.decode() for key, value in entry.data.items()}
        except UnicodeDecodeError:
            raise SailplaneError("Vault holds only text, and a connection detail is binary") from None
        if not self._access.is_versioned:
            labels = {_METADATA + key: value for key, value in entry.labels.items()}
            await self._call("POST", self._path("data", scope, name), values | labels)
            return
        # The owner labels are written first, so that a crash between the two writes leaves no entry without an owner.
        await self._call("POST", self._path("metadata", scope, name), {"custom_metadata": entry.labels})
        options = {"cas": int(entry.version or 0)}
        await self._call("POST", self._path("data", scope, name), {"data": values, "options": options})

    async def delete(self, scope: str, name: str) -> None:
        await self._call("DELETE", self._path("metadata", scope, name))

    def _path(self, part: str, scope: str, name: str) -> str:
        within = f"{scope.strip('/')}/{name}".lstrip("/")
        if {"", ".", ".."} & set(within.split("/")):
            raise SailplaneError(f"{within!r} is not a path within the store")
        mount = self._access.mount.strip("/")
        return f"{mount}/{part}/{within}" if self._access.is_versioned else f"{mount}/{within}"

    async def _call(self, method: str, path: str, body: Obj | None = None) -> Obj:
        status, answer = await self._send(method, path, body) if self._token else (403, {})
        if status == 403 and self._access.role:  # The Vault token has expired, or there is none yet.
            login = {"role": self._access.role, "jwt": self._access.token}
            self._token = ""
            status, answer = await self._send("POST", f"auth/{self._access.login_mount}/login", login)
            self._token = dig(self._checked(status, answer, "the login"), "auth", "client_token") or ""
            status, answer = await self._send(method, path, body)
        # A missing mount is a 404 too, but it lists an error, and must not count as an absent entry.
        is_absent = status == 404 and method != "POST" and not answer.get("errors")
        return answer if is_absent else self._checked(status, answer, f"{method} {path}")

    def _checked(self, status: int, answer: Obj, what: str) -> Obj:
        if status >= 300:
            said = " ".join(" ".join(map(str, answer.get("errors") or ())).split())[:300]
            raise SailplaneError(f"Vault answered {what} with {status}: {said}")
        return answer

    async def _send(self, method: str, path: str, body: Obj | None) -> tuple[int, Obj]:
        """A standby redirects to the active node. As in Vault's client, one redirect is followed, with the token."""
        server = self._access.server
        try:
            url = URL(f"{server.rstrip('/')}/v1/{quote(path)}", encoded=True)
            status, location, content = await self._request(method, url, body)
            if status in _REDIRECTS and location:
                target = url.join(URL(location, encoded=True))
                if target.scheme not in ("https", url.scheme):
                    raise SailplaneError(
                        f"Vault at {server} redirects to an address without TLS. Correct the active node's api_addr"
                    )
                server = f"{target.origin()}, to which {server} redirects,"
                status, location, content = await self._request(method, target, body)
            if status in _REDIRECTS:
                raise SailplaneError(
                    f"Vault at {server} gives a redirect that is not followed. Check its api_addr"
                )
            return status, msgspec.json.decode(content or b"{}", type=Obj)
        except (aiohttp.ClientError, TimeoutError, ValueError, msgspec.DecodeError) as error:
            raise SailplaneError(f"Vault at {server} gives no usable answer: {_cause(error)}") from None

    async def _request(self, method: str, url: URL, body: Obj | None) -> tuple[int, str, bytes]:
        headers = {"X-Vault-Token": self._token, "X-Vault-Namespace": self._access.namespace}
        async with self._session.request(
            method,
            url,
            json=body,
            headers={name: value for name, value in headers.items() if value},
            ssl=self._tls,
            proxy=proxy_to(str(url.origin()), os.environ),
            timeout=_TIMEOUT,
            allow_redirects=False,
        ) as response:
            return response.status, response.headers.get("Location", ""), await response.read()


def _cause(error: Exception) -> str:
    """A network error in our own words, since aiohttp's text can quote the proxy's password."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered {error.status}"
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return f"cannot connect to the proxy {error.host}:{error.port}"
    return getattr(getattr(error, "os_error", error), "strerror", None) or type(error).__name__


def _as_bytes(values: dict[str, Any]) -> dict[str, bytes]:
    return {
        key: value.encode() if isinstance(value, str) else msgspec.json.encode(value)
        for key, value in values.items()
    }
