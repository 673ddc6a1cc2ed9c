"""One running controller: it calls the reconciler, and requeues each object as the result asks."""

import asyncio
import random
import time
from collections.abc import Set
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass

import structlog

from sailplane.api.errors import Conflict, NotFound
from sailplane.api.objects import GVK, Key, Obj, Ref
from sailplane.api.writes import Delete, Event, Write
from sailplane.engine.cache.informers import Caches
from sailplane.engine.cache.reader import CacheReader
from sailplane.engine.cache.subscriptions import Subscriber
from sailplane.engine.contract import FAILED, MOST_CAUSES, Backoff, Controller, Placement, Result
from sailplane.engine.events import Recorder
from sailplane.engine.followers import KindRecord, Record
from sailplane.engine.metrics import ControllerMetrics
from sailplane.engine.polls import Poller, PollGate
from sailplane.engine.settings import EngineSettings
from sailplane.engine.sharding.assignment import LEADER_SLOT, slot_of
from sailplane.engine.sharding.shard import Shard, require_lease
from sailplane.engine.workqueue import WorkQueue
from sailplane.engine.writer import Writer
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.telemetry import log_crash

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class SharedServices:
    client: Client
    caches: Caches
    writer: Writer
    recorder: Recorder
    settings: EngineSettings
    shard: Shard
    poll_gate: PollGate
    followers: Record | None


def backoff(failures: int, first: float, longest: float) -> float:
    return min(first * 2.0 ** min(failures - 1, 32), longest)


