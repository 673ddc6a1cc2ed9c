"""The managed kinds that are being served, across all providers."""

import asyncio
from collections.abc import Iterator

from sailplane.api.objects import GVK
from sailplane.managed.contract import ManagedKind


class ManagedKinds:
    """A deletion looks through all of these for objects that still use the resource."""

    def __init__(self) -> None:
        self._kinds: dict[GVK, ManagedKind] = {}
        self.searching = asyncio.Lock()

    def add(self, kind: ManagedKind) -> None:
        self._kinds[kind.gvk] = kind

    def remove(self, gvk: GVK) -> None:
        self._kinds.pop(gvk, None)

    def __iter__(self) -> Iterator[ManagedKind]:
        # A copy, because kinds come and go while a turn awaits its reads.
        return iter(list(self._kinds.values()))
