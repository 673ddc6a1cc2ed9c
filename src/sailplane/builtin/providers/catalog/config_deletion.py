"""Tells a provider that a ProviderConfig has been deleted, so that it can drop its plugins and sessions.

No managed resource's reconcile could notice that, because a ProviderConfig outlives its last user. Polling costs no
request, since it reads the controller's cache.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from sailplane.api.errors import KindNotServed
from sailplane.api.objects import Ref, uid_of
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError

_INTERVAL = 5.0


class ConfigDeletionWatcher:
    def __init__(self, forget: Callable[[Ref], None]) -> None:
        self._forget = forget
        self._watched: dict[Ref, tuple[str | None, Reader]] = {}
        self._task: asyncio.Task[None] | None = None

    async def watch(self, config: Ref, reader: Reader) -> None:
        """Call this before each use of a ProviderConfig. If it was recreated, its predecessor is forgotten at once."""
        uid = await _uid(config, reader)
        if config in self._watched and self._watched[config][0] != uid:
            self._forget(config)
        self._watched[config] = uid, reader.untracked
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._poll())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _poll(self) -> None:
        while self._watched:
            await asyncio.sleep(_INTERVAL)
            for config, (uid, reader) in list(self._watched.items()):
                # A failed read does not mean that the ProviderConfig was deleted.
                with suppress(SailplaneError):
                    if await _uid(config, reader) != uid and self._watched[config][0] == uid:
                        del self._watched[config]
                        self._forget(config)


async def _uid(config: Ref, reader: Reader) -> str | None:
    with suppress(KindNotServed):
        if found := await reader.get(config.gvk, config.name, config.namespace):
            return uid_of(found)
    return None
