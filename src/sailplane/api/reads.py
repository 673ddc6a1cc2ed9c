"""The read-only interface through which reconcile logic sees the cluster.

In a controller, every read also subscribes: when its result would change, the object that made the read is requeued.
So controllers declare no watches, and never poll for a dependency.
"""

from base64 import b64decode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from sailplane.api.objects import GVK, Obj, Resource, dig


@dataclass(frozen=True, eq=False)
class Index:
    """A field index, as in controller-runtime. Indexes are compared by identity: define each at module level."""

    name: str
    values: Callable[[Obj], Iterable[str]]
    summary: Callable[[Obj], object] | None = None
    """If set, a change to an object that a lookup has found requeues the caller only if this differs too."""


class Reader(Protocol):
    """Returned objects are shared with the cache and must not be changed. Lists are sorted by namespace and name.

    Each method raises `KindNotServed` or `Forbidden` if the kind cannot be read, and requeues the caller once it can.
    """

    @property
    def untracked(self) -> "Reader":
        """A reader whose reads do not requeue the caller when their results change."""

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
"""A factory of short-lived readers, such as one per admission request. They list from the API server, not a cache."""


def secret_data(secret: Obj | None) -> dict[str, bytes]:
    return {key: b64decode(value or "") for key, value in (dig(secret, "data") or {}).items()}
