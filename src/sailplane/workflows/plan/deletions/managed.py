"""What the managed reconciler would do with an object that is being deleted."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from sailplane import clock
from sailplane.api.errors import ApiError
from sailplane.api.objects import GVK, Obj, Ref, is_paused
from sailplane.api.reads import Reader
from sailplane.managed.contract import External, ManagedKind
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.lifecycle.decide import Decider
from sailplane.managed.lifecycle.decisions import Decision, Release, Wait
from sailplane.managed.lifecycle.resource import ManagedResource
from sailplane.managed.lifecycle.rules import precheck, when_in_use
from sailplane.managed.lifecycle.stages import Reason, StageFailed, stage
from sailplane.managed.references.deletion_order import Dependants
from sailplane.managed.settings import ManagedSettings
from sailplane.workflows.plan import affected
from sailplane.workflows.plan.deletions.finalizers import PAUSED
from sailplane.workflows.plan.deletions.store import Fate, Store
from sailplane.workflows.plan.results import approvals_for
from sailplane.workflows.plan.settings import PlanSettings

_CONCURRENCY = 32
_NOTHING_THERE = "The cloud has no resource that is provably this object's, so none is deleted."


@dataclass(slots=True)
class ManagedDeletions:
    kind_of: Callable[[GVK], Awaitable[ManagedKind | None]]
    """Loads a kind into `kinds`. None if its provider is not built in."""
    kinds: ManagedKinds
    settings: PlanSettings
    _has_all_kinds: bool = False
    _answers: dict[Ref, Decision | str] = field(default_factory=dict)
    """The cloud is asked only once for each object. A text says why it could not be."""
    _slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_CONCURRENCY))
    _loading: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def finalize(self, fate: Fate, store: Store, credentials: Reader) -> str:
        """Return what the object waits for, or "". `credentials` reads the cluster as it was before any deletion."""
        resource, kind = ManagedResource.of(fate.obj), await self.kind_of(fate.entry.ref.gvk)
        decision: Decision | None = precheck(resource)
        if isinstance(decision, Release):
            fate.is_orphaned = resource.may_hold_resource
            return ""
        if is_paused(resource.obj):
            return PAUSED
        if kind is None:  # Another provider shares only the pause with ours.
            return _message(decision) if decision and resource.is_paused else ""
        if decision is None and (users := await self._users(fate, kind, store)):
            decision = when_in_use(resource, users)
        decision = decision or await self._from_cloud(fate, kind, store, credentials)
        if isinstance(decision, Release):
            fate.in_cloud, fate.notes = False, [*fate.notes, _NOTHING_THERE]
        if not isinstance(decision, Wait):
            return ""
        fate.approvals = approvals_for(decision.report.awaited)
        return _message(decision)

    async def _users(self, fate: Fate, kind: ManagedKind, store: Store) -> list[Ref]:
        try:
            async with self._loading:
                if not self._has_all_kinds:  # An object of any kind may hold up a deletion.
                    for gvk in {
                        GVK.of(each) for each in await affected.of_category(store.cluster, "managed")
                    }:
                        await self.kind_of(gvk)
                    self._has_all_kinds = True
            return await Dependants(self.kinds, store.reader()).blocking(fate.obj, kind)
        except ApiError as error:
            fate.unknown = f"Whether something still uses it is not known: {error}"
            return []

    async def _from_cloud(
        self, fate: Fate, kind: ManagedKind, store: Store, credentials: Reader
    ) -> Decision | None:
        """None if the cloud is not asked. The stored state then stands, by which the resource exists."""
        ref = fate.entry.ref
        if ref not in self._answers:
            async with self._slots:
                answer = await self._ask(fate.obj, kind, store, credentials)
            self._answers[ref] = answer
        if isinstance(known := self._answers[ref], str):
            fate.unchecked = known
            return None
        return known

    async def _ask(self, obj: Obj, kind: ManagedKind, store: Store, credentials: Reader) -> Decision | str:
        if not self.settings.refresh:
            return "--no-refresh is set"
        settings = ManagedSettings(poll_interval=0, namespace=self.settings.home, selector_settling=0)
        async with AsyncExitStack() as stack:

            async def connect(subject: Obj) -> External:
                with stage(Reason.CANNOT_CONNECT):
                    return await stack.enter_async_context(kind.connector.connect(subject, credentials))

            # `finalize` has looked for the resource's users, so the decider gets no kinds to search.
            reader, redactor = store.reader(), store.cluster.redactor
            reader.subject, reader.hides_secrets = obj, False
            decider = Decider(
                kind, ManagedKinds(), settings, reader, connect, redactor, clock.now, is_preview=True
            )
            try:
                return await decider.decide(obj)
            except StageFailed as error:
                return str(error)


def _message(decision: Decision) -> str:
    return decision.report.events[-1][1]
