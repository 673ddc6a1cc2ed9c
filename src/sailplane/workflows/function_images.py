"""Runs the images of functions that are not built in, for as long as one command lasts.

An image runs as a process, as it does on the embedded control plane. Where the machine cannot do that, Docker runs it.
"""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path

from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.errors import SailplaneError
from sailplane.formats.images import Image, parse_image
from sailplane.local.ports import HOST, choose_ports
from sailplane.oci.client import Registries
from sailplane.oci.manifests import Config, Process
from sailplane.packages.runtime.container import Container
from sailplane.packages.runtime.local_process import LocalProcess, why_unable
from sailplane.pipeline.contract import Function, Request, Response, Transient
from sailplane.pipeline.remote import RemoteFunction
from sailplane.programs.container import docker
from sailplane.programs.folders import explaining_disk_errors
from sailplane.workflows.mirrors import Mirrors, mirror_hint
from sailplane.workflows.project.dependencies import tarballs
from sailplane.workflows.project.dependencies.cache import FUNCTION_IMAGES, with_dependency_cache

RUNNER = "SAILPLANE_IMAGE_RUNNER"

_PORT = 9443
_START_TIMEOUT = 60.0
_POLL = 0.02
_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0"
"""What opens a connection of HTTP/2: its preface, and empty settings."""

_Running = LocalProcess | docker.DockerContainer


def container_of(image: str, variables: dict[str, str]) -> Container:
    """The container of a function that has no runtime configuration."""
    return Container(image, (), (), (), _PORT, True, None, variables, frozenset(), {})


