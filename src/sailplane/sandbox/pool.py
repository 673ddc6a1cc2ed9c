"""Runs a job in a confined worker, with limits on its time, memory and result."""

import asyncio
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

import sailplane
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import LimitExceeded
from sailplane.programs import children

MAX_ANSWER = 64 * 2**20


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 20.0
    memory: int = 1024 * 2**20
    """Bytes of address space beyond what the worker starts with."""
    workers: int = max(os.cpu_count() or 1, 4)


class Sandbox:
    def __init__(self, limits: Limits, readable: Callable[[], Path]) -> None:
        """`readable` creates and returns the only folder, beside Python's own, that workers may read."""
        self._limits = limits
        self._readable = readable
        self._slots = asyncio.Semaphore(limits.workers)
        self._starting = asyncio.Lock()
        self._fork_servers: dict[str, tuple[children.Child, socket.socket]] = {}

    async def run(self, module: str, job: Any) -> Any:
        """Call the module's `work(job)` in a worker, and return the result. Job and result are JSON values.

        If the module has a `prepare()`, that runs once, before any job.
        """
        async with self._slots:
            reader, writer = await asyncio.open_unix_connection(sock=await self._fork(module))
            try:
                async with asyncio.timeout(self._limits.seconds):
                    # A line break ends the job. macOS reports a half-close as a hang-up, which would kill the worker.
                    writer.write(msgspec.json.encode(job) + b"\n")
                    data = await _read_all(reader)
            except TimeoutError:
                raise LimitExceeded(
                    f"it was stopped after {self._limits.seconds:g} s. Look for an endless loop"
                ) from None
            except ConnectionError:
                data = b""
            finally:
                writer.transport.abort()  # The fork server kills a worker whose caller has gone.
        return self._unpack(data)

    async def close(self) -> None:
        for child, control in self._fork_servers.values():
            control.close()
            await child.stop(0)
        self._fork_servers.clear()

    def _unpack(self, data: bytes) -> Any:
        try:
            answer = msgspec.json.decode(data, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError):
            raise LimitExceeded(
                f"its worker crashed. Look for endless recursion, or a need for over {self._limits.memory >> 20} MiB"
            ) from None
        if "result" not in answer:
            raise SailplaneError(str(answer.get("error")))
        return answer["result"]

    async def _fork(self, module: str) -> socket.socket:
        async with self._starting:
            ours, theirs = socket.socketpair()
            with theirs:
                try:
                    socket.send_fds(self._fork_servers[module][1], [b"!"], [theirs.fileno()])
                except (KeyError, OSError):
                    await self._start(module)
                    socket.send_fds(self._fork_servers[module][1], [b"!"], [theirs.fileno()])
            return ours

    async def _start(self, module: str) -> None:
        if module in self._fork_servers:
            self._fork_servers.pop(module)[1].close()
        control, theirs = socket.socketpair()
        argv = [
            sys.executable,
            "-P",
            "-B",
            "-m",
            "sailplane.sandbox.fork_server",
            module,
            str(self._limits.memory),
        ]
        # If the folder cannot be created, it holds nothing that a worker would need to read.
        with suppress(OSError):
            argv.append(str(self._readable()))
        # Workers get no other variables, because the controller's environment holds credentials.
        env = {"PYTHONPATH": str(Path(sailplane.__file__).parent.parent), "MALLOC_ARENA_MAX": "1"}
        with theirs:
            child = await children.spawn(argv, env=env, stdin=theirs.fileno(), cwd=Path("/"))
        control.setblocking(False)
        if not await asyncio.get_running_loop().sock_recv(control, 1):
            control.close()
            raise SailplaneError(f"its worker cannot start: it {children.describe_exit(await child.wait())}")
        self._fork_servers[module] = child, control


async def _read_all(reader: asyncio.StreamReader) -> bytes:
    data = bytearray()
    while chunk := await reader.read(2**20):
        data += chunk
        if len(data) > MAX_ANSWER:
            raise SailplaneError(f"its result is larger than {MAX_ANSWER >> 20} MiB")
    return bytes(data)
