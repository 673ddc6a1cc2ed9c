"""The state folder of an embedded control plane.

`state.json` holds what outlasts a run. The supervisor holds a lock on the file `lock`, so a crash leaves no
stale pid file. The control plane runs while the file `keep-running` exists, and `down` removes that file. Unlike
a signal, this cannot hit a recycled pid. It works on a full disk, and deleting the folder stops the plane too.
"""

import asyncio
import contextlib
import fcntl
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

from sailplane.errors import SailplaneError
from sailplane.local.project_planes import plane_here
from sailplane.programs.folders import explaining_disk_errors, write_private

FORMAT = 1
STOP_TIMEOUT = 90.0
POLL = 0.1
# `is_running` in another process holds the lock for an instant, so one failed attempt proves nothing.
_LOCK_TRIES = 5

T = TypeVar("T")


class State(msgspec.Struct, frozen=True):
    emulate: str | None
    """The emulated clouds, separated by commas. None if the folder is for the real clouds."""
    ports: dict[str, int]
    format: int = FORMAT
    real: tuple[str, ...] = ()
    """The clouds that have been reached with a profile while others were emulated."""

    @property
    def emulated(self) -> list[str]:
        return self.emulate.split(",") if self.emulate else []


class Process(msgspec.Struct, frozen=True):
    name: str
    pid: int | None = None
    restarts: int = 0
    last_failure: str = ""


class Run(msgspec.Struct, frozen=True):
    """The supervisor's report in `run.json`. It is valid only while the lock is held."""

    pid: int
    processes: list[Process]


class _Format(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Folder:
    path: Path

    @classmethod
    def choose(cls, named: Path | None) -> "Folder":
        path = (
            named
            or os.environ.get("SAILPLANE_DIR")
            or plane_here()
            or platformdirs.user_data_path("sailplane")
        )
        return cls(Path(path).expanduser().absolute())

    @property
    def kubeconfig(self) -> Path:
        return self.path / "kubeconfig"

    @property
    def pki(self) -> Path:
        return self.path / "pki"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def bin(self) -> Path:
        return self.path / "bin"

    @property
    def fallback_bin(self) -> Path:
        """Programs for the end of the PATH, so that the user's own copies come first."""
        return self.bin / "fallback"

    @property
    def packages(self) -> Path:
        return self.path / "packages"

    def log(self, component: str) -> Path:
        return self.logs / f"{component}.log"

    def explaining_errors(self) -> contextlib.AbstractContextManager[None]:
        return explaining_disk_errors(self.path, "--dir")

    def read_state(self) -> State | None:
        header = self._read("state.json", _Format)
        if header and header.format > FORMAT:
            raise SailplaneError(
                f"{self.path} has format {header.format}, and this Sailplane reads up to {FORMAT}; "
                "upgrade Sailplane, or choose another folder with --dir"
            )
        return self._read("state.json", State)

    def write_state(self, state: State) -> None:
        write_private(self.path / "state.json", msgspec.json.format(msgspec.json.encode(state)))

    def read_run(self) -> Run | None:
        return self._read("run.json", Run) if self.is_running() else None

    def write_run(self, run: Run) -> None:
        write_private(self.path / "run.json", msgspec.json.encode(run))

    def is_running(self) -> bool:
        with self.explaining_errors():
            try:
                with (self.path / "lock").open("rb") as file:
                    # A shared lock, which filelock lacks, so that two such checks do not take each other for a plane.
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            except FileNotFoundError:
                pass
        return False

    def holds_plane(self) -> bool:
        """Whether a control plane has ever been started here."""
        with self.explaining_errors():
            return (self.path / "state.json").exists()

    def should_run(self) -> bool:
        return (self.path / "keep-running").exists()

    def ask_to_stop(self) -> None:
        with self.explaining_errors():
            (self.path / "keep-running").unlink(missing_ok=True)

    async def until_stopped(self) -> None:
        try:
            async with asyncio.timeout(STOP_TIMEOUT):
                while self.is_running():  # noqa: ASYNC110 (another process's lock sends no event)
                    await asyncio.sleep(POLL)
        except TimeoutError:
            run = self.read_run()
            hint = f"`kill -9 {run.pid}` ends it with all its parts" if run else "end the `up` that starts it"
            raise SailplaneError(
                f"the control plane in {self.path} did not stop within {STOP_TIMEOUT:g}s; {hint}"
            ) from None

    @contextlib.asynccontextmanager
    async def claim(self) -> AsyncIterator[int]:
        """Make the folder if need be, and lock it. A process that inherits the descriptor keeps the lock."""
        with self.explaining_errors():
            self._make()
            descriptor = os.open(self.path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            await self._lock(descriptor)
            with self.explaining_errors():
                (self.path / "run.json").unlink(missing_ok=True)
                (self.path / "keep-running").touch(0o600)
                for folder in (self.pki, self.logs, self.bin):
                    folder.mkdir(0o700, exist_ok=True)
            yield descriptor
        finally:
            os.close(descriptor)

    def _make(self) -> None:
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        names = {entry.name for entry in self.path.iterdir()} - {"lost+found", ".DS_Store"}
        if names and not names & {"lock", "state.json"}:
            raise SailplaneError(
                f"{self.path} holds other files and no control plane; choose an empty folder with --dir"
            )
        self.path.chmod(0o700)

    async def _lock(self, descriptor: int) -> None:
        from filelock import lock_descriptor

        for _ in range(_LOCK_TRIES):
            if lock_descriptor(descriptor, blocking=False):
                return
            await asyncio.sleep(POLL)
            if not self.should_run():
                await self.until_stopped()
        raise SailplaneError(
            f"a control plane is already running in {self.path}; use `sailplane apply` to change it, "
            "`sailplane down` to stop it, or --dir to start another"
        )

    def _read(self, name: str, shape: type[T]) -> T | None:
        path = self.path / name
        with self.explaining_errors():
            try:
                return msgspec.json.decode(path.read_bytes(), type=shape)
            except FileNotFoundError:
                return None
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise SailplaneError(
                    f"{path} is damaged ({error}); restore it, or choose another folder with --dir"
                ) from error


def running_kubeconfig(folder: Path | None) -> Path | None:
    """The administrator's kubeconfig, if a control plane is running in the folder."""
    chosen = Folder.choose(folder)
    return chosen.kubeconfig if chosen.is_running() else None
