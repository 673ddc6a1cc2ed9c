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
        self._urgent: dict[Key, None] = {}
        self._routine: dict[Key, None] = {}
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._running: dict[Key, asyncio.Task[None]] = {}
        self._again: dict[Key, bool] = {}
        self._aside: set[Key] = set()
        self._closed = False

    def __len__(self) -> int:
        return len(self._urgent) + len(self._routine)

    @property
    def in_flight(self) -> int:
        return len(self._running)

    def add(self, key: Key, *, urgent: bool = True) -> None:
        if self._closed:
            return
        if key in self._running:
            self._again[key] = urgent or self._again.get(key, False)
        elif urgent:
            self._routine.pop(key, None)
            self._urgent[key] = None
        elif key not in self._urgent:
            self._routine[key] = None
        self._dispatch()

    def add_later(self, key: Key, delay: float) -> None:
        """The key's next turn, whatever brings it, cancels this."""
        self._cancel_timer(key)
        if not self._closed:
            loop = asyncio.get_running_loop()
            self._timers[key] = loop.call_later(delay, lambda: self.add(key, urgent=False))

    @asynccontextmanager
    async def stepping_aside(self, key: Key, after: float) -> AsyncIterator[None]:
        """Give the key's slot to another if the block lasts. The rest of its turn runs without one."""

        def step_aside() -> None:
            self._aside.add(key)
            self._dispatch()

        timer = asyncio.get_running_loop().call_later(after, step_aside)
        try:
            yield
        finally:
            timer.cancel()

    def close(self) -> list[asyncio.Task[None]]:
        """Start no more turns. Returns those in flight."""
        self._closed = True
        for key in list(self._timers):
            self._cancel_timer(key)
        self._urgent.clear()
        self._routine.clear()
        return list(self._running.values())

    def _dispatch(self) -> None:
        while len(self._running) - len(self._aside) < self._concurrency and (self._urgent or self._routine):
            waiting = self._urgent or self._routine
            key = next(iter(waiting))
            del waiting[key]
            self._cancel_timer(key)
            self._running[key] = asyncio.create_task(self._run(key))

    async def _run(self, key: Key) -> None:
        # A change that arrived before the turn began is seen by it.
        self._again.pop(key, None)
        try:
            await self._work(key)
        finally:
            del self._running[key]
            self._aside.discard(key)
            if key in self._again:
                self.add(key, urgent=self._again.pop(key))
            self._dispatch()

    def _cancel_timer(self, key: Key) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
