"""Runs admission, finalizers and the garbage collector in turns, until nothing moves."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sailplane.api.kinds import PROVIDER
from sailplane.api.objects import NAMESPACE, Ref, labels_of
from sailplane.api.reads import Reader
from sailplane.api.usages import IN_USE
from sailplane.errors import SailplaneError
from sailplane.managed.lifecycle.resource import ManagedResource
from sailplane.workflows.objects.delete import stage_of
from sailplane.workflows.plan.deletions import admission, finalizers, garbage, waiting
from sailplane.workflows.plan.deletions.managed import ManagedDeletions
from sailplane.workflows.plan.deletions.store import Fate, Store

_REPEAT = "Its deletion is refused at first, and must be asked for again."
_WAITED = "Its deletion began earlier, and has been waiting for this change."


@dataclass(slots=True)
class Simulation:
    store: Store
    managed: ManagedDeletions
    credentials: Reader

    async def run(self, by_user: Sequence[Ref], by_controllers: Sequence[Ref]) -> None:
        """A user's deletions go in the stages of `sailplane delete`."""
        store, stages = self.store, defaultdict(list)
        for ref in by_controllers:
            await self._request(ref)
        for ref in by_user:
            stages[stage_of(await store.cluster.resource(ref.gvk))].append(ref)
        for number in sorted(stages):
            asked = [fate for ref in stages[number] if (fate := await self._request(ref))]
            for fate in asked:
                await self._turn(fate, only_admits=True)
            refused = [each for each in asked if not each.is_accepted]
            reasons = [each.obstacle for each in refused]
            await self._settle()
            for fate, reason in zip(refused, reasons, strict=True):
                if fate.is_accepted and not fate.is_cascaded:
                    fate.notes.append(f"{_REPEAT} {reason}")
        await self._settle()
        await self._tell_from_earlier_deletions({*by_user, *by_controllers})

    async def _tell_from_earlier_deletions(self, asked: set[Ref]) -> None:
        """Of the deletions that are under way already, only those that end because of the plan belong in it."""
        earlier = [each for each in self.store.fates.values() if not each.is_requested]
        if not earlier:
            return
        without_plan = Simulation(Store(self.store.cluster.fresh()), self.managed, self.credentials)
        for fate in earlier:
            await without_plan.store.notice(fate.entry.live)
        await without_plan._settle()
        anyway = {each.entry.ref: each for each in without_plan.store.fates.values()}
        for fate in self.store.fates.values():
            if fate.entry.ref in anyway and fate.entry.ref not in asked:
                is_released = fate.is_gone and not anyway[fate.entry.ref].is_gone
                fate.notes += [_WAITED] if is_released and not fate.is_requested else []
                fate.is_requested = is_released

    async def _request(self, ref: Ref) -> Fate | None:
        entry = await self.store.cluster.entry(ref)
        fate = await self.store.request(entry.written, None) if entry.written else self.store.fates.get(entry)
        if fate:
            fate.is_listed = fate.is_requested = True
        return fate

    async def _settle(self) -> None:
        steps = -1
        while steps != self.store.steps:
            steps = self.store.steps
            pending = sorted((each for each in self.store.fates.values() if not each.is_gone), key=_ref)
            for fate in pending:
                await self._turn(fate, only_admits=True)
            # Managed resources wait for the cloud, and so go together. All else goes in a fixed order, so that the
            # result does not depend on how fast the cluster answers.
            managed = [each for each in pending if await self._is_managed(each)]
            await asyncio.gather(*map(self._turn, managed))
            for fate in sorted(set(pending) - set(managed), key=_ref):
                await self._turn(fate)

    async def _turn(self, fate: Fate, *, only_admits: bool = False) -> None:
        if fate.is_gone:
            return
        try:
            if only_admits:
                await self._admit(fate)
            elif fate.is_accepted:
                await self._finalize(fate)
        except SailplaneError as error:
            # What cannot be read must not hide a deletion, so the object counts as deleted.
            fate.unknown, fate.obstacle = f"It is not known what its deletion leads to: {error}", ""
            (self.store.accept if only_admits else self.store.remove)(fate)

    async def _admit(self, fate: Fate) -> None:
        if fate.is_accepted:
            return
        if await self._is_managed(fate):
            fate.in_cloud = ManagedResource.of(fate.obj).may_hold_resource
        if str(fate.entry.ref.gvk) == str(PROVIDER) and IN_USE in labels_of(fate.obj):
            await finalizers.lift_provider_protection(fate, self.store)
        fate.obstacle = await admission.refusal(fate, self.store)
        if not fate.obstacle:
            self.store.accept(fate)

    async def _finalize(self, fate: Fate) -> None:
        if await self._is_managed(fate):
            fate.obstacle = await self.managed.finalize(fate, self.store, self.credentials)
        elif fate.entry.ref.gvk == NAMESPACE:
            fate.obstacle = await garbage.empty_namespace(fate, self.store)
        else:
            fate.obstacle = await finalizers.finalize(fate, self.store)
        if not fate.obstacle:
            last = fate.obj
            self.store.remove(fate)
            await garbage.collect(last, fate, self.store)
            await waiting.notice_waiting(last, self.store)

    async def _is_managed(self, fate: Fate) -> bool:
        return "managed" in (await self.store.cluster.resource(fate.entry.ref.gvk)).categories


def _ref(fate: Fate) -> Ref:
    return fate.entry.ref
