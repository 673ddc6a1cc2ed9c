"""An HTTPS proxy on loopback that ends every tunnel at a test's own handler, whichever host it names.

So a client can use a service's real host names, and still reaches nothing but the test.
"""

import asyncio
import os
import ssl
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import aiohttp
from aiohttp.test_utils import RawTestServer

from sailplane import certs


async def _copy(reader, writer):
    with suppress(ConnectionError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
    writer.close()


@asynccontextmanager
async def tunnelled(answer, hosts, folder, monkeypatch):
    """Sets the proxy and the trust in the environment. Yields the CA's file, and the hosts that were asked for."""
    authority = certs.new_authority("tunnel")
    pair = certs.issue(authority, "service", hosts=hosts)
    (folder / "service.pem").write_bytes(pair.cert_pem + pair.key_pem)
    (trust := folder / "ca.pem").write_bytes(authority.cert_pem)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "service.pem")
    server, asked, tunnels = RawTestServer(answer, host="127.0.0.1"), [], []

    async def tunnel(reader, writer):
        tunnels.append(asyncio.current_task())
        with suppress(asyncio.CancelledError):
            asked.append((await reader.readuntil(b"\r\n\r\n")).split()[1].decode().removesuffix(":443"))
            answers, requests = await asyncio.open_connection("127.0.0.1", server.port)
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            try:
                await asyncio.gather(_copy(reader, requests), _copy(answers, writer))
            finally:
                requests.close()
                writer.close()

    await server.start_server(ssl=tls)
    proxy = await asyncio.start_server(tunnel, "127.0.0.1", 0)
    url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    for name in ("HTTPS_PROXY", "HTTP_PROXY"):
        monkeypatch.setenv(name, url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE"):
        monkeypatch.setenv(name, str(trust))
    # aiohttp reads its variable only when it is imported.
    monkeypatch.setattr(aiohttp.connector, "_SSL_CONTEXT_VERIFIED", ssl.create_default_context())
    try:
        yield SimpleNamespace(trust=trust, asked=asked)
    finally:
        proxy.close()
        for each in tunnels:
            each.cancel()
        await asyncio.gather(*tunnels, return_exceptions=True)
        await server.close()
