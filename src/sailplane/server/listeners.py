"""The webhooks' listener, and its certificate."""

import ssl
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from sailplane.api.certificates import value_in
from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError


def load_folder(context: ssl.SSLContext, folder: Path) -> bytes:
    """Load the server's certificate for new connections, and return its CA bundle."""
    try:
        context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
        return (folder / "ca.crt").read_bytes()
    except OSError as error:
        raise SailplaneError(
            f"--tls-server-certs-dir: {folder} must hold tls.crt, tls.key and ca.crt: {error.strerror}"
        ) from None


def load_secret(context: ssl.SSLContext, secret: Obj) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("tls.crt", "tls.key", "ca.crt"):
            Path(folder, name).write_bytes(value_in(secret, name))
        return load_folder(context, Path(folder))


def cannot_listen(address: str, port: int, flag: str, error: OSError) -> SailplaneError:
    return SailplaneError(
        f"cannot listen on {address}:{port}: {error.strerror}; choose another port with {flag}"
    )


@asynccontextmanager
async def listening(
    application: web.Application, address: str, port: int, tls: ssl.SSLContext, *, is_shared: bool
) -> AsyncIterator[None]:
    """Serve the webhooks. With `is_shared`, replicas on one machine share the port through SO_REUSEPORT."""
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address, port, ssl_context=tls, reuse_port=is_shared).start()
        except OSError as error:
            raise cannot_listen(address, port, "--webhook-port", error) from None
        yield
    finally:
        await runner.cleanup()
