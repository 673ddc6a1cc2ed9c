"""Downloads, from a server of the test's own."""

import hashlib

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from sailplane.programs import transfer

CONTENT = bytes(range(256)) * 4000
DIGEST = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
async def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(transfer, "RETRY_DELAYS", (0, 0))
    starts = []

    async def breaking(request):
        starts.append(start := request.http_range.start or 0)
        response = web.StreamResponse(
            status=206 if start else 200, headers={"Content-Length": str(len(CONTENT) - start)}
        )
        await response.prepare(request)
        await response.write(CONTENT[start : start + 600_000])
        request.transport.close()
        return response

    application = web.Application()
    application.add_routes([web.get("/file", breaking)])
    async with TestServer(application, host="127.0.0.1") as running:
        running.starts = starts
        yield running


async def test_a_broken_download_resumes(server, tmp_path):
    (tmp_path / "file").write_bytes(CONTENT[:1000])
    await transfer.download(str(server.make_url("/file")), DIGEST, tmp_path / "file", lambda *_: None)
    assert (tmp_path / "file").read_bytes() == CONTENT
    assert server.starts[0] == 1000 and len(server.starts) > 1


@pytest.mark.parametrize(("path", "said"), [("/file", "so it was discarded"), ("/absent", "answered 404")])
async def test_nothing_unverified_is_kept(server, tmp_path, path, said):
    with pytest.raises(transfer.TransferFailed, match=said):
        await transfer.download(str(server.make_url(path)), "0" * 64, tmp_path / "file", lambda *_: None)
    assert not (tmp_path / "file").exists()


async def test_a_small_file_that_is_too_large_is_refused_and_not_cut_short(server, monkeypatch):
    monkeypatch.setattr(transfer, "_MAX_SMALL_BYTES", 1000)
    with pytest.raises(transfer.TransferFailed, match="is larger than"):
        await transfer.small_file(str(server.make_url("/file")))
