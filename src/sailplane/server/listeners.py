"""The HTTP listeners of a running control plane."""

import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from sailplane.errors import SailplaneError


def health_application(is_ready: Callable[[], bool]) -> web.Application:
    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def ready(_: web.Request) -> web.Response:
        return web.Response(text="ok") if is_ready() else web.Response(status=503, text="starting")

    application = web.Application()
    application.add_routes([web.get("/healthz", alive), web.get("/readyz", ready)])
    return application


def read_certificates(folder: Path) -> tuple[ssl.SSLContext, bytes]:
    """The webhooks' identity, and the certificates that vouch for it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
        return context, (folder / "ca.crt").read_bytes()
    except OSError as error:
        raise SailplaneError(
            f"--tls-server-certs-dir: {folder} must hold tls.crt, tls.key and ca.crt: {error.strerror}"
        ) from None


@asynccontextmanager
async def listening(
    application: web.Application, address: str, port: int, flag: str, tls: ssl.SSLContext | None = None
) -> AsyncIterator[None]:
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address, port, ssl_context=tls).start()
        except OSError as error:
            raise SailplaneError(
                f"cannot listen on {address}:{port}: {error.strerror}; choose another port with {flag}"
            ) from None
        yield
    finally:
        await runner.cleanup()
