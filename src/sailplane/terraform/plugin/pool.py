"""One plugin process per distinct configuration.

Configuring a plugin affects its whole process, so a process never changes its configuration. It starts on first use,
is replaced if it dies, and stops once it is idle or its configuration has been superseded. A call in flight is always
left to finish.

A plugin keeps nothing between calls, so any process with the same configuration can take the next one. After a panic,
read-only calls are retried, and the calls of quarantined objects go to isolated processes, which each take one call
at a time.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Hashable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from sailplane.errors import SailplaneError
from sailplane.programs.memory import Allowance
from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.process import PluginGone, PluginPanicked, PluginProcess, Request
from sailplane.terraform.plugin.quarantine import Quarantine
from sailplane.terraform.plugin.schema_cache import SchemaCache
from sailplane.terraform.plugin.values import Diagnostic, PluginError, Values

# The most attempts at one call, if other objects keep making its process panic.
_MOST_TRIES = 4


@dataclass(frozen=True, slots=True)
class PluginConfig:
    values: Values = field(repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The process's whole environment. It inherits no variable from the controller."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(
            msgspec.json.encode([self.values, dict(self.environment)], order="sorted")
        ).hexdigest()


@dataclass(frozen=True, slots=True)
class PoolSettings:
    idle_timeout: float = 300.0
    start_timeout: float = 120.0
    call_timeout: float = 120.0
    """The timeout of every call but an apply."""
    failure_pause: float = 5.0
    """How long the error of a failed start is cached, so that a thousand objects do not each retry it."""
    isolated_for_reads: int = 1
    isolated_for_applies: int = 2
    """The limits on isolated processes. Reads have their own, so that they never wait for an hour-long apply."""
    extra_idle_timeout: float = 30.0
    """The idle timeout of an isolated process, and of a process that serves only applies."""


@dataclass(eq=False, slots=True)
class _Slot:
    key: str
    starting: asyncio.Task[PluginProcess]
    idle_timeout: float
    leases: int = 0
    expiry: asyncio.TimerHandle | None = None

    @property
    def process(self) -> PluginProcess | None:
        started = self.starting.done() and not self.starting.cancelled() and not self.starting.exception()
        return self.starting.result() if started else None


class PluginPool:
    def __init__(
        self,
        executable: Path,
        schemas: SchemaCache,
        settings: PoolSettings | None = None,
        allowance: Allowance | None = None,
    ) -> None:
        self._allowance = allowance or Allowance()
        self.executable = executable
        self.quarantine = Quarantine(executable.name)
        self._schemas = schemas
        self._settings = settings or PoolSettings()
        self._current: dict[str, _Slot] = {}
        self._slots: set[_Slot] = set()
        self._keys: dict[tuple[Hashable, str], str] = {}
        """For each (owner, purpose), the key in `_current` of the process that it uses."""
        self._stopping: set[asyncio.Task[None]] = set()
        self._places_for_reads = _places("read", self._settings.isolated_for_reads)
        self._places_for_applies = _places("apply", self._settings.isolated_for_applies)

    @asynccontextmanager
    async def lease(
        self,
        owner: Hashable,
        config: PluginConfig,
        subject: str = "",
        *,
        purpose: str = "",
        apply_config: PluginConfig | None = None,
    ) -> AsyncIterator[Plugin]:
        """A configured plugin, for the calls of the object `subject`.

        `owner` is the ProviderConfig that `config` comes from. If it used another configuration for the same `purpose`,
        that process is retired. A process for `apply_config` starts only when there is an apply to make.
        """
        config, apply_config = (
            self._with_memory_limit(config),
            apply_config and self._with_memory_limit(apply_config),
        )
        key = config.digest
        self._assign((owner, purpose), key)
        async with AsyncExitStack() as holds:
            process = await holds.enter_async_context(self.shared(key, config))
            route = _Router(self, owner, config, apply_config, subject, process, holds)
            try:
                yield Plugin(route, self._schemas, self._settings.call_timeout)
            finally:
                route.finish()

    def forget(self, owner: Hashable) -> None:
        """Stop the processes that only `owner` used, and with them its credentials."""
        for user in [each for each in self._keys if each[0] == owner]:
            self._drop_if_unused(self._keys.pop(user))

    def shared(self, key: str, config: PluginConfig) -> AbstractAsyncContextManager[PluginProcess]:
        return self._lease_slot(key, config, self._settings.idle_timeout)

    def for_applies(
        self, owner: Hashable, config: PluginConfig
    ) -> AbstractAsyncContextManager[PluginProcess]:
        key = config.digest
        # An owner may have several processes for applies, so forget the entries of those that have stopped.
        stopped = [user for user, used in self._keys.items() if user[1] == used and used not in self._current]
        for user in stopped:
            del self._keys[user]
        self._assign((owner, key), key)
        return self._lease_slot(key, config, self._settings.extra_idle_timeout)

    @asynccontextmanager
    async def isolated(self, config: PluginConfig, *, to_apply: bool) -> AsyncIterator[PluginProcess]:
        """Wait for a process that has no other call in flight."""
        places = self._places_for_applies if to_apply else self._places_for_reads
        place = await places.get()
        try:
            key = f"{config.digest} {place}"
            self._assign(("", place), key)
            async with self._lease_slot(key, config, self._settings.extra_idle_timeout) as process:
                yield process
        finally:
            places.put_nowait(place)

    async def rehearse(self) -> None:
        """Start a trial process if there is a memory limit, and raise if the plugin does not fit into the limit."""
        if self._allowance.memory:
            process = await PluginProcess.start(
                self.executable, self._allowance.variables(), self._settings.start_timeout
            )
            try:
                self._allowance.require_fit(process.pid)
            finally:
                await process.stop()

    async def close(self) -> None:
        for slot in list(self._slots):
            self._stop(slot)
        await asyncio.gather(*self._stopping)

    def _with_memory_limit(self, config: PluginConfig) -> PluginConfig:
        return replace(config, environment={**config.environment, **self._allowance.variables()})

    def _assign(self, user: tuple[Hashable, str], key: str) -> None:
        previous, self._keys[user] = self._keys.get(user, key), key
        self._drop_if_unused(previous)

    def _drop_if_unused(self, key: str) -> None:
        if key in self._current and key not in self._keys.values():
            self._retire(self._current[key])

    @asynccontextmanager
    async def _lease_slot(
        self, key: str, config: PluginConfig, idle_timeout: float
    ) -> AsyncIterator[PluginProcess]:
        slot = self._current.get(key)
        if slot and slot.process and not slot.process.alive:
            self._retire(slot)
        if key not in self._current:
            self._current[key] = _Slot(key, asyncio.create_task(self._start(config)), idle_timeout)
            self._slots.add(self._current[key])
        slot = self._current[key]
        slot.leases += 1
        if slot.expiry and slot.process:
            slot.expiry.cancel()
            slot.expiry = None
        try:
            yield await asyncio.shield(slot.starting)
        finally:
            slot.leases -= 1
            self._release(slot)

    async def _start(self, config: PluginConfig) -> PluginProcess:
        settings = self._settings
        process = await PluginProcess.start(
            self.executable, config.environment, settings.start_timeout, self.quarantine.blame
        )
        try:
            self._allowance.require_fit(process.pid)
            plugin = Plugin(process, self._schemas, settings.call_timeout)
            await plugin.initialize()
            await plugin.configure(config.values)
        except BaseException as error:
            await process.stop()
            if isinstance(error, SailplaneError):
                raise SailplaneError(f"cannot configure the provider: {error}") from None
            raise
        return process

    def _release(self, slot: _Slot) -> None:
        if self._current.get(slot.key) is not slot or slot.key not in self._keys.values():
            self._retire(slot)
            return
        failed = slot.starting.done() and slot.process is None
        if slot.expiry is None and (failed or not slot.leases):
            delay = self._settings.failure_pause if failed else slot.idle_timeout
            slot.expiry = asyncio.get_running_loop().call_later(delay, self._retire, slot)

    def _retire(self, slot: _Slot) -> None:
        """Give out no more leases, and stop the process once the last has ended."""
        if self._current.get(slot.key) is slot:
            del self._current[slot.key]
        if not slot.leases:
            self._stop(slot)

    def _stop(self, slot: _Slot) -> None:
        if slot not in self._slots:
            return
        self._slots.remove(slot)
        if slot.expiry:
            slot.expiry.cancel()
        task = asyncio.create_task(_end(slot))
        self._stopping.add(task)
        task.add_done_callback(self._stopping.discard)


@dataclass(slots=True)
class _Router:
    """Sends each call of one lease to the shared process, to a process for applies, or to an isolated one."""

    pool: PluginPool
    owner: Hashable
    config: PluginConfig
    apply_config: PluginConfig | None
    subject: str
    process: PluginProcess
    holds: AsyncExitStack
    answered_in_isolation: set[str] = field(default_factory=set)
    has_met_panic: bool = False

    async def send(self, request: Request) -> Any:
        request, quarantine = replace(request, subject=self.subject), self.pool.quarantine
        for _ in range(_MOST_TRIES):
            try:
                return await self._send_once(request)
            except PluginPanicked as error:
                if not self.subject:
                    raise
                if quarantine.is_culprit(self.subject) and quarantine.is_isolated(request):
                    self.has_met_panic = True
                    raise PluginPanicked(
                        f"{error}. That is a bug in the plugin, which this object brings out. It is now tried in a "
                        "process apart, and the controller's log has the plugin's stack"
                    ) from None
                if request.is_apply:
                    break
        # The panic's message stays out of this one, since it may be about an object in another namespace.
        whose = "this object or another" if quarantine.is_suspect(self.subject) else "another object"
        raise PluginGone(f"the plugin panicked while it worked on {whose}. The controller's log says more")

    def finish(self) -> None:
        if not self.has_met_panic:
            self.pool.quarantine.note_survival(self.subject, self.answered_in_isolation)

    async def _send_once(self, request: Request) -> Any:
        is_isolated = self.pool.quarantine.is_isolated(request)
        async with AsyncExitStack() as for_this_call:
            try:
                process = await self._process_for(request, is_isolated, for_this_call)
            except SailplaneError as error:
                if request.is_apply:
                    # `ErrorPatterns` knows this text, so the create counts as refused instead of as in doubt.
                    raise PluginError([Diagnostic("the request was not sent", str(error))]) from None
                raise PluginGone(str(error)) from None
            reply = await process.send(request)
        if is_isolated:
            self.answered_in_isolation.add(request.name)
        return reply

    async def _process_for(self, request: Request, is_isolated: bool, stack: AsyncExitStack) -> PluginProcess:
        config = (request.is_apply and self.apply_config) or self.config
        if is_isolated:
            return await stack.enter_async_context(self.pool.isolated(config, to_apply=request.is_apply))
        if config is not self.config:
            return await stack.enter_async_context(self.pool.for_applies(self.owner, config))
        if self.process.has_panicked:
            self.process = await self.holds.enter_async_context(self.pool.shared(config.digest, config))
        return self.process


def _places(prefix: str, count: int) -> asyncio.Queue[str]:
    """A queue of names for isolated processes. The last one freed is reused first, since its process still runs."""
    places = asyncio.LifoQueue[str]()
    for number in range(count):
        places.put_nowait(f"{prefix} {number}")
    return places


async def _end(slot: _Slot) -> None:
    slot.starting.cancel()
    await asyncio.wait([slot.starting])
    if slot.process:
        await slot.process.stop()


@asynccontextmanager
async def unconfigured(executable: Path, schemas: SchemaCache) -> AsyncIterator[Plugin]:
    """A plugin that can validate and upgrade states, and reaches no cloud."""
    settings = PoolSettings()
    process = await PluginProcess.start(executable, {}, settings.start_timeout)
    try:
        plugin = Plugin(process, schemas, settings.call_timeout)
        await plugin.initialize()
        yield plugin
    finally:
        await process.stop()
