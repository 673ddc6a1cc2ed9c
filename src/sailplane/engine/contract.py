"""What a reconciler is, and what the engine gives it.

A reconciler gets a key, never an event. It runs again when its object changes, when anything that it read
in its last turn changes, or when the time that it asked for has passed. Its own writes do not wake it, and
its later reads reflect them.
"""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol, TypeAlias

from sailplane.api.objects import GVK, Key, Obj, Ref
from sailplane.api.reads import Reader
from sailplane.api.writes import Event, Write


@dataclass(frozen=True, slots=True)
class Result:
    """How a turn ended. An exception counts as `failed`; a `Conflict` is retried without being logged."""

    requeue_after: float | None = None
    """Seconds until another turn, which gets jitter and queues behind real changes."""

    no_jitter: bool = False
    """Leave out the jitter."""
    failed: bool = False
    """Try again with backoff. This is for failures that no change in Kubernetes would announce."""


DONE = Result()
FAILED = Result(failed=True)


class ReconcileContext(Reader, Protocol):
    """One run of a reconciler for one key. Reads come from the shared caches, and subscribe."""

    @property
    def leads(self) -> bool:
        """For a controller that runs in every replica: whether this is the one that may write."""

    def wake_on(self, ref: Ref, summary: Callable[[Obj], object]) -> None:
        """Subscribe to an object's coming and going, and to changes of `summary(object)` alone."""

    async def get_live(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        """Ask the API server instead of the cache, before acting on an absence that cannot be undone."""

    async def managed_fields(self, obj: Obj) -> list[Obj]:
        """The object's managedFields. The caches lack them, so this asks the API server."""

    async def perform(self, write: Write) -> Obj:
        """Send a write, unless it would change nothing, and return the object as it now stands."""

    def record(self, event: Event) -> None:
        """Publish an event in the background. Repeats of an object's recent events are dropped."""

    def long_call(self) -> AbstractAsyncContextManager[None]:
        """Wrap a wait that may last minutes. If it does last, another object gets this turn's slot."""


Reconciler: TypeAlias = Callable[[Key, ReconcileContext], Awaitable[Result]]


class Placement(Enum):
    """Which replica takes an object's turns."""

    LEADER = auto()
    SHARDED = auto()
    EVERY_REPLICA = auto()


@dataclass(frozen=True, slots=True)
class Controller:
    name: str
    gvk: GVK
    reconcile: Reconciler
    """Also called once after the object has gone, when `ctx.get` gives None."""
    placement: Placement = Placement.LEADER
    forget: Callable[[Key], object] = lambda key: None
    """Called in place of a turn for an object that is another replica's."""


class Controllers(Protocol):
    """The running controllers. Those of XRDs and providers come and go with their CRDs."""

    def start(self, controller: Controller) -> None:
        """Start a controller. If one of that name runs, it is replaced and all objects are reconciled."""

    async def stop(self, name: str) -> None:
        """Stop a controller if it runs, once its turns in flight have ended."""

    def is_running(self, name: str) -> bool: ...
