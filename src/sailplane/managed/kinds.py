"""The managed kinds that are being served, across all providers."""

import asyncio
from collections.abc import Iterator

from sailplane.api.objects import GVK
from sailplane.managed.contract import ManagedKind


class ManagedKinds:
    """The registry of kinds. Before a resource is deleted, every kind is searched for objects that still use it."""

    def __init__(self) -> None:
        self._kinds: dict[GVK, ManagedKind] = {}
        self.searching = asyncio.Lock()

    def add(self, kind: ManagedKind) -> None:
        self._kinds[kind.gvk] = kind

    def remove(self, gvk: GVK) -> None:
        self._kinds.pop(gvk, None)

    def __iter__(self) -> Iterator[ManagedKind]:
        # Iterate over a copy, because kinds can be added and removed while a reconcile awaits a read.
        return iter(list(self._kinds.values()))
