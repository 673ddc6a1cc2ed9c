"""One plugin process: its handshake, its mutually authenticated channel, and its end.

The channel is grpclib's, not grpcio's: a plugin's certificate uses the curve P-521, which the TLS library
inside grpcio does not offer.
"""

import asyncio
import base64
import ssl
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from grpclib.client import Channel, UnaryStreamMethod, UnaryUnaryMethod
from grpclib.config import Configuration
from grpclib.exceptions import GRPCError, ProtocolError, StreamTerminatedError

from sailplane import certs
from sailplane.errors import SailplaneError
from sailplane.programs import children
from sailplane.terraform import wire

# A plugin takes this value as proof that it was not started by hand. It is public, and the same for all.
_MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
# Left on, these write kilobytes for each call, secrets included.
_LOGGERS = ("SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", "PROVIDER")
_CRASH_PREFIXES = (b"panic:", b"fatal error:", b"runtime:")
_EXIT_GRACE = 2.0


class PluginGone(SailplaneError):
    """The plugin gave no answer, so nothing is known of the call's effect."""


class PluginProcess:
    def __init__(self, name: str, child: children.Child) -> None:
        self._name = name
        self._child = child
        self._channel: Channel | None = None
        self._calls: dict[str, wire.Call] = {}
        self._crash = ""
        self._broken = False
        self._stderr_reader = asyncio.create_task(self._read_stderr())

    @classmethod
    async def start(cls, executable: Path, environment: Mapping[str, str], timeout: float) -> Self:
        identity = certs.self_signed("localhost")
        # The folder goes as soon as we are connected, which leaves nobody else a socket to connect to.
        with tempfile.TemporaryDirectory(prefix="plugin") as folder:
            child = await children.spawn(
                [str(executable)],
                env={
                    **{f"TF_LOG_{logger}": "off" for logger in _LOGGERS},
                    **environment,
                    "TF_PLUGIN_MAGIC_COOKIE": _MAGIC_COOKIE,
                    "PLUGIN_PROTOCOL_VERSIONS": ",".join(map(str, wire.PROTOCOLS)),
                    "PLUGIN_CLIENT_CERT": identity.cert_pem.decode(),
                    "PLUGIN_UNIX_SOCKET_DIR": folder,
                },
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
            )
            process = cls(executable.name, child)
            try:
                async with asyncio.timeout(timeout):
                    await process._connect(identity, Path(folder))
            except BaseException as error:
                await process.stop()
                if isinstance(error, OSError):
                    cause = str(error) or f"it was not ready after {timeout:g}s"
                    raise PluginGone(f"cannot start the plugin {executable.name}: {cause}") from error
                raise
        return process

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def alive(self) -> bool:
        return not self._broken and self._child.returncode is None

    async def call(self, name: str, **fields: Any) -> Any:
        call = self._calls[name]
        assert self._channel is not None
        form = UnaryStreamMethod if name == "list" else UnaryUnaryMethod
        method: Any = form(self._channel, call.route, call.request, call.reply)
        try:
            return await method(call.request(**fields))
        except GRPCError as error:
            raise PluginGone(
                f"the plugin {self._name} failed: {error.message or error.status.name}"
            ) from error
        except (StreamTerminatedError, ProtocolError, OSError) as error:
            self._broken = True
            raise PluginGone(f"{await self._obituary()}; it is started again when next needed") from error

    async def stop(self) -> None:
        self._broken = True
        if self._channel is not None:
            self._channel.close()
        await self._child.stop(_EXIT_GRACE)
        self._stderr_reader.cancel()

    async def _connect(self, identity: certs.KeyPair, folder: Path) -> None:
        assert self._child.stdout is not None
        line = await self._child.stdout.readline()
        if not line:
            raise PluginGone(f"{await self._obituary()} while starting")
        match line.decode(errors="replace").strip().split("|"):
            case ["1", protocol, "unix", socket, "grpc", certificate, *_] if (
                protocol in ("5", "6") and certificate
            ):
                self._calls = wire.calls(int(protocol))
                self._channel = Channel(
                    path=socket,
                    ssl=_tls_context(identity, certificate, folder),
                    config=Configuration(ssl_target_name_override="localhost"),
                )
                await self._channel.__connect__()
            case _:
                raise PluginGone(f"{self._name} is not a Terraform provider plugin of protocol 5 or 6")

    async def _read_stderr(self) -> None:
        """Drain the plugin's log, which may hold secrets, and keep only the line that names a crash."""
        assert self._child.stderr is not None
        while chunk := await self._child.stderr.read(65536):
            for line in chunk.splitlines():
                if not self._crash and line.startswith(_CRASH_PREFIXES):
                    self._crash = line[:300].decode(errors="replace")

    async def _obituary(self) -> str:
        try:
            async with asyncio.timeout(_EXIT_GRACE):
                code = await self._child.wait()
                await asyncio.wait([self._stderr_reader])
        except TimeoutError:
            return f"the plugin {self._name} closed its connection"
        ending = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
        return f"the plugin {self._name} {ending}" + (f" ({self._crash})" if self._crash else "")


def _tls_context(identity: certs.KeyPair, server_certificate: str, folder: Path) -> ssl.SSLContext:
    """Trust exactly the certificate from the handshake, which Go writes in base64 without padding."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=base64.b64decode(server_certificate + "=="))
    context.set_alpn_protocols(["h2"])
    # Python loads a private key only from a file.
    chain = folder / "client.pem"
    chain.write_bytes(identity.cert_pem + identity.key_pem)
    context.load_cert_chain(chain)
    return context