class FunctionImages:
    """It starts each function once, and `close` stops them all."""

    def __init__(self, settings: FunctionSettings, mirrors: Mirrors, say: Callable[[str], None]) -> None:
        self._settings = settings
        self._mirrors = mirrors
        self._say = say
        self._stack = AsyncExitStack()
        self._started: dict[str, asyncio.Task[Function]] = {}
        self._chosen: bool | None = None
        shared = with_dependency_cache(settings.registries)
        # Tags are looked up where `dependency update-cache` records them.
        self._tags = Registries(shared)
        self._images = Registries(replace(shared, cache=shared.cache_root / FUNCTION_IMAGES))
        for each in (self._tags, self._images):
            self._stack.push_async_callback(each.aclose)

    async def close(self) -> None:
        for task in self._started.values():
            task.cancel()
        await asyncio.gather(*self._started.values(), return_exceptions=True)
        await self._stack.aclose()

    async def function(self, name: str, container: Container, policy: str = "IfNotPresent") -> Function:
        if name not in self._started:
            self._started[name] = asyncio.create_task(self._start(name, container, policy))
        # Several XRs may wait for one start, so one of them that gives up must not cancel it.
        return await asyncio.shield(self._started[name])

    async def pull(self, image: str) -> None:
        """Fill the cache, unless Docker runs the images here, which has a cache of its own."""
        if os.environ.get(RUNNER) != "docker" and not await why_unable():
            await self._unpacked(self._source(image), "IfNotPresent")

    async def _start(self, name: str, container: Container, policy: str) -> Function:
        container = replace(container, port=_PORT, arguments=(*container.arguments, "--insecure"))
        try:
            if await self._uses_docker():
                running, port = await self._in_docker(name, container, policy)
            else:
                running, port = await self._as_process(name, container, policy)
            await _until_it_answers(running, port)
        except SailplaneError as error:
            hint = mirror_hint(container.image)
            problem = f"the Function {name} cannot run {container.image}: {str(error).rstrip('.')}."
            raise SailplaneError(f"{problem} {hint}." if hint else problem) from None
        remote = RemoteFunction(f"{HOST}:{port}", self._settings.deadline)
        self._stack.callback(remote.close)
        return _explaining_exits(remote, running)

    async def _uses_docker(self) -> bool:
        if self._chosen is None:
            if (wish := os.environ.get(RUNNER, "")) not in ("", "process", "docker"):
                raise SailplaneError(f"{RUNNER} must be process or docker")
            obstacle = f"{RUNNER} is docker" if wish == "docker" else await why_unable()
            if obstacle and wish == "process":
                raise SailplaneError(f"{obstacle}. Unset {RUNNER}, to let Docker run it")
            if obstacle and not shutil.which("docker"):
                raise SailplaneError(f"{obstacle}, and Docker is not installed. Install Docker")
            self._chosen = bool(obstacle)
        return self._chosen

    async def _as_process(self, name: str, container: Container, policy: str) -> tuple[_Running, int]:
        source = self._source(container.image)
        unpacked, port = await self._unpacked(source, policy), _free_port()
        defaults = unpacked[1].config or Process()
        if not (container.command or defaults.entrypoint):
            # The image names its program where the arguments would replace it.
            container = replace(container, command=tuple(defaults.cmd or ()))
            if not container.command:
                raise SailplaneError("it holds no program. Name the image of a function")
        self._announce(name, container, "")
        with explaining_disk_errors(unpacked[0], "SAILPLANE_CACHE_DIR"):
            folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="sailplane-")))
            running = await LocalProcess.start(
                container, unpacked, port, folder / "files", folder / "log", False
            )
        self._stack.push_async_callback(running.stop, 0)
        return running, port

    async def _in_docker(self, name: str, container: Container, policy: str) -> tuple[_Running, int]:
        if container.command or container.volumes:
            raise SailplaneError("its runtime configuration has a command or volumes, which need Linux")
        source = self._source(container.image)
        is_tarball = source.registry == tarballs.REGISTRY
        pulling = "" if is_tarball or policy == "Never" else f", which may pull {source}"
        self._announce(name, container, f" with Docker{pulling}")
        if is_tarball:
            await docker.load(await tarballs.archive_of(source, self._settings.registries))
        image, policy = (tarballs.tag_in_docker(source), "Never") if is_tarball else (str(source), policy)
        running, port = docker.DockerContainer(), _free_port()
        self._stack.push_async_callback(running.stop)
        await running.start(image, policy, container.arguments, container.variables, f"{HOST}:{port}:{_PORT}")
        return running, port

    def _announce(self, name: str, container: Container, how: str) -> None:
        is_tarball = container.image.startswith(f"{tarballs.REGISTRY}/")
        self._say(f"Running the Function {name} from {'its tarball' if is_tarball else container.image}{how}")
        if hint := mirror_hint(container.image):
            self._say(f"warning: {hint}")

    def _source(self, image: str) -> Image:
        if (parsed := parse_image(image)).registry == tarballs.REGISTRY:
            return parsed
        return parse_image(self._mirrors.pulled_from(image)).qualified(
            self._settings.registries.default_registry
        )

    async def _unpacked(self, source: Image, policy: str) -> tuple[Path, Config]:
        if source.registry == tarballs.REGISTRY:
            return await tarballs.unpacked(source, self._settings.registries)
        digest = self._tags.last_digest(source)
        is_cached = bool(digest) and await tarballs.is_unpacked(source.at(digest), self._images)
        if policy == "Never" and not is_cached:
            raise SailplaneError(
                f"it is not in the cache, and its pull policy is Never. If Docker has it, set {RUNNER}=docker"
            )
        if policy == "Always" or not is_cached:
            self._say(f"Pulling {source}")
            digest = await self._tags.digest(source)
        return await self._images.root_file_system(source.at(digest))


def _free_port() -> int:
    return choose_ports(["function"], {}, {})["function"]


async def _until_it_answers(running: _Running, port: int) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_START_TIMEOUT):
            while not await _answers(port):
                if ended := await running.exit_message():
                    raise SailplaneError(ended)
                await asyncio.sleep(_POLL)
            return
    raise SailplaneError(f"it did not listen on its port {_PORT} within {_START_TIMEOUT:g} s")


async def _answers(port: int) -> bool:
    """Docker accepts connections to a port before the program listens on it, so only an answer tells."""
    with suppress(OSError):
        reader, writer = await asyncio.open_connection(HOST, port)
        try:
            writer.write(_GREETING)
            return bool(await reader.read(1))
        finally:
            writer.close()
    return False


def _explaining_exits(remote: Function, running: _Running) -> Function:
    async def call(request: Request) -> Response:
        try:
            return await remote(request)
        except Transient:
            # A program's connections close a moment before its exit shows.
            for _ in range(10):
                if ended := await running.exit_message():
                    raise SailplaneError(f"its function has stopped. {ended}") from None
                await asyncio.sleep(_POLL)
            raise

    return call
