"""One plugin process per distinct configuration.

Configuring a plugin affects its whole process, so a process never changes its configuration. It starts on
first use, is replaced if it dies, and stops once it is idle or its configuration has been superseded; a
call in flight is always left to finish.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from sailplane.errors import SailplaneError
from sailplane.programs.memory import Allowance
from sailplane.terraform.plugin import Plugin
from sailplane.terraform.process import PluginProcess
from sailplane.terraform.schema_cache import SchemaCache
from sailplane.terraform.values import Values


@dataclass(frozen=True, slots=True)
class PluginConfig:
    values: Values = field(repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    """All that the process sees of an environment."""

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
    """For every call but an apply."""
    failure_pause: float = 5.0
    """How long a failed start answers for all who ask, so that a thousand objects do not each try."""


@dataclass(eq=False, slots=True)
class _Slot:
    digest: str
    starting: asyncio.Task[tuple[PluginProcess, Plugin]]
    leases: int = 0
    expiry: asyncio.TimerHandle | None = None

    @property
    def process(self) -> PluginProcess | None:
        started = self.starting.done() and not self.starting.cancelled() and not self.starting.exception()
        return self.starting.result()[0] if started else None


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
        self._schemas = schemas
        self._settings = settings or PoolSettings()
        self._current: dict[str, _Slot] = {}
        self._slots: set[_Slot] = set()
        self._digests: dict[str, str] = {}
        self._stopping: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def lease(self, owner: str, config: PluginConfig) -> AsyncIterator[Plugin]:
        """A configured plugin. `owner` names the source of `config`, whose previous one is then dropped."""
        slot = self._slot_for(
            owner, replace(config, environment={**config.environment, **self._allowance.variables()})
        )
        slot.leases += 1
        if slot.expiry and slot.process:
            slot.expiry.cancel()
            slot.expiry = None
        try:
            yield (await asyncio.shield(slot.starting))[1]
        finally:
            slot.leases -= 1
            self._release(slot)

    async def rehearse(self) -> None:
        """Raises if a plugin would not start within its limit of memory."""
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

    def _slot_for(self, owner: str, config: PluginConfig) -> _Slot:
        digest = config.digest
        previous, self._digests[owner] = self._digests.get(owner), digest
        if previous in self._current and previous not in self._digests.values():
            self._retire(self._current[previous])
        slot = self._current.get(digest)
        if slot and slot.process and not slot.process.alive:
            self._retire(slot)
        if digest not in self._current:
            self._current[digest] = _Slot(digest, asyncio.create_task(self._start(config)))
            self._slots.add(self._current[digest])
        return self._current[digest]

    async def _start(self, config: PluginConfig) -> tuple[PluginProcess, Plugin]:
        process = await PluginProcess.start(self.executable, config.environment, self._settings.start_timeout)
        plugin = Plugin(process, self._schemas, self._settings.call_timeout)
        try:
            self._allowance.require_fit(process.pid)
            await plugin.configure(config.values)
        except BaseException as error:
            await process.stop()
            if isinstance(error, SailplaneError):
                raise SailplaneError(f"cannot configure the provider: {error}") from None
            raise
        return process, plugin

    def _release(self, slot: _Slot) -> None:
        if self._current.get(slot.digest) is not slot:
            self._retire(slot)
            return
        failed = slot.starting.done() and slot.process is None
        if slot.expiry is None and (failed or not slot.leases):
            delay = self._settings.failure_pause if failed else self._settings.idle_timeout
            slot.expiry = asyncio.get_running_loop().call_later(delay, self._retire, slot)

    def _retire(self, slot: _Slot) -> None:
        """Give out no more leases, and stop the process once the last has ended."""
        if self._current.get(slot.digest) is slot:
            del self._current[slot.digest]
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
        yield Plugin(process, schemas, settings.call_timeout)
    finally:
        await process.stop()
