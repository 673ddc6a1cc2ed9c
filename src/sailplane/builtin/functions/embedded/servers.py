"""The processes of compiled functions. Each starts with its first call, and is stopped when it is idle."""

import asyncio
import fcntl
import os
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING

from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import MOST_PRINTED, Request, Response, Transient
from sailplane.pipeline.run import STEP_TIMEOUT
from sailplane.programs import children

if TYPE_CHECKING:
    from sailplane.pipeline.remote import RemoteFunction

IDLE_SECONDS = 120.0
_START_SECONDS = 20.0
_EXIT_SECONDS = 1.0
"""How long a process may take to end after it has broken off a call."""


class Ended(SailplaneError):
    """The process has ended, or has never begun to serve."""

    def __init__(self, problem: str, printed: str) -> None:
        super().__init__(problem)
        self.printed = printed


@dataclass(slots=True)
class _Process:
    child: children.Child
    function: "RemoteFunction"
    output: IO[bytes]

    def take_output(self) -> str:
        """What the process has printed since the last time. If that is too long, its end, where a panic would be."""
        self.output.seek(max(self.output.seek(0, os.SEEK_END) - MOST_PRINTED, 0))
        text = self.output.read(MOST_PRINTED).decode(errors="replace")
        self.output.truncate(0)
        return text


@dataclass(slots=True)
class _Server:
    process: _Process | None = None
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Calls take turns, so that what is printed belongs to one XR, and is redacted with that XR's secrets."""
    idle_stop: asyncio.Task[None] | None = None

    async def stop(self) -> None:
        process, self.process = self.process, None
        if process:
            process.function.close()
            process.output.close()
            await process.child.stop(0)


class Servers:
    def __init__(self, idle_seconds: float = IDLE_SECONDS) -> None:
        self._idle_seconds = idle_seconds
        self._servers: dict[Path, _Server] = {}

    async def call(self, binary: Path, request: Request) -> tuple[Response, str]:
        """The response, and what the process has printed meanwhile. Raises `Ended`."""
        async with self._turn(binary) as server:
            if server.process and server.process.child.returncode is not None:
                await server.stop()
            process = server.process or await _start(binary, server)
            try:
                return await process.function(request), process.take_output()
            except Transient as error:
                with suppress(TimeoutError):
                    ending = children.describe_exit(
                        await asyncio.wait_for(process.child.wait(), _EXIT_SECONDS)
                    )
                    raise Ended(f"its process {ending}", process.take_output()) from None
                raise error

    async def close(self) -> None:
        for server in self._servers.values():
            if server.idle_stop:
                server.idle_stop.cancel()
            await server.stop()
        self._servers.clear()

    @asynccontextmanager
    async def _turn(self, binary: Path) -> AsyncIterator[_Server]:
        server = self._servers.setdefault(binary, _Server())
        async with server.turn:
            if server.idle_stop:
                server.idle_stop.cancel()
            try:
                yield server
            except BaseException:
                # A call that failed or ran out of time may still be running, and printing.
                await server.stop()
                raise
            server.idle_stop = asyncio.create_task(self._stop_when_idle(server))

    async def _stop_when_idle(self, server: _Server) -> None:
        await asyncio.sleep(self._idle_seconds)
        async with server.turn:
            await server.stop()


async def _start(binary: Path, server: _Server) -> _Process:
    from sailplane.pipeline.remote import RemoteFunction

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"127.0.0.1:{port}"
    output = tempfile.TemporaryFile("w+b", buffering=0)  # noqa: SIM115  `_Server.stop` closes it.
    try:
        # The child shares our position in the file, so it must append if we are to empty the file after each call.
        fcntl.fcntl(output, fcntl.F_SETFL, os.O_APPEND)
        # The process gets no variables, because the controller's environment holds credentials.
        argv: children.Argv = [binary, "--insecure", f"--address={address}"]
        child = await children.spawn(argv, env={}, stdout=output, stderr=output, cwd=Path("/"))
    except BaseException:
        output.close()
        raise
    process = server.process = _Process(child, RemoteFunction(address, STEP_TIMEOUT), output)
    now = asyncio.get_running_loop().time
    deadline = now() + _START_SECONDS
    while not _is_listening(child.pid, port):
        if child.returncode is not None or now() > deadline:
            ending = (
                "did not listen" if child.returncode is None else children.describe_exit(child.returncode)
            )
            cure = "It must serve on the address in --address, and without TLS if given --insecure"
            raise Ended(f"its process {ending} at its start. {cure}", process.take_output())
        await asyncio.sleep(0.01)
    return process


def _is_listening(pid: int, port: int) -> bool:
    """Ask the system, since a connection could reach another process that took the port, and requests hold secrets."""
    import psutil

    with suppress(psutil.Error):
        sockets = psutil.Process(pid).net_connections("tcp")
        return any(each.status == psutil.CONN_LISTEN and each.laddr.port == port for each in sockets)
    return False
