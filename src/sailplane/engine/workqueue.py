"""The keys that one controller has to look at.

A key is in one turn at a time, and however often it is added meanwhile, it gets one more. Real changes go
before polls and retries.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager

from sailplane.api.objects import Key


class WorkQueue:
    def __init__(self, work: Callable[[Key], Coroutine[None, None, None]], concurrency: int) -> None:
        self._work = work
        self._concurrency = concurrency
        # Dicts, as sets that keep their order.
        self._high_priority: dict[Key, None] = {}
        self._low_priority: dict[Key, None] = {}
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._running: dict[Key, asyncio.Task[None]] = {}
        self._dirty: dict[Key, bool] = {}
        self._without_worker: set[Key] = set()
        self._closed = False

    def __len__(self) -> int:
        return len(self._high_priority) + len(self._low_priority)

    @property
    def in_flight(self) -> int:
        return len(self._running)

    def add(self, key: Key, *, urgent: bool = True) -> None:
        if self._closed:
            return
        if key in self._running:
            self._dirty[key] = urgent or self._dirty.get(key, False)
        elif urgent:
            self._low_priority.pop(key, None)
            self._high_priority[key] = None
        elif key not in self._high_priority:
            self._low_priority[key] = None
        self._dispatch()

    def add_later(self, key: Key, delay: float) -> None:
        """The key's next turn, whatever brings it, cancels this."""
        self._cancel_timer(key)
        if not self._closed:
            loop = asyncio.get_running_loop()
            self._timers[key] = loop.call_later(delay, lambda: self.add(key, urgent=False))

    @asynccontextmanager
    async def releasing_worker(self, key: Key, after: float) -> AsyncIterator[None]:
        """Give the key's slot to another if the block lasts. The rest of its turn runs without one."""

        def release_worker() -> None:
            self._without_worker.add(key)
            self._dispatch()

        timer = asyncio.get_running_loop().call_later(after, release_worker)
        try:
            yield
        finally:
            timer.cancel()

    def close(self) -> list[asyncio.Task[None]]:
        """Start no more turns. Returns those in flight."""
        self._closed = True
        for key in list(self._timers):
            self._cancel_timer(key)
        self._high_priority.clear()
        self._low_priority.clear()
        return list(self._running.values())

    def _dispatch(self) -> None:
        while len(self._running) - len(self._without_worker) < self._concurrency and (
            self._high_priority or self._low_priority
        ):
            waiting = self._high_priority or self._low_priority
            key = next(iter(waiting))
            del waiting[key]
            self._cancel_timer(key)
            self._running[key] = asyncio.create_task(self._run(key))

    async def _run(self, key: Key) -> None:
        # A change that arrived before the turn began is seen by it.
        self._dirty.pop(key, None)
        try:
            await self._work(key)
        finally:
            del self._running[key]
            self._without_worker.discard(key)
            if key in self._dirty:
                self.add(key, urgent=self._dirty.pop(key))
            self._dispatch()

    def _cancel_timer(self, key: Key) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
