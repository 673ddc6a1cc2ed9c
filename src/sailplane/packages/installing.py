"""Installs the CRDs of a Provider's revision, built in or pulled."""

import asyncio
from dataclasses import dataclass

from sailplane.api.conditions import find_condition
from sailplane.api.kinds import PROVIDER
from sailplane.api.objects import Obj, is_deleting, name_of
from sailplane.engine.contract import Turn
from sailplane.packages import crds, objects, status
from sailplane.packages.crds import Installation
from sailplane.packages.supplies import Supply


@dataclass(frozen=True, slots=True)
class Installer:
    lock: asyncio.Lock
    """Held from planning to writing, so that two Providers cannot each win half of a package."""
    at_once: int

    async def install(
        self, provider: Obj, revision: Obj, supply: Supply, turn: Turn
    ) -> tuple[Obj, Installation]:
        """Returns the revision as it now stands. A Provider that is being deleted gets nothing new."""
        await supply.offers()
        async with turn.long_call(), self.lock:
            latest = await turn.get(PROVIDER, name_of(provider))
            if latest is None or is_deleting(latest):
                return revision, Installation()
            installation = await crds.plan_installation(latest, revision, supply, turn)
            if installation.plans:
                # The roles follow from the inventory, so this gets them ready before the kinds are.
                is_new = not find_condition(revision, status.REVISION_HEALTHY)
                refs = {"objectRefs": await crds.inventory(provider, installation.served, turn)}
                conditions = status.unhealthy_revision(crds.INSTALLING) if is_new else []
                revision = await status.report(turn, revision, conditions, refs)
                await objects.perform(turn, installation.plans, self.at_once)
        return revision, installation
