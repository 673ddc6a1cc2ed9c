"""Runs an image with the user's Docker, on a machine that cannot run it as a process."""

import asyncio
import os
import re
import subprocess
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.formats.excerpts import last_lines
from sailplane.programs import children

_PULL_TIMEOUT = 1800.0
_REMOVAL_TIMEOUT = 30.0
_TAIL_BYTES = 8192
_PULL = {"IfNotPresent": "missing", "Always": "always", "Never": "never"}


class DockerContainer:
    """A container that never outlives us.

    It belongs to Docker's engine, so ending a child process would not end it. Instead, a shell in a session of its own
    waits for a pipe from us to close, and then removes the container. The kernel closes that pipe however we exit.
    """

    def __init__(self) -> None:
        self._name = f"sailplane-function-{uuid.uuid4().hex[:12]}"
        self._attached: children.Child | None = None
        self._output: asyncio.Task[bytes] | None = None
        theirs, ours = os.pipe()
        self._pipe = os.fdopen(ours, "wb")
        script = f'read _ </dev/fd/{theirs}; exec docker rm --force --volumes "$0"'
        try:
            with Path(os.devnull).open("wb") as nowhere:
                argv = ["/bin/sh", "-c", script, self._name]
                self._remover = children.spawn_detached(argv, output=nowhere, keep_fds=[theirs])
        finally:
            os.close(theirs)

    async def start(
        self, image: str, policy: str, arguments: Sequence[str], variables: Mapping[str, str], publish: str
    ) -> None:
        """`policy` is a pull policy of Kubernetes, and `publish` is `host:port:the container's port`."""
        # In a file, the values reach neither the list of processes nor the environment of Docker's own program.
        with tempfile.NamedTemporaryFile() as file:
            file.write(_env_file(variables))
            file.flush()
            flags = [
                "--name",
                self._name,
                "--pull",
                _PULL[policy],
                "--publish",
                publish,
                "--env-file",
                file.name,
            ]
            limits = ["--cap-drop", "ALL", "--security-opt", "no-new-privileges"]
            await _docker("create", *flags, *limits, image, *arguments)
        self._attached = await children.spawn(
            ["docker", "start", "--attach", self._name],
            env=os.environ,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self._output = asyncio.create_task(_tail(self._attached))

    async def exit_message(self) -> str:
        """How the container ended, or "" while it runs."""
        if not (self._attached and self._output) or (code := self._attached.returncode) is None:
            return ""
        return (
            f"It {children.describe_exit(code)}.{last_lines((await self._output).decode(errors='replace'))}"
        )

    async def stop(self, grace: float = 0) -> None:
        self._pipe.close()
        try:
            await asyncio.to_thread(self._remover.wait, _REMOVAL_TIMEOUT)
        except subprocess.TimeoutExpired:
            raise SailplaneError(
                f"Docker has not removed the container {self._name}. Check its engine"
            ) from None
        finally:
            if self._attached and self._output:
                await self._attached.stop(grace)
                await self._output


async def load(archive: Path) -> None:
    await _docker("load", "--input", str(archive))


async def _docker(*arguments: str) -> None:
    done = await children.run(["docker", *arguments], env=os.environ, timeout=_PULL_TIMEOUT)
    if done.returncode:
        raise SailplaneError(
            f"`docker {arguments[0]}` failed.{last_lines(done.stderr.decode(errors='replace'))}"
        )


def _env_file(variables: Mapping[str, str]) -> bytes:
    for name, value in variables.items():
        if not re.fullmatch(r"[^\s#=][^\s=]*", name) or re.search(r"[\r\n]", value):
            raise SailplaneError(
                f"Docker cannot take the variable {name!r}. Give it a plain name, and one line"
            )
    return "".join(f"{name}={value}\n" for name, value in variables.items()).encode()


async def _tail(child: children.Child) -> bytes:
    assert child.stdout
    tail = b""
    while chunk := await child.stdout.read(65536):
        tail = (tail + chunk)[-_TAIL_BYTES:]
    return tail
