"""Wraps a provider's `External`, to check the Lease before each call to the cloud and to count the calls."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from sailplane.engine.sharding.shard import require_lease
from sailplane.managed.contract import Account, Desired, External, ExternalState, Observation, Search
from sailplane.managed.metrics import KindMetrics

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class LeaseGuard(External):
    """Starts no call once this replica has lost its Lease, since another replica may be reconciling the object."""

    external: External
    meter: KindMetrics

    async def observe(self, desired: Desired) -> Observation | None:
        return await self._call("read", self.external.observe, desired)

    async def search(self, desired: Desired) -> Search:
        return await self._call("search", self.external.search, desired)

    async def account(self) -> Account:
        return await self.external.account()

    async def check(self, desired: Desired) -> None:
        require_lease()
        await self.external.check(desired)

    async def occupant(self, desired: Desired) -> ExternalState | None:
        require_lease()
        return await self.external.occupant(desired)

    async def create(self, desired: Desired) -> ExternalState:
        return await self._call("create", self.external.create, desired)

    async def update(self, desired: Desired) -> ExternalState:
        return await self._call("update", self.external.update, desired)

    async def delete(self, desired: Desired) -> None:
        await self._call("delete", self.external.delete, desired)

    async def _call(self, operation: str, call: Callable[[Desired], Awaitable[_T]], desired: Desired) -> _T:
        require_lease()
        with self.meter.cloud_call(operation):
            return await call(desired)
