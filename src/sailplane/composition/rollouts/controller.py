"""The reconciler of rollouts. It performs the step that `decide` returns.

It does not subscribe to the XRs. Each change of one would make it look at them all, which is quadratic. So it polls the
caches instead, and only while a rollout is under way.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from sailplane import clock
from sailplane.api.backups import stamp_patch
from sailplane.api.conditions import Condition, with_conditions
from sailplane.api.errors import Conflict, NotFound
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION
from sailplane.api.models.rollouts import Rollout, RolloutPlan
from sailplane.api.objects import Key, Obj, Ref, controller_of, is_deleting, name_of
from sailplane.api.writes import Event, Patch, SetStatus
from sailplane.composition.batch_writes import perform_all
from sailplane.composition.revisions import history_of
from sailplane.composition.rollouts.decide import Decider, Step, is_active, is_finished
from sailplane.composition.rollouts.health import health_of
from sailplane.composition.rollouts.members import Member, members_of
from sailplane.composition.rollouts.policy import Policy, asks_for_rollouts, policy_of
from sailplane.composition.rollouts.release import is_gated, is_released, is_undone, release_changes
from sailplane.composition.settings import CompositionSettings
from sailplane.engine.contract import DONE, ReconcileContext, Result
from sailplane.engine.live_reads import confirm_manifest, reread
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged

ROLLED_OUT = "RolledOut"
MANAGER = "sailplane.dev/rollout"
_XRS_A_SECOND = 250
"""How many XRs make the interval between two looks a second longer."""

Planner = Callable[[Obj, Sequence[Ref]], Awaitable[RolloutPlan]]
"""Plans a revision for these XRs as if it were released. A plan that fails is returned as incomplete."""


async def reconcile_rollout(
    key: Key, ctx: ReconcileContext, settings: CompositionSettings, planner: Planner
) -> Result:
    revision = await ctx.get(COMPOSITION_REVISION, key.name)
    if revision is None or is_deleting(revision):
        return DONE
    reconcile = _Reconcile(revision, ctx, settings, planner)
    if not (is_gated(revision) or is_undone(revision)):
        return await reconcile.clear()
    if is_finished(Rollout.of(revision), revision) or not (owner := controller_of(revision)):
        return DONE
    composition = await ctx.get(COMPOSITION, owner["name"])
    return await reconcile.run(composition) if composition and composition.get("spec") else DONE


@dataclass(slots=True)
class _Reconcile:
    revision: Obj
    ctx: ReconcileContext
    settings: CompositionSettings
    planner: Planner
    members: list[Member] = field(default_factory=list)

    async def run(self, composition: Obj) -> Result:
        (stored, current), before = await history_of(composition, self.ctx), Rollout.of(self.revision)
        is_latest = [name_of(each) for each in stored[-1:]] == [name_of(self.revision)]
        if not asks_for_rollouts(composition):
            # The latest revision is about to lose its gate, and no XR heeds that of an earlier one.
            return DONE if is_latest else await self.clear()
        is_open = not (is_undone(self.revision) or is_released(self.revision))
        if is_open and name_of(current) not in map(name_of, stored):
            return DONE  # Until the current revision is stored, an earlier one looks like the latest.
        try:
            policy = policy_of(composition) if is_open else Policy()
        except SailplaneError as error:
            await self._set_status(before, Condition(ROLLED_OUT, False, "InvalidAnnotation", str(error)))
            return DONE
        self.members = await members_of(self.revision, composition, stored, self.ctx.untracked)

        def decide() -> Step:
            return Decider(self.revision, before, policy, self.members, is_latest, clock.now()).decide()

        step = decide()
        if step.releases or step.state.wave > before.wave:
            await confirm_manifest(self.ctx, composition)
            await self._confirm_health(before.wave)
            step = decide()
        if step.releases:
            await self._patch(release_changes(self.revision))
            step = decide()
        return await self._perform(step, before)

    async def clear(self) -> Result:
        """Remove the status of a rollout that the Composition no longer asks for."""
        status = dict(self.revision.get("status") or {})
        if status.pop("rollout", None):
            status["conditions"] = [each for each in status["conditions"] if each["type"] != ROLLED_OUT]
            await self.ctx.perform(SetStatus(self.revision, status, MANAGER))
        return DONE

    async def _perform(self, step: Step, before: Rollout) -> Result:
        state = step.state
        await self._store(state)
        if state.phase != "Complete":
            await self._patch(stamp_patch(self.revision))
        if (state.phase, state.wave) != (before.phase, before.wave):
            self.ctx.record(Event(self.revision, state.phase, state.message or "", state.phase == "Halted"))
        if step.plans:
            return await self._plan(state)
        await self._move(step)
        interval = 1 + len(self.members) / _XRS_A_SECOND
        return Result(requeue_after=interval if is_active(state) else step.requeue_after)

    async def _confirm_health(self, wave: int) -> None:
        """Read a wave from the API server. The cache may show a moved XR beside its resources as they were before."""
        slots = asyncio.Semaphore(self.settings.concurrent_writes)

        async def confirmed(member: Member) -> Member:
            if member.unfinished is None or member.unfinished.wave != wave:
                return member
            async with slots:
                obj = await reread(self.ctx, member.xr.obj)
                health = obj and await health_of(obj, self.ctx.untracked, self.ctx.get_live)
            return replace(member, health=health) if health else member

        self.members = await asyncio.gather(*map(confirmed, self.members))

    async def _move(self, step: Step) -> None:
        writes = {}
        for member, admission in step.moves:
            ref = member.xr.machinery_changes({"compositionRevisionRef": {"name": admission.revision}})
            writes[member.key] = Patch(member.xr.obj, merged(ref, admission.changes), MANAGER)
        # An XR that is not moved stays in the status, and is tried again until the wave's time is up.
        failures = await perform_all(self.ctx.perform, writes, self.settings.concurrent_writes)
        for key, error in failures.items():
            if not isinstance(error, Conflict | NotFound):
                self.ctx.record(Event(self.revision, "CannotMove", f"{key}: {error}", warning=True))
                break

    async def _plan(self, state: Rollout) -> Result:
        async with self.ctx.long_call():
            plan = await self.planner(self.revision, [Ref.of(each.xr.obj) for each in self.members])
        # The revision may have been written meanwhile. Unless it was renumbered, the plan still holds.
        latest = await self.ctx.get(COMPOSITION_REVISION, name_of(self.revision))
        if latest and Rollout.of(latest) == state:
            self.revision = latest
            await self._store(msgspec.structs.replace(state, plan=plan))
        return Result(requeue_after=0.01)

    async def _store(self, state: Rollout) -> None:
        condition = Condition(ROLLED_OUT, state.phase == "Complete", state.phase, state.message or "")
        await self._set_status(state, condition)
        if Rollout.of(self.revision) != state:
            # No XR may move unless its admission is on record.
            raise SailplaneError("The CRD of CompositionRevisions is outdated. Run `sailplane core init`.")

    async def _set_status(self, state: Rollout, condition: Condition) -> None:
        fields = {key: value for key, value in msgspec.to_builtins(state).items() if value is not None}
        status = with_conditions(self.revision, [condition], clock.now()) | {"rollout": fields}
        self.revision = await self.ctx.perform(SetStatus(self.revision, status, MANAGER))

    async def _patch(self, changes: Obj) -> None:
        self.revision = await self.ctx.perform(Patch(self.revision, changes, MANAGER))
