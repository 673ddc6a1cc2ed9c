"""Child processes that never outlive us.

Each child joins a new process group, whose leader (the guard) is a shell that waits for a pipe from us to close, and
then kills its group. The kernel closes that pipe however we exit. This works on macOS too, and also kills the child's
descendants. Signals go to the group, whose ID cannot be reused until we reap the guard, so a recycled pid is never
signalled.

Children are started with `subprocess` rather than asyncio, because uvloop cannot set a process group.
"""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, Any

from sailplane.errors import SailplaneError
from sailplane.programs.confinement import confined

Argv = Sequence[str | Path]
Stream = int | IO[Any] | None

_GUARD = ("/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0")
# The image for Arm has no shell. Python does the same there, with a few MB more for each child.
_GUARD_WITHOUT_SHELL = (
    *(sys.executable, "-I", "-S", "-c"),
    "import os, signal as s\n"
    "for each in s.SIGHUP, s.SIGINT, s.SIGTERM: s.signal(each, s.SIG_IGN)\n"
    "os.read(0, 1); os.kill(0, s.SIGKILL)",
)


class CannotStart(SailplaneError):
    """The program is missing, or the system would not run it."""


class TimedOut(SailplaneError, TimeoutError):
    """The program ran for too long, and was killed."""


@dataclass(frozen=True)
class Finished:
    returncode: int
    stdout: bytes
    stderr: bytes


class _PipeProtocol(asyncio.StreamReaderProtocol):
    def eof_received(self) -> bool:
        """Returns False to close the pipe. uvloop would otherwise keep it open, like a half-closed socket."""
        super().eof_received()
        return False


class Child:
    def __init__(self, process: subprocess.Popen[bytes], guard: subprocess.Popen[bytes]) -> None:
        self.pid = process.pid
        self.stdin = process.stdin
        self.stdout: asyncio.StreamReader | None = None
        self.stderr: asyncio.StreamReader | None = None
        self._process = process
        self._guard = guard
        self._guard_lock = threading.Lock()
        self._pipes: list[asyncio.BaseTransport] = []
        self._ended = asyncio.Event()
        threading.Thread(target=self._reap, args=(asyncio.get_running_loop(),), daemon=True).start()

    @property
    def returncode(self) -> int | None:
        """None while the child runs, and negative if a signal ended it."""
        return self._process.returncode

    async def wait(self) -> int:
        await self._ended.wait()
        return self._process.returncode

    async def stop(self, grace: float = 5.0) -> int:
        """Send SIGTERM, then SIGKILL after `grace` seconds, or at once if this task is cancelled."""
        self._signal(signal.SIGTERM)
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.wait(), grace)
        finally:
            self._signal(signal.SIGKILL)
        return await self.wait()

    async def _connect(self, pipe: IO[bytes] | None) -> asyncio.StreamReader | None:
        if pipe is None:
            return None
        reader = asyncio.StreamReader()
        loop = asyncio.get_running_loop()
        transport, _ = await loop.connect_read_pipe(lambda: _PipeProtocol(reader), pipe)
        self._pipes.append(transport)
        return reader

    def _signal(self, number: int) -> None:
        # macOS answers EPERM for a group whose members have all ended.
        with self._guard_lock, contextlib.suppress(ProcessLookupError, PermissionError):
            if self._guard.returncode is None:
                os.killpg(self._guard.pid, number)
        if number == signal.SIGKILL:
            self._process.kill()  # The child may have left the process group.

    def _reap(self, loop: asyncio.AbstractEventLoop) -> None:
        self._process.wait()
        with self._guard_lock:
            self._guard.communicate()
        with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody waits.
            loop.call_soon_threadsafe(self._ended.set)


async def spawn(
    argv: Argv,
    *,
    env: Mapping[str, str],
    stdin: Stream = DEVNULL,
    stdout: Stream = DEVNULL,
    stderr: Stream = DEVNULL,
    cwd: Path | None = None,
    only_port: int | None = None,
) -> Child:
    """With `only_port`, the child can connect only to that port of loopback, where the system allows such a limit."""
    guard = None
    try:
        group = (guard := _start_guard()).pid

        def start() -> subprocess.Popen[bytes]:
            # This returns at exec, as the loop's own call does, so it does not hold the loop up.
            return subprocess.Popen(
                argv, env=env, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr, process_group=group
            )

        process = confined(start, only_port) if only_port else start()
    except (OSError, ValueError) as error:
        if guard is not None:
            guard.communicate()
        raise CannotStart(f"cannot run {argv[0]}: {getattr(error, 'strerror', None) or error}") from error
    child = Child(process, guard)
    try:
        child.stdout = await child._connect(process.stdout)
        child.stderr = await child._connect(process.stderr)
    except BaseException:
        child._signal(signal.SIGKILL)
        raise
    return child


async def run(
    argv: Argv, *, env: Mapping[str, str], stdin: bytes | None = None, timeout: float, cwd: Path | None = None
) -> Finished:
    """Run a program to its end. Raises CannotStart or TimedOut."""
    with contextlib.ExitStack() as stack:
        source: Stream = DEVNULL
        if stdin is not None:
            source = file = stack.enter_context(tempfile.TemporaryFile())
            file.write(stdin)
            file.seek(0)
        child = await spawn(argv, env=env, stdin=source, stdout=PIPE, stderr=PIPE, cwd=cwd)
    assert child.stdout is not None and child.stderr is not None
    try:
        async with asyncio.timeout(timeout):
            output, errors = await asyncio.gather(child.stdout.read(), child.stderr.read())
            return Finished(await child.wait(), output, errors)
    except TimeoutError:
        raise TimedOut(f"{Path(argv[0]).name} did not finish within {timeout:g}s") from None
    finally:
        await child.stop(0)


def spawn_detached(argv: Argv, *, output: IO[bytes], keep_fds: Sequence[int]) -> subprocess.Popen[bytes]:
    """Start the one kind of process that does outlive us: a daemon, in a session of its own."""
    return subprocess.Popen(
        argv, stdin=DEVNULL, stdout=output, stderr=output, pass_fds=keep_fds, start_new_session=True
    )


def describe_exit(returncode: int) -> str:
    return f"was killed by signal {-returncode}" if returncode < 0 else f"exited with status {returncode}"


def _start_guard() -> subprocess.Popen[bytes]:
    argv = _GUARD if os.access(_GUARD[0], os.X_OK) else _GUARD_WITHOUT_SHELL
    return subprocess.Popen(argv, env={}, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0)
