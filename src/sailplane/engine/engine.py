"""The engine: a set of controllers that share one Kubernetes client and its caches.

Guarantees: an object is never in two reconciles at once; a change to anything that a reconcile has read queues the
object again; a read always reflects this engine's own writes. Another process's writes show only when the watch
delivers them, so whatever must not be repeated is guarded by a conditional write.
"""

import asyncio
from collections.abc import Callable, Mapping
from typing import Self

from sailplane.api.objects import GVK, Ref
from sailplane.api.reads import Reader
from sailplane.engine.cache.informer import Trim
from sailplane.engine.cache.informers import Caches
from sailplane.engine.cache.reader import CacheReader
from sailplane.engine.contract import Controller
from sailplane.engine.events import Recorder
from sailplane.engine.followers import Record
from sailplane.engine.polls import PollGate
from sailplane.engine.runner import Runner, SharedServices
from sailplane.engine.schemas import Schemas
from sailplane.engine.settings import EngineSettings
from sailplane.engine.sharding.assignment import SLOTS
from sailplane.engine.sharding.leases import LeaseKeeper, LeaseSettings
from sailplane.engine.sharding.shard import Shard
from sailplane.engine.writer import Writer
from sailplane.kube.client import Client
from sailplane.programs.memory import release_unused


class Engine:
    """The equivalent of controller-runtime's manager. Use it with `async with`."""

    def __init__(
        self,
        client: Client,
        settings: EngineSettings,
        trims: Mapping[GVK, Trim] | None = None,
        leases: LeaseSettings | None = None,
    ) -> None:
        """With `leases`, the objects are sharded across all replicas in the same pool."""
        caches = Caches(client, trims or {})
        recorder, shard = Recorder(client, settings.event_memory), Shard(is_alone=not leases)
        writer, gate = Writer(client, caches), PollGate(settings)
        home = settings.followers_namespace
        followers = Record(client, home, lambda: len(shard.held) <= SLOTS) if home else None
        self._shared = SharedServices(client, caches, writer, recorder, settings, shard, gate, followers)
        loop = asyncio.get_running_loop()

        def changed() -> None:
            loop.call_soon_threadsafe(self._follow_shard)

        self._keeper = LeaseKeeper(client.config, leases, shard, changed) if leases else None
        self._held, self._term = shard.held, shard.term
        self._runners: dict[str, Runner] = {}
        self._stopping: set[Runner] = set()
        self._background: list[asyncio.Task[None]] = []
        self._closed = False

    @property
    def schemas(self) -> Schemas:
        return self._shared.caches.schemas

    async def __aenter__(self) -> Self:
        shared = self._shared
        self._background = [
            asyncio.create_task(shared.recorder.run()),
            asyncio.create_task(_every(shared.settings.idle_cache, shared.caches.stop_idle)),
            asyncio.create_task(_every(shared.settings.sync_interval, self.sync)),
            asyncio.create_task(_every(shared.settings.release_interval, release_unused)),
        ]
        if shared.followers:
            self._background.append(asyncio.create_task(shared.followers.run()))
        if self._keeper:
            self._keeper.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closed = True
        if self._keeper:
            self._keeper.is_leaving = True
        runners = (*self._runners.values(), *self._stopping)
        reconciles = {reconcile for runner in runners for reconcile in runner.close()}
        # A reconcile that is creating a cloud resource ignores the first cancellation, so that it can store the new ID.
        # It is cancelled again once the grace period is over.
        for timeout in (self._shared.settings.shutdown_grace, None):
            for reconcile in reconciles:
                reconcile.cancel()
            if reconciles:
                reconciles = (await asyncio.wait(reconciles, timeout=timeout))[1]
        if self._keeper:
            await self._keeper.stop()
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        await self._shared.caches.close()

    @property
    def reader(self) -> Reader:
        """A reader of the caches that subscribes to nothing, for code outside a reconciler."""
        return CacheReader(self._shared.caches, None)

    def start(self, controller: Controller) -> None:
        if runner := self._runners.get(controller.name):
            runner.replace(controller)
        elif not self._closed:
            self._runners[controller.name] = Runner(controller, self._shared)

    async def stop(self, name: str) -> None:
        if (runner := self._runners.pop(name, None)) is None:
            return
        self._stopping.add(runner)
        if reconciles := runner.close():
            await asyncio.wait(reconciles)
        runner.forget_all()
        if not self.is_running(name):
            runner.meter.remove()
        self._stopping.remove(runner)

    def is_running(self, name: str) -> bool:
        return name in self._runners

    def wake(self, ref: Ref, cause: str) -> None:
        for runner in self._runners.values():
            gvk = runner.controller.gvk
            if runner.controller.is_external and (gvk.kind, gvk.group) == (ref.gvk.kind, ref.gvk.group):
                runner.wake(ref.key, cause)

    @property
    def is_healthy(self) -> bool:
        return self._keeper is None or self._closed or self._keeper.is_alive

    def _follow_shard(self) -> None:
        # If the Lease expired meanwhile, another replica may have held our slots, so all of them count as changed.
        shard = self._shared.shard
        changed = self._held ^ shard.held | (shard.held if self._term != shard.term else set())
        self._held, self._term = shard.held, shard.term
        for runner in self._runners.values():
            runner.resume(changed)

    def sync(self) -> None:
        for runner in self._runners.values():
            runner.sync()


async def _every(interval: float, task: Callable[[], None]) -> None:
    while True:
        await asyncio.sleep(interval)
        task()