class Runner:
    def __init__(self, controller: Controller, shared: SharedServices) -> None:
        self.controller = controller
        self.queue = WorkQueue(self._process, shared.settings.concurrency, shared.poll_gate.changes)
        self.meter = ControllerMetrics(controller.name, self.queue, shared.settings.concurrency)
        self.shared = shared
        self._subscribers: dict[Key, Subscriber] = {}
        self._failures: dict[Key, int] = {}
        self._poller = Poller(controller.name, self.queue, shared.poll_gate)
        self._reconciled: set[Key] = set()
        self.causes: dict[Key, tuple[str, ...]] = {}
        self._attach()

    def replace(self, controller: Controller) -> None:
        """Swap the reconciler. The queue stays, so that the old and the new never work on one object at once."""
        self._detach()
        self.controller = controller
        self._attach()

    def sync(self) -> None:
        """Queue all objects but those that are polled. Their polls come as often, and stay spread out."""
        for key in self.shared.caches.of(self.controller.gvk).store:
            if key not in self._poller:
                self.queue.add(key, urgent=False)

    def resume(self, slots: Set[int]) -> None:
        """Queue the objects of slots that this replica has gained or lost."""
        store = self.shared.caches.of(self.controller.gvk).store
        for key in {*store, *self._subscribers}:
            if self._slot(key) in slots:
                store.repack(key)
                if self._followers:
                    self._followers.took_over(key)
                self.queue.add(key, urgent=self.controller.is_external and not self._is_at_rest(key))

    def wake(self, key: Key, cause: str) -> None:
        exists = self.shared.caches.of(self.controller.gvk).store.get(key) is not None
        if exists and self.shared.shard.holds(self._slot(key)):
            self.causes[key] = (*self.causes.get(key, ()), cause)[-MOST_CAUSES:]
            self.queue.add(key)

    def close(self) -> list[asyncio.Task[None]]:
        self._detach()
        self._poller.close()
        return self.queue.close()

    def forget_all(self) -> None:
        for subscriber in self._subscribers.values():
            subscriber.unsubscribe()

    def _attach(self) -> None:
        informer, shard = self.shared.caches.of(self.controller.gvk), self.shared.shard
        informer.controllers[self.controller.name] = self._subscriber
        self._followers = self.shared.followers and KindRecord(self.shared.followers, informer.gvk)
        if self.controller.placement is Placement.SHARDED and not shard.is_alone:
            informer.store.pack(lambda key: slot_of(informer.gvk, key) not in shard.held)
        for key in informer.store:
            self.queue.add(key, urgent=False)

    def _detach(self) -> None:
        self.shared.caches.of(self.controller.gvk).controllers.pop(self.controller.name, None)

    def _subscriber(self, key: Key) -> Subscriber:
        if key not in self._subscribers:
            self._subscribers[key] = Subscriber(lambda: self._changed(key))
        return self._subscribers[key]

    def _changed(self, key: Key) -> None:
        # The first list of a kind reports each of its objects as a change.
        self.queue.add(key, urgent=key in self._reconciled or not self._is_at_rest(key))

    def _is_at_rest(self, key: Key) -> bool:
        if not (self.controller.is_external and self.shared.shard.holds(self._slot(key))):
            return False  # This spares unpacking the objects of other shards.
        obj = self.shared.caches.of(self.controller.gvk).store.get(key)
        try:
            return obj is not None and self.controller.is_at_rest(obj)
        except Exception:
            # This runs in the kind's watch, which one odd object must not stop. Its reconcile reports the error.
            return False

    def _slot(self, key: Key) -> int:
        is_sharded = self.controller.placement is Placement.SHARDED
        return slot_of(self.controller.gvk, key) if is_sharded else LEADER_SLOT

    async def _process(self, key: Key) -> None:
        followers = self._followers
        await self._take_turn(key)
        if followers:
            await followers.passed(key, self.shared.caches.of(self.controller.gvk).store)

    async def _take_turn(self, key: Key) -> None:
        self._poller.cancel(key)
        with self.shared.shard.working_on(self._slot(key)) as is_ours:
            if is_ours or self.controller.placement is Placement.EVERY_REPLICA:
                self._reconciled.add(key)
                await self._reconcile(key, is_ours)
                self._poller.ended(key)
                return
        self._reconciled.discard(key)
        self._failures.pop(key, None)
        self.causes.pop(key, None)
        self.controller.forget(key)
        if subscriber := self._subscribers.pop(key, None):
            subscriber.unsubscribe()

    async def _reconcile(self, key: Key, leads: bool) -> None:
        settings, subscriber = self.shared.settings, self._subscriber(key)
        store = self.shared.caches.of(self.controller.gvk).store
        obj, first_backoff = store.get(key), settings.first_backoff
        subscriber.unsubscribe()
        began = time.perf_counter()
        try:
            with self._followers.reconciling(obj) if self._followers else nullcontext():
                result = await self.controller.reconcile(key, _Context(self, key, subscriber, leads))
        except (Conflict, NotFound):
            # The cache was stale. The watch event that updates it will most likely queue the object before the retry.
            result, first_backoff = FAILED, settings.conflict_backoff
        except Exception as error:
            result = FAILED
            self._log(key, error)
        self.meter.count(result, time.perf_counter() - began)
        if not result.failed:
            self._failures.pop(key, None)
        if obj is None and store.get(key) is None and not result.failed:
            self._subscribers.pop(key).unsubscribe()
            self._reconciled.discard(key)
        elif result.poll and result.requeue_after and not result.failed:
            self._poller.schedule(key, min(result.requeue_after, settings.sync_interval), result.poll)
        elif (delay := self._delay(key, result, first_backoff)) is not None:
            jitter = 0 if result.no_jitter else settings.jitter
            self.queue.add_later(key, delay * random.uniform(1 - jitter, 1 + jitter))

    def _delay(self, key: Key, result: Result, first_backoff: float) -> float | None:
        if not result.failed:
            return result.requeue_after
        self._failures[key] = self._failures.get(key, 0) + 1
        delays = result.backoff or Backoff(first_backoff, self.shared.settings.longest_backoff)
        return backoff(self._failures[key], delays.first, delays.longest)

    def _log(self, key: Key, error: Exception) -> None:
        where = {"controller": self.controller.name, "object": str(key)}
        if isinstance(error, SailplaneError):
            log.warning("Cannot reconcile", **where, error=str(error))
        else:
            log_crash("Unexpected error", error, **where)


class _Context(CacheReader):
    def __init__(self, runner: Runner, key: Key, subscriber: Subscriber, leads: bool) -> None:
        super().__init__(runner.shared.caches, subscriber)
        self.leads = leads
        self.causes = runner.causes.pop(key, ())
        self._runner = runner
        self._shared = runner.shared
        self._key = key
        self._author = subscriber

    async def get_live(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        try:
            live = await self._shared.client.get(gvk, name, namespace)
        except NotFound:
            return None
        live["metadata"].pop("managedFields", None)
        return live

    async def managed_fields(self, obj: Obj) -> list[Obj]:
        ref = Ref.of(obj)
        try:
            live = await self._shared.client.get(ref.gvk, ref.name, ref.namespace)
        except NotFound:
            return []
        return list(live["metadata"].get("managedFields") or ())

    def would_send(self, write: Write) -> bool:
        return self._shared.writer.unchanged_by(write) is None

    async def perform(self, write: Write) -> Obj:
        # Only a delete needs the Lease check. Other writes are conditional, or the next holder can correct them.
        if isinstance(write, Delete):
            require_lease()
        return await self._shared.writer.perform(write, self._author)

    def record(self, event: Event) -> None:
        self._shared.recorder.record(event, self._runner.controller.name)

    def long_call(self) -> AbstractAsyncContextManager[None]:
        return self._runner.queue.releasing_worker(self._key, self._shared.settings.long_call_after)
