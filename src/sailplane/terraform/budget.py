"""A limit on the operations that go to one account, which tightens while the cloud throttles them."""

import asyncio

_SLOWEST = 0.2
# The share of the full rate that each operation without throttling wins back.
_RECOVERY = 0.02


class Budget:
    def __init__(self, per_second: float) -> None:
        self._default = self.limit = self.rate = per_second
        self._wishes: dict[str, float] = {}
        self._free_at = float("-inf")
        self._slowed_at = float("-inf")
        self._turns = asyncio.Lock()

    def allow(self, source: str, per_second: float | None) -> None:
        """Of several configurations for one account, the strictest counts. None withdraws a wish."""
        self._wishes.pop(source, None)
        if per_second:
            self._wishes[source] = per_second
        self.limit = min(self._wishes.values(), default=self._default)

    async def spend(self) -> None:
        """Wait for the next slot. A second's worth may go at once."""
        loop = asyncio.get_running_loop()
        async with self._turns:
            self.rate = min(self.rate, self.limit)
            self._free_at = max(self._free_at, loop.time() - 1) + 1 / self.rate
            await asyncio.sleep(max(self._free_at - loop.time(), 0))

    def report(self, *, throttled: bool) -> None:
        now = asyncio.get_running_loop().time()
        if not throttled:
            self.rate = min(self.rate + self.limit * _RECOVERY, self.limit)
        elif now >= self._slowed_at + 1:  # Operations that were in flight together count once.
            self.rate, self._slowed_at = max(self.rate / 2, min(_SLOWEST, self.limit)), now
