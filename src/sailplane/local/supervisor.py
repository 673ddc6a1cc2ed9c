"""Starting components in order, keeping them running, and stopping them in reverse.

A component that ends before it was ever healthy fails the start, because trying again would not help.
After that, it is restarted for as long as the plane runs.
"""

import asyncio
import contextlib
import os
import subprocess
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence

from msgspec.structs import replace

from sailplane import clock
from sailplane.errors import SailplaneError
from sailplane.local import logfiles
from sailplane.local.components import Component
from sailplane.local.state import Folder, Process, Run
from sailplane.programs import children

_START_TIMEOUT = 300.0
_PROBE_INTERVAL = 0.1
_FIRST_BACKOFF = 0.25
_MAX_BACKOFF = 30.0
# The restart backoff is reset once a component has run for this many seconds.
_STABLE_AFTER = 60.0


class Supervisor:
    def __init__(
        self,
        folder: Folder,
        components: Sequence[Component],
        is_healthy: Callable[[str], bool],
        say: Callable[[str], None],
    ) -> None:
        self._folder = folder
        self._components = components
        self._is_healthy = is_healthy
        self._say = say
        self._processes = {component.name: Process(component.name) for component in components}
        self._started = {component.name: asyncio.Event() for component in components}
        self._restart_loops: dict[str, asyncio.Task[None]] = {}

    async def start(self, before: Mapping[str, Callable[[], Awaitable[None]]]) -> None:
        """Start all components and wait until they are healthy. `before[name]` runs before `name` first starts."""
        self._publish()
        try:
            async with asyncio.TaskGroup() as group:
                for component in self._components:
                    if not self._started[component.name].is_set():
                        group.create_task(self._start(component, before.get(component.name)))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def replace(self, old: Collection[str], new: Sequence[Component]) -> None:
        """Stop the components named in `old`, and have the next `start` run those of `new` instead."""
        await self._stop([name for name in old if name in self._restart_loops])
        for name in old:
            self._restart_loops.pop(name, None)
            del self._processes[name], self._started[name]
        self._components = [*(each for each in self._components if each.name not in old), *new]
        self._processes |= {each.name: Process(each.name) for each in new}
        self._started |= {each.name: asyncio.Event() for each in new}

    async def stop(self) -> None:
        await self._stop(self._restart_loops)

    async def _stop(self, names: Collection[str]) -> None:
        async def stop_one(name: str) -> None:
            dependents = [each.name for each in self._components if name in each.after]
            if waited := [self._restart_loops[each] for each in dependents if each in self._restart_loops]:
                await asyncio.wait(waited)
            self._restart_loops[name].cancel()
            await asyncio.wait([self._restart_loops[name]])

        await asyncio.gather(*map(stop_one, names))

    async def _start(self, component: Component, before: Callable[[], Awaitable[None]] | None) -> None:
        name = component.name
        for needed in component.after:
            await self._started[needed].wait()
        try:
            async with asyncio.timeout(_START_TIMEOUT):
                if before:
                    await before()
                restart_loop = self._restart_loops[name] = asyncio.create_task(self._keep_running(component))
                while not await asyncio.to_thread(self._is_healthy, name):
                    await asyncio.wait([restart_loop], timeout=_PROBE_INTERVAL)
                    if restart_loop.done():
                        restart_loop.result()
        except TimeoutError:
            late = f"{name} was not ready after {_START_TIMEOUT:g}s"
            raise SailplaneError(f"{late}; see `sailplane logs {name}`") from None
        if restart_loop.done():
            restart_loop.result()
        self._started[name].set()

    async def _keep_running(self, component: Component) -> None:
        name, loop = component.name, asyncio.get_running_loop()
        backoff = _FIRST_BACKOFF
        while True:
            began = loop.time()
            failure = await self._run_once(component)
            if not self._started[name].is_set():
                self._update(name, pid=None, last_failure=failure)
                raise SailplaneError(f"{name} {failure}; see `sailplane logs {name}`")
            if loop.time() - began >= _STABLE_AFTER:
                backoff = _FIRST_BACKOFF
            self._update(name, pid=None, last_failure=failure, restarts=self._processes[name].restarts + 1)
            self._say(f"{name} {failure}; it starts again in {backoff:g}s.")
            await asyncio.sleep(backoff)
            backoff = min(2 * backoff, _MAX_BACKOFF)

    async def _run_once(self, component: Component) -> str:
        """Runs the component until it exits, and returns a description of how it exited."""
        log = self._folder.log(component.name)
        logfiles.append(log, f"--- {component.name} starts at {clock.timestamp(clock.now())}\n".encode())
        try:
            child = await children.spawn(
                component.argv, env=component.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
        except children.CannotStart as error:
            return f"did not start ({error})"
        copying = asyncio.create_task(logfiles.copy_output(child, log))
        try:
            self._update(component.name, pid=child.pid)
            await child.wait()
        finally:
            returncode = await child.stop(component.grace)
            # The pipe stays open if the component passed it to a daemon of its own.
            await asyncio.wait([copying], timeout=1)
            copying.cancel()
        return explain_exit(returncode, copying.result() if copying.done() else b"")

    def _update(self, name: str, **changes: object) -> None:
        self._processes[name] = replace(self._processes[name], **changes)
        self._publish()

    def _publish(self) -> None:
        with contextlib.suppress(OSError):  # Supervision goes on even if `run.json` cannot be written.
            self._folder.write_run(Run(os.getpid(), list(self._processes.values())))


def explain_exit(returncode: int, output_tail: bytes) -> str:
    ending = children.describe_exit(returncode)
    text = output_tail.decode(errors="replace").strip()
    if returncode < 0 or not text:
        return ending
    if "no space left on device" in text.lower():
        return f"{ending} because the disk is full (free some space)"
    if "address already in use" in text.lower():
        return f"{ending} because its port is in use (the next `sailplane up` moves it to a free one)"
    last_line = "".join(filter(str.isprintable, text.splitlines()[-1]))
    return f"{ending} ({last_line[:300]})"
