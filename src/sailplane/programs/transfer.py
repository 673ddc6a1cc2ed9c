"""One file over HTTP: resumed where it broke off, and kept only if its SHA-256 is the expected one."""

import asyncio
import hashlib
import re
from http import HTTPStatus
from pathlib import Path

import aiohttp

from sailplane.errors import SailplaneError
from sailplane.programs.progress import Report

RETRY_DELAYS = (0.5, 1.0, 2.0, 4.0)
# Far above the largest program, and a bound on a server that never stops sending.
MAX_BYTES = 4 << 30
_MAX_SMALL_BYTES = 8 << 20
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=15, sock_read=60)
_NETWORK_ERRORS = (aiohttp.ClientError, TimeoutError)


class TransferFailed(SailplaneError):
    """The message gives only the cause. The caller adds which file failed and what it is for."""


class Missing(TransferFailed):
    """The server has no such file."""


async def download(url: str, sha256: str, target: Path, report: Report) -> None:
    """Complete `target`, which may hold the start of the file from an earlier try."""
    resumed = _size(target) > 0
    await _complete(url, target, report)
    found = await asyncio.to_thread(digest_of, target)
    if found == sha256:
        return
    target.unlink()
    if not resumed:
        raise TransferFailed(f"its SHA-256 is {found}, not {sha256}, so it was discarded")
    await download(url, sha256, target, report)  # The part kept from the earlier try may be the damaged one.


async def small_file(url: str) -> bytes:
    content = b""
    try:
        async with _session() as session, session.get(url, raise_for_status=True) as response:
            while chunk := await response.content.readany():
                content += chunk
                if len(content) > _MAX_SMALL_BYTES:
                    raise TransferFailed(f"{url} is larger than {_MAX_SMALL_BYTES >> 20} MiB")
    except _NETWORK_ERRORS as error:
        failure = Missing if getattr(error, "status", 0) == HTTPStatus.NOT_FOUND else TransferFailed
        raise failure(f"cannot read {url}: {_cause(error)}") from error
    return content


def checksum_in(listing: bytes, file_name: str) -> str:
    """A file's SHA-256 from a list in sha256sum's format, or from a file that holds only it."""
    line = rf"^([0-9a-f]{{64}})(?: +\*?{re.escape(file_name)})?\r?$"
    found = re.search(line, listing.decode(errors="replace"), re.MULTILINE)
    return found[1] if found else ""


async def published_checksum(url: str, file_name: str) -> str:
    if found := checksum_in(await small_file(url), file_name):
        return found
    raise TransferFailed(f"{url} has no checksum for it")


async def _complete(url: str, target: Path, report: Report) -> None:
    failures, furthest = 0, _size(target)
    async with _session() as session:
        while True:
            try:
                return await _continue(session, url, target, report)
            except _NETWORK_ERRORS as error:
                if _size(target) > furthest:
                    failures, furthest = 0, _size(target)
                if failures == len(RETRY_DELAYS) or _is_permanent(error):
                    raise TransferFailed(_cause(error)) from error
            await asyncio.sleep(RETRY_DELAYS[failures])
            failures += 1


async def _continue(session: aiohttp.ClientSession, url: str, target: Path, report: Report) -> None:
    done = _size(target)
    async with session.get(url, headers={"Range": f"bytes={done}-"} if done else {}) as response:
        if done and response.status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # We have all of it.
        response.raise_for_status()
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            done = 0
        total = None if response.content_length is None else done + response.content_length
        with target.open("ab" if done else "wb") as file:
            async for chunk in response.content.iter_any():
                done += file.write(chunk)
                if done > MAX_BYTES:
                    target.unlink()
                    raise TransferFailed(f"it is larger than {MAX_BYTES >> 30} GiB")
                report(done, total)


def _session() -> aiohttp.ClientSession:
    # Ranges count the bytes as they are sent, so they must not be compressed on the way.
    headers = {"Accept-Encoding": "identity"}
    return aiohttp.ClientSession(timeout=_TIMEOUT, trust_env=True, headers=headers, auto_decompress=False)


def _is_permanent(error: Exception) -> bool:
    if isinstance(error, aiohttp.ClientResponseError):
        return error.status < 500 and error.status not in (408, 429)
    return isinstance(error, aiohttp.ClientConnectorCertificateError)


def _cause(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientResponseError):
        return f"the server answered {error.status}"
    if isinstance(error, aiohttp.ClientPayloadError):
        return "the connection broke"
    return str(error) or "the server stopped answering"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
