"""The one place where the managed reconciler checks its Lease before a call to the cloud."""

from dataclasses import dataclass

from sailplane.engine.sharding.shard import require_lease
from sailplane.managed.contract import Account, Desired, External, ExternalState, Observation, Search


@dataclass(frozen=True, slots=True)
class LeaseGuard(External):
    """Starts no call once this replica has lost its Lease, since another replica may be reconciling the object."""

    external: External

    async def observe(self, desired: Desired) -> Observation | None:
        return await self._while_held.observe(desired)

    async def search(self, desired: Desired) -> Search:
        return await self._while_held.search(desired)

    async def account(self) -> Account:
        return await self.external.account()

    async def check(self, desired: Desired) -> None:
        await self._while_held.check(desired)

    async def occupant(self, desired: Desired) -> ExternalState | None:
        return await self._while_held.occupant(desired)

    async def create(self, desired: Desired) -> ExternalState:
        return await self._while_held.create(desired)

    async def update(self, desired: Desired) -> ExternalState:
        return await self._while_held.update(desired)

    async def delete(self, desired: Desired) -> None:
        await self._while_held.delete(desired)

    @property
    def _while_held(self) -> External:
        require_lease()
        return self.external
