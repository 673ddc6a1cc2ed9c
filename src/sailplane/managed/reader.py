"""The interface through which this package's deciding code reads Kubernetes."""

from collections.abc import Callable
from typing import Protocol

from sailplane.api.objects import GVK, Obj, Ref
from sailplane.api.reads import Reader


class ReconcileReader(Reader, Protocol):
    """The read-only half of the engine's `ReconcileContext`."""

    def wake_on(self, ref: Ref, summary: Callable[[Obj], object]) -> None: ...

    async def get_live(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None: ...

    async def managed_fields(self, obj: Obj) -> list[Obj]: ...
