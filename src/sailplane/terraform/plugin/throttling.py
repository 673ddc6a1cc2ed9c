"""A limit on the operations that go to one account or service, which tightens while the cloud throttles them."""

import asyncio
from dataclasses import dataclass
from typing import Protocol

_SLOWEST = 0.2
# The fraction of the full rate that each unthrottled operation wins back.
_RECOVERY = 0.02


class RateLimiter(Protocol):
    async def spend(self) -> None: ...

    def report(self, *, throttled: bool) -> None: ...


class Budget:
    def __init__(self, per_second: float) -> None:
        self.limit = self.rate = per_second
        self._free_at = float("-inf")
        self._slowed_at = float("-inf")
        self._lock = asyncio.Lock()

    def set_limit(self, per_second: float) -> None:
        """Change the limit. The rate follows at once, unless throttling has lowered it: then it is only capped."""
        self.rate = per_second if self.rate >= self.limit else min(self.rate, per_second)
        self.limit = per_second

    async def spend(self) -> None:
        """Wait until the rate allows another operation. The burst is a second's worth, and at least one."""
        loop = asyncio.get_running_loop()
        async with self._lock:
            self._free_at = max(self._free_at, loop.time() - max(1, 1 / self.rate)) + 1 / self.rate
            await asyncio.sleep(max(self._free_at - loop.time(), 0))

    def report(self, *, throttled: bool) -> None:
        now = asyncio.get_running_loop().time()
        if not throttled:
            self.rate = min(self.rate + self.limit * _RECOVERY, self.limit)
        elif now >= self._slowed_at + 1:  # Slow down at most once a second, however many calls failed.
            self.rate, self._slowed_at = max(self.rate / 2, min(_SLOWEST, self.limit)), now


@dataclass(frozen=True, slots=True)
class NestedBudget:
    """A service's budget within its account's. Throttling slows only the service that was throttled."""

    service: Budget
    account: Budget

    async def spend(self) -> None:
        # The service's limit comes first, so that a long queue for one service does not use up the account's.
        await self.service.spend()
        await self.account.spend()

    def report(self, *, throttled: bool) -> None:
        self.service.report(throttled=throttled)
