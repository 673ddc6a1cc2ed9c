"""Runs a container's command as a process on this machine."""

import asyncio
import platform
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import msgspec

from sailplane import clock
from sailplane.errors import SailplaneError
from sailplane.formats.excerpts import last_lines
from sailplane.formats.quantities import parse_quantity
from sailplane.local import logfiles
from sailplane.local.components import PYTHON_MODULE
from sailplane.local.ports import HOST
from sailplane.oci.layers import inside
from sailplane.oci.manifests import Config, Process
from sailplane.packages.runtime.container import Container
from sailplane.programs import children
from sailplane.programs.container.sockets import MACHINES
from sailplane.programs.memory import out_of_memory, private_memory

_FROM_HOST = (
    "/etc/resolv.conf",
    "/etc/hosts",
    *(f"/dev/{name}" for name in ("null", "zero", "random", "urandom")),
)
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_LAUNCHER = (*PYTHON_MODULE, "sailplane.programs.container.launcher")
_LAUNCHER_ENV = {"PYTHONPATH": str(Path(clock.__file__).parent.parent)}


def require_linux() -> None:
    if problem := _wrong_platform():
        raise SailplaneError(f"{problem}. Install it in a cluster with nodes")


async def why_unable() -> str:
    """Why this machine cannot run an image as a process, or "" if it can."""
    if problem := _wrong_platform():
        return problem
    done = await children.run(_LAUNCHER, env=_LAUNCHER_ENV, stdin=b'{"is_probe": true}', timeout=60)
    said = done.stderr.decode(errors="replace").strip()
    return (said or f"the launcher {children.describe_exit(done.returncode)}") if done.returncode else ""


def _wrong_platform() -> str:
    is_fit = sys.platform == "linux" and platform.machine() in MACHINES
    return "" if is_fit else f"its image needs Linux, and this is {platform.system()}"


class LocalProcess:
    def __init__(
        self, child: children.Child, container: Container, port: int, folder: Path, log: Path
    ) -> None:
        self._child = child
        self._container = container
        self._port = port
        self._folder = folder
        self._listens = False
        self._copying = asyncio.create_task(logfiles.copy_output(child, log))

    @classmethod
    async def start(
        cls,
        container: Container,
        image: tuple[Path, Config],
        port: int,
        folder: Path,
        log: Path,
        offline: bool,
    ) -> "LocalProcess":
        root, defaults = image[0], image[1].config or Process()
        program = container.command or defaults.entrypoint or ()
        argv = [*program, *(container.arguments or (() if container.command else defaults.cmd) or ())]
        if not argv:
            raise SailplaneError("its image holds no program. Build it with --embed-runtime-image")
        inherited = dict(each.partition("=")[::2] for each in defaults.env or ())
        shutil.rmtree(folder, ignore_errors=True)
        job = {
            "root": str(root),
            "proc": str(_mount_point(root, "/proc", is_folder=True)),
            "mounts": _mounts(root, {"/tmp": {}, **container.volumes}, folder),
            "argv": argv,
            "env": {"PATH": _PATH, "HOME": "/tmp"} | inherited | container.variables,
            "folder": defaults.working_dir or "/",
            "ports": {container.port: port},
            "offline": offline,
        }
        log.parent.mkdir(0o700, parents=True, exist_ok=True)
        logfiles.append(log, f"--- it starts at {clock.timestamp(clock.now())}\n".encode())
        with tempfile.TemporaryFile() as given:
            given.write(msgspec.json.encode(job))
            given.seek(0)
            child = await children.spawn(
                _LAUNCHER, env=_LAUNCHER_ENV, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
        return cls(child, container, port, folder, log)

    def listens(self) -> bool:
        with socket.socket() as probe:
            self._listens = self._listens or probe.connect_ex((HOST, self._port)) == 0
        return self._listens

    async def exit_message(self) -> str:
        """How the process ended, or "" while it runs. A process over its memory limit is killed here."""
        limit = self._container.memory_limit
        if self._child.returncode is None:
            if not limit or private_memory(self._child.pid, with_itself=False) <= parse_quantity(limit):
                return ""
            await self.stop(0)
            return out_of_memory(limit)
        text = await self.stop(0)
        return f"It {children.describe_exit(self._child.returncode)}.{last_lines(self._redacted(text))}"

    async def stop(self, grace: float = 5) -> str:
        await self._child.stop(grace)
        text = (await self._copying).decode(errors="replace")
        shutil.rmtree(self._folder, ignore_errors=True)
        return text

    def _redacted(self, text: str) -> str:
        for secret in self._container.secrets:
            text = text.replace(secret, "<secret>")
        return text


def _mounts(
    root: Path, volumes: Mapping[str, dict[str, bytes] | bytes], folder: Path
) -> list[tuple[str, str]]:
    """Write the volumes under `folder`, and return the bind mounts as (source, target). Volumes may be nested."""
    folder.mkdir(0o700, parents=True)
    mounts = [
        (path, str(_mount_point(root, path, is_folder=False))) for path in _FROM_HOST if Path(path).exists()
    ]
    sources: dict[Path, Path] = {}
    for number, (target, content) in enumerate(sorted(volumes.items())):
        source, is_folder = folder / str(number), not isinstance(content, bytes)
        if isinstance(content, bytes):
            source.write_bytes(content)
        else:
            source.mkdir()
            for name, data in content.items():
                _mount_point(source, name, is_folder=False).write_bytes(data)
        point = _mount_point(root, target, is_folder=is_folder)
        for outer in sources.keys() & point.parents:
            _mount_point(sources[outer], str(point.relative_to(outer)), is_folder=is_folder)
        sources[point] = source
        mounts.append((str(source), str(point)))
    return mounts


def _mount_point(root: Path, path: str, *, is_folder: bool) -> Path:
    point = inside(root, path)
    (point if is_folder else point.parent).mkdir(parents=True, exist_ok=True)
    if not point.exists():
        point.touch()
    return point
