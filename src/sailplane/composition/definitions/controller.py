"""The reconciler of XRDs. It performs what `decide` returns, and runs a controller for each defined kind."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from sailplane import clock
from sailplane.api.conditions import Condition
from sailplane.api.errors import ApiError, Conflict, Invalid
from sailplane.api.kinds import XRD
from sailplane.api.objects import CRD, GVK, Key, Obj, Ref, is_deleting
from sailplane.api.reads import Readers
from sailplane.api.refusals import reworded
from sailplane.api.writes import Apply, Delete, Patch, SetStatus
from sailplane.composition.batch_writes import delete_owned, perform_all, still_controls
from sailplane.composition.definitions.decide import (
    MANAGER,
    DefinitionPlan,
    decide_confirmed,
    served_kind,
    status_of,
)
from sailplane.composition.definitions.defined_kinds import DefinedKind
from sailplane.composition.settings import CompositionSettings
from sailplane.engine.contract import (
    DONE,
    FAILED,
    Controller,
    Controllers,
    Placement,
    ReconcileContext,
    Result,
)


class KindReconciler(Protocol):
    """The reconciler of the XRs, or the claims, of one kind."""

    async def __call__(self, key: Key, ctx: ReconcileContext) -> Result: ...

    def forget(self, key: Key) -> None:
        """Free what is remembered of an object that has gone, or has moved to another replica."""


@dataclass(eq=False)
class DefinitionReconciler:
    controllers: Controllers
    readers: Readers
    settings: CompositionSettings
    kind: DefinedKind
    reconciler_for: Callable[[str, GVK], KindReconciler]
    _running: dict[str, GVK] = field(default_factory=dict)

    async def __call__(self, key: Key, ctx: ReconcileContext) -> Result:
        xrd = await ctx.get(XRD, key.name)
        if xrd is None or not self.kind.crd_name(xrd):
            await self._serve(key.name, None)
            return DONE
        if not ctx.leads:
            await self._serve(key.name, served_kind(xrd, await ctx.get(CRD, self.kind.crd_name(xrd))))
            return DONE
        plan = await decide_confirmed(xrd, ctx, self.readers, self.kind)
        if plan.finalizer:
            xrd = await ctx.perform(plan.finalizer)
        try:
            await self._perform(xrd, plan, ctx)
            # Our own writes do not trigger a reconcile, so the next step is decided right away.
            last = await self._decide_again(xrd, plan, ctx)
            established, result = last.established, FAILED if last.retry else DONE
        except ApiError as error:
            # A conflict usually means a stale cache, and is retried. But the Usage webhook also answers 409 when it
            # refuses to delete an XR, so a conflict while deleting XRs is reported.
            if isinstance(error, Conflict) and not plan.composites:
                raise
            established = _refused(xrd, error, self.kind)
            result = DONE if isinstance(error, Invalid) else FAILED
        served = served_kind(xrd, await ctx.get(CRD, self.kind.crd_name(xrd)))
        await self._serve(key.name, served)
        if established:
            status = status_of(xrd, established, served, clock.now(), self.kind)
            await ctx.perform(SetStatus(xrd, status, MANAGER))
        return result

    async def _perform(self, xrd: Obj, plan: DefinitionPlan, ctx: ReconcileContext) -> None:
        if isinstance(plan.crd, Apply | Patch):
            await ctx.perform(plan.crd)
        elif isinstance(plan.crd, Delete):
            await delete_owned(ctx, xrd, plan.crd)
        if plan.composites and await still_controls(ctx, xrd, Ref(CRD, "", self.kind.crd_name(xrd))):
            failures = await perform_all(ctx.perform, plan.composites, self.settings.concurrent_writes)
            if failures:
                raise next(iter(failures.values()))

    async def _decide_again(self, xrd: Obj, plan: DefinitionPlan, ctx: ReconcileContext) -> DefinitionPlan:
        if not (plan.crd or plan.composites):
            return plan
        plan = await decide_confirmed(xrd, ctx, self.readers, self.kind)
        if isinstance(plan.crd, Delete):
            await delete_owned(ctx, xrd, plan.crd)
            plan = await decide_confirmed(xrd, ctx, self.readers, self.kind)
        if plan.finalizer:
            await ctx.perform(plan.finalizer)
        return plan

    async def _serve(self, xrd_name: str, gvk: GVK | None) -> None:
        if self._running.get(xrd_name) == gvk:
            return
        name = f"{self.kind.noun}/{xrd_name}"
        if gvk is None:
            await self.controllers.stop(name)
            del self._running[xrd_name]
        else:
            reconciler = self.reconciler_for(xrd_name, gvk)
            self.controllers.start(Controller(name, gvk, reconciler, Placement.SHARDED, reconciler.forget))
            self._running[xrd_name] = gvk


def _refused(xrd: Obj, error: ApiError, kind: DefinedKind) -> Condition:
    if is_deleting(xrd):
        return kind.terminating(f"What it defines cannot be deleted: {error}")
    reason = "InvalidDefinition" if isinstance(error, Invalid) else "ReconcileError"
    return kind.failing(reason, f"The API server refused its CRD: {reworded(str(error))}")
