"""What deciding code may read.

In a controller, every read also subscribes: when its answer would change, the object that asked is
reconciled again. So nothing declares watches, and nothing retries in order to wait.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from sailplane.api.objects import GVK, Obj, Resource


@dataclass(frozen=True, eq=False)
class Index:
    """A way to find objects by the values that they hold. Define each once, at module level."""

    name: str
    values: Callable[[Obj], Iterable[str]]


class Reader(Protocol):
    """Objects come back shared and must not be changed. Lists are sorted by namespace and name.

    Each method raises `KindNotServed` or `Forbidden` where the kind cannot be read, and subscribes to the
    moment when it can.
    """

    @property
    def untracked(self) -> "Reader":
        """Reads that do not subscribe."""

    async def resource(self, gvk: GVK) -> Resource: ...

    async def schema(self, gvk: GVK) -> Obj | None:
        """The kind's OpenAPI schema, with no reference left in it. None if the cluster has no such kind."""

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None: ...

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        """The objects that carry all of `labels`, in one namespace or, with None, in all."""

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]: ...


Readers = Callable[[], Reader]
"""Gives a reader for one decision, whose lists come from the API server and not from a cache."""
