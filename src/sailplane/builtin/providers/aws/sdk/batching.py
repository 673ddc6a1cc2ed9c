"""Batches lookups: the keys that are asked for while a call is under way all go into the next call.

No caller gets a stale answer from a call that began before it asked.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Mapping
from typing import Generic, TypeVar

_Answer = TypeVar("_Answer")
_Call = Callable[[list[str]], Awaitable[Mapping[str, _Answer]]]


class Batcher(Generic[_Answer]):
    def __init__(self) -> None:
        self._waiting: dict[Hashable, list[str]] = {}
        self._latest: dict[Hashable, asyncio.Task[Mapping[str, _Answer]]] = {}

    async def ask(self, batch: Hashable, key: str, call: _Call[_Answer]) -> _Answer:
        """The answer for `key`. The waiting keys of one `batch` share one `call`, which is the first caller's."""
        if batch not in self._waiting:
            self._waiting[batch] = []
            self._latest[batch] = asyncio.create_task(self._call_after(self._latest.get(batch), batch, call))
        self._waiting[batch].append(key)
        return (await asyncio.shield(self._latest[batch]))[key]

    async def close(self) -> None:
        for task in (tasks := list(self._latest.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _call_after(
        self, previous: Awaitable[object] | None, batch: Hashable, call: _Call[_Answer]
    ) -> Mapping[str, _Answer]:
        try:
            if previous:
                await asyncio.gather(previous, return_exceptions=True)
            return await call(sorted(set(self._waiting.pop(batch))))
        finally:
            if self._latest[batch] is asyncio.current_task():
                del self._latest[batch]
