"""A function in another process, reached over gRPC."""

import asyncio
import ssl
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
from google.protobuf.message import DecodeError
from grpclib.client import Channel, UnaryUnaryMethod
from grpclib.config import Configuration
from grpclib.const import Status
from grpclib.exceptions import GRPCError, ProtocolError, StreamTerminatedError

from sailplane.errors import SailplaneError
from sailplane.pipeline.caching import ResponseCache
from sailplane.pipeline.contract import NotListening, Request, Response, Transient
from sailplane.pipeline.large_integers import with_exact_integers
from sailplane.pipeline.messages import RequestMessage, ResponseMessage, request_message, response_json
from sailplane.pipeline.protojson import read_response, request_json

ROUTES = tuple(
    f"/apiextensions.fn.proto.{version}.FunctionRunnerService/RunFunction" for version in ("v1", "v1beta1")
)
_WINDOW = 16 * 2**20


def address_of(target: str) -> tuple[str, int]:
    """Parse gRPC's `dns:///host:port`, or plain `host:port`."""
    try:
        parts = urlsplit("//" + target.removeprefix("dns:///"))
        if parts.hostname and parts.port and not parts.path:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise SailplaneError(f"{target[:100]!r} is not an address such as localhost:9443")


Certificates = Path | Mapping[str, bytes]
"""A folder with ca.crt, tls.crt and tls.key, or the contents of those files by name."""


def client_tls(folder: Certificates) -> ssl.SSLContext:
    if not isinstance(folder, Path):
        with tempfile.TemporaryDirectory() as scratch:  # The library reads a key only from a file.
            for name, content in folder.items():
                Path(scratch, name).write_bytes(content)
            return client_tls(Path(scratch))
    try:
        context = ssl.create_default_context(cafile=folder / "ca.crt")
        context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    except OSError as error:
        raise SailplaneError(
            f"{folder} must hold a valid ca.crt, tls.crt and tls.key: {error.strerror or error}"
        ) from None
    # Crossplane's certificates lack extensions that Python demands from 3.13 on.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols(["h2"])
    return context


class RemoteFunction:
    def __init__(
        self,
        target: str,
        deadline: float,
        certificates: Certificates | None = None,
        cache: ResponseCache | None = None,
    ) -> None:
        self._target = target
        self._address = address_of(target)
        self._deadline = deadline
        self._certificates = certificates
        self._cache = cache
        self._channel: Channel | None = None
        self._routes = ROUTES

    async def __call__(self, request: Request) -> Response:
        given = request_json(request)
        tag = sha256(msgspec.json.encode(given, order="sorted")).hexdigest()
        key, now = f"{self._target} {tag}", asyncio.get_running_loop().time
        if self._cache and (kept := self._cache.get(key, now())):
            response = replace(_read(ResponseMessage.FromString(kept[0])), ttl=kept[1])
        else:
            message = await self._send(request_message(given | {"meta": given["meta"] | {"tag": tag}}))
            response = _read(message)
            if self._cache and response.ttl:
                self._cache.put(key, message.SerializeToString(), response.ttl, now())
        return with_exact_integers(response, given)

    def close(self) -> None:
        if self._channel:
            self._channel.close()
        self._channel = None

    async def _send(self, message: Any) -> Any:
        function = f"the function at {self._target}"
        try:
            return await self._send_in_either_version(message)
        except GRPCError as error:
            detail = error.message or error.status.name
            if error.status is Status.RESOURCE_EXHAUSTED:
                detail += ". Raise its --max-recv-message-size"
            raise Transient(f"{function} failed: {detail}") from None
        except TimeoutError:
            raise Transient(f"{function} did not answer within {self._deadline:g} s") from None
        except DecodeError:
            raise SailplaneError(
                f"the response from {self._target} is broken, or nested too deeply"
            ) from None
        except (OSError, StreamTerminatedError, ProtocolError) as error:
            self.close()  # The next call reads the certificates again, which may have been renewed.
            mode = "with TLS" if self._certificates else "with --insecure"
            is_refused = isinstance(error, ConnectionRefusedError) or "Connect call" in str(error)
            failure = NotListening if is_refused else Transient
            raise failure(
                f"{function} cannot be reached ({error}). Check that it runs there, {mode}"
            ) from None

    async def _send_in_either_version(self, message: Any) -> Any:
        first, second = self._routes
        try:
            return await self._method(first)(message, timeout=self._deadline)
        except GRPCError as error:
            if error.status is not Status.UNIMPLEMENTED:
                raise
        self._routes = second, first
        return await self._method(second)(message, timeout=self._deadline)

    def _method(self, route: str) -> UnaryUnaryMethod[Any, Any]:
        if self._channel is None:
            tls = client_tls(self._certificates) if self._certificates else None
            windows = Configuration(http2_connection_window_size=_WINDOW, http2_stream_window_size=_WINDOW)
            self._channel = Channel(*self._address, ssl=tls, config=windows)
        return UnaryUnaryMethod(self._channel, route, RequestMessage, ResponseMessage)


def _read(message: Any) -> Response:
    return read_response(response_json(message), "the function's response")
