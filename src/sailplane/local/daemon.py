"""The supervisor's process, and the socket between it and the `up` that started it.

`up` sends the Launch, and the supervisor answers with events. If the socket closes before `up` has detached, the
control plane shuts down cleanly. That covers Ctrl-C, a closed terminal, and a killed `up`.
"""

import asyncio
import contextlib
import functools
import signal
import socket
import subprocess
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Literal

import msgspec

from sailplane import clock
from sailplane.errors import SailplaneError
from sailplane.local import logfiles, restarts
from sailplane.local.components import PYTHON_MODULE, components
from sailplane.local.health import is_healthy
from sailplane.local.launch import Launch, Options
from sailplane.local.state import POLL, Folder
from sailplane.local.supervisor import Supervisor
from sailplane.programs import children

_DETACH = b"detach\n"
_Kind = Literal["note", "ready", "failed", "stopped"]


class Daemon:
    """`up`'s end of the socket."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, say: Callable[[str], None]
    ) -> None:
        self.detached = False
        self._reader = reader
        self._writer = writer
        self._say = say

    async def until_ready(self) -> None:
        if await self._next_outcome() != "ready":
            raise SailplaneError("the control plane was told to stop while it was starting")

    async def until_stopped(self) -> None:
        await self._next_outcome()

    def detach(self) -> None:
        self._writer.write(_DETACH)
        self.detached = True

    async def _next_outcome(self) -> str:
        with contextlib.suppress(ConnectionError):
            async for line in self._reader:
                kind, text = msgspec.json.decode(line, type=tuple[str, str])
                if kind == "failed":
                    raise SailplaneError(text)
                if kind != "note":
                    return kind
                self._say(text)
        raise SailplaneError("the supervisor ended unexpectedly; see `sailplane logs supervisor`")


@contextlib.asynccontextmanager
async def started(
    module: str, launch: Launch, lock: int, say: Callable[[str], None]
) -> AsyncIterator[Daemon]:
    """Starts `module`, which must call `serve`. Leaving the context stops the control plane, unless it is detached."""
    ours, theirs = socket.socketpair()
    with theirs, launch.folder.explaining_errors(), launch.folder.log("supervisor").open("ab") as log:
        argv = [*PYTHON_MODULE, module, str(theirs.fileno())]
        process = children.spawn_detached(argv, output=log, keep_fds=[theirs.fileno(), lock])
    reader, writer = await asyncio.open_connection(sock=ours)
    daemon = Daemon(reader, writer, say)
    try:
        writer.write(msgspec.json.encode(launch) + b"\n")
        yield daemon
    finally:
        writer.close()
        if not daemon.detached:
            await _until_exit(process)


async def _until_exit(process: subprocess.Popen[bytes]) -> None:
    while process.poll() is None:  # noqa: ASYNC110 (a second Ctrl-C could not interrupt a thread)
        await asyncio.sleep(POLL)


async def serve(descriptor: int, install: Callable[[Launch], Awaitable[None]]) -> None:
    """The supervisor's main function. `install` runs once the API server is ready, before the controller starts."""
    reader, writer = await asyncio.open_connection(sock=socket.socket(fileno=descriptor))
    launch = msgspec.json.decode(await reader.readline(), type=Launch)
    folder = launch.folder

    def tell(kind: _Kind, text: str = "") -> None:
        logfiles.append(folder.log("supervisor"), f"{clock.timestamp(clock.now())} {text or kind}\n".encode())
        if not writer.is_closing():
            writer.write(msgspec.json.encode([kind, text]) + b"\n")

    probe = functools.partial(is_healthy, folder, launch.ports)
    supervisor = Supervisor(folder, components(launch), probe, functools.partial(tell, "note"))

    listeners = contextlib.AsyncExitStack()

    async def filter_discovery() -> None:
        from sailplane.local import discovery_filter

        await listeners.enter_async_context(discovery_filter.serving(launch))

    async def start_missing() -> None:
        before = dict.fromkeys(launch.controllers[:1], lambda: install(launch))
        await supervisor.start(before | {"kube-controller-manager": filter_discovery})

    async def restart(wanted: Options) -> None:
        nonlocal launch
        old, launch = launch.controllers, restarts.relaunch(launch, wanted)
        await supervisor.replace(
            old, [each for each in components(launch) if each.name in launch.controllers]
        )
        await start_missing()

    async def start() -> None:
        try:
            restarts.forget_requests(folder)
            await start_missing()
        except BaseException:
            folder.ask_to_stop()
            raise
        tell("ready")
        while True:
            with contextlib.suppress(SailplaneError, OSError):  # A full disk must not end the supervision.
                await restarts.answer_requests(folder, restart)
            await asyncio.sleep(5 * POLL)

    starting = asyncio.create_task(start())
    try:
        await _until_told_to_stop(folder, reader)
        starting.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await starting
        tell("stopped")
    except SailplaneError as error:
        tell("failed", str(error))
    finally:
        await supervisor.stop()
        await listeners.aclose()


async def _until_told_to_stop(folder: Folder, reader: asyncio.StreamReader) -> None:
    async def watch_socket() -> None:
        with contextlib.suppress(ConnectionError):
            if await reader.readline() == _DETACH:
                return
        folder.ask_to_stop()

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, folder.ask_to_stop)
    watching = asyncio.create_task(watch_socket())
    while folder.should_run():  # noqa: ASYNC110 (`down` removes a file, which sends no event)
        await asyncio.sleep(2 * POLL)
    watching.cancel()
