"""The slots that this replica holds. The controllers' thread and the Lease's thread share this state."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf

from sailplane.api.errors import Conflict
from sailplane.engine.sharding.assignment import SLOTS

_LEASE_CHECK: ContextVar[Callable[[], bool] | None] = ContextVar("lease_check", default=None)


class LeaseLost(Conflict):
    """This replica has lost its Lease since the reconcile began, so another may be working on the object."""


def uptime() -> float:
    """A monotonic clock that keeps running while the machine is suspended, as the other replicas' clocks do."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def holds_lease() -> bool:
    return (holds := _LEASE_CHECK.get()) is None or holds()


def require_lease() -> None:
    """Raise `LeaseLost` unless the Lease is held. Call this just before anything that must not happen twice."""
    if not holds_lease():
        raise LeaseLost("this replica has lost its Lease, and leaves the object to another")


@contextmanager
def checking_lease(is_held: Callable[[], bool] | None) -> Iterator[None]:
    token = _LEASE_CHECK.set(is_held)
    try:
        yield
    finally:
        _LEASE_CHECK.reset(token)


class Shard:
    def __init__(self, *, is_alone: bool) -> None:
        self.is_alone = is_alone
        self.held = frozenset(range(SLOTS + 1) if is_alone else ())
        self._valid_until = inf if is_alone else -inf
        self.term = 0
        self._busy: Counter[int] = Counter()
        self._lock = threading.Lock()

    def holds(self, slot: int) -> bool:
        return slot in self.held and uptime() < self._valid_until

    @contextmanager
    def working_on(self, slot: int) -> Iterator[bool]:
        """Yield whether the slot is ours. If so, it stays ours until the block ends, unless the Lease expires."""
        with self._lock:
            is_ours, term = self.holds(slot), self.term
            self._busy[slot] += is_ours
        try:
            with checking_lease(lambda: is_ours and term == self.term and uptime() < self._valid_until):
                yield is_ours
        finally:
            with self._lock:
                if term == self.term:
                    self._busy[slot] -= is_ours

    def narrow(self, wants: Set[int]) -> frozenset[int]:
        """Stop starting reconciles in slots outside `wants`. Return the slots that have reconciles in flight."""
        with self._lock:
            self.held = frozenset(self.held & wants)
            return frozenset(+self._busy)

    def extend(self, held: frozenset[int], valid_until: float) -> bool:
        """Record a renewal. Return False, and record nothing, if the Lease has expired meanwhile."""
        with self._lock:
            if self.has_lapsed:
                return False
            self.held, self._valid_until = held, valid_until
            return True

    @property
    def has_lapsed(self) -> bool:
        return -inf < self._valid_until <= uptime()

    def release_all(self) -> None:
        with self._lock:
            self.held, self._valid_until, self._busy = frozenset(), -inf, Counter()
            self.term += 1
