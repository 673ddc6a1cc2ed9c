"""The controller of one managed kind: decide, act, and write the status once at the end.

A create or a delete is followed at once by another decision, so that a resource becomes Ready, or loses its
finalizer, in the same turn and only on the cloud's word. No action is taken twice in a turn.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from datetime import datetime

import structlog

from sailplane import clock
from sailplane.api.failures import NotFound
from sailplane.api.objects import Key, Obj, Ref, dig
from sailplane.api.polling import own_poll_interval
from sailplane.engine.contract import DONE, Controller, Placement, Result, Turn
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.managed import history
from sailplane.managed.act import Actor
from sailplane.managed.contract import External, ManagedKind
from sailplane.managed.convergence import Attempts
from sailplane.managed.decide import Decider
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.ledger import Ledger
from sailplane.managed.measuring import Measured, Meter
from sailplane.managed.memory import MemoryStore
from sailplane.managed.settings import ManagedSettings
from sailplane.managed.verdicts import (
    Action,
    Decision,
    ObjectGone,
    Reason,
    StageFailed,
    Verdict,
    refusal,
    stage,
)
from sailplane.secret_stores.publishing import Stores

__all__ = ["ManagedSettings", "managed_controller"]

log = structlog.get_logger()


def managed_controller(
    kind: ManagedKind,
    settings: ManagedSettings,
    kinds: ManagedKinds,
    stores: Stores,
    now: Callable[[], datetime] = clock.now,
) -> Controller:
    attempts: defaultdict[Key, Attempts] = defaultdict(Attempts)
    meter = Meter(kind.gvk)

    def forget(key: Key) -> None:
        attempts.pop(key, None)
        meter.forget(key)

    async def reconcile(key: Key, turn: Turn) -> Result:
        obj = await turn.get(kind.gvk, key.name, key.namespace)
        if obj is not None:
            with suppress(ObjectGone):
                own = _own(settings, obj)
                return await _Reconciliation(
                    obj, kind, kinds, own, turn, now, attempts[key], stores, meter
                ).run()
        forget(key)
        removal = await MemoryStore(turn, settings.namespace).removal(Ref(kind.gvk, *key))
        if removal and await turn.get_live(kind.gvk, key.name, key.namespace) is None:
            await turn.perform(removal)
        return DONE

    return Controller(f"managed/{str(kind.gvk).lower()}", kind.gvk, reconcile, Placement.SHARDED, forget)


def _own(settings: ManagedSettings, obj: Obj) -> ManagedSettings:
    with suppress(SailplaneError):  # Deciding reports it.
        if interval := own_poll_interval(obj):
            return replace(settings, poll_interval=interval)
    return settings


class _Reconciliation:
    """One turn for one object."""

    def __init__(
        self,
        obj: Obj,
        kind: ManagedKind,
        kinds: ManagedKinds,
        settings: ManagedSettings,
        turn: Turn,
        now: Callable[[], datetime],
        attempts: Attempts,
        stores: Stores,
        meter: Meter,
    ) -> None:
        self._stores = stores
        self._meter = meter
        self._taken: set[Action] = set()
        self._attempts = attempts
        self._kind = kind
        self._settings = settings
        self._turn = turn
        self._redactor = Redactor()
        self._ledger = Ledger(obj, turn, settings, self._redactor, now)
        self._decider = Decider(kind, kinds, settings, turn, self._connect, self._redactor, now)
        self._actor = Actor(kind, settings, turn, self._ledger, stores, now)
        self._connections = AsyncExitStack()
        self._external: External | None = None

    async def run(self) -> Result:
        before = self._ledger.obj
        try:
            async with self._connections:
                verdict = await self._converge()
        except StageFailed as error:
            if error.trace:
                trace = self._redactor(error.trace)
                log.error("Unexpected error", object=str(self._ledger.ref), traceback=trace)
            verdict = refusal(error.reason, str(error), failed=True)
            self._report(verdict)
        if verdict.action is not Action.RELEASE:
            with suppress(NotFound):
                await self._ledger.write_status()
            self._meter.turned(
                before, self._ledger.obj, wrote=bool(self._taken & {Action.CREATE, Action.UPDATE})
            )
        return Result(poll_after=verdict.look_again, failed=verdict.failed)

    async def _converge(self) -> Verdict:
        while True:
            before = self._ledger.obj
            decision = await self._decider.decide(before)
            decision = self._attempts.judge(
                decision, asyncio.get_running_loop().time(), self._settings.poll_interval
            )
            action = decision.verdict.action
            if action in self._taken:
                return Verdict(look_again=min(self._settings.progress_interval, self._settings.poll_interval))
            self._taken.add(action)
            await self._carry_out(decision, before)
            if action not in (Action.PREPARE, Action.CREATE, Action.DELETE, Action.REPLACE):
                return decision.verdict

    async def _carry_out(self, decision: Decision, before: Obj) -> None:
        action = decision.verdict.action
        if action is Action.RELEASE:
            await self._release(decision.obj)
            return
        with stage(Reason.CANNOT_INITIALIZE):
            for write in decision.writes:
                await self._turn.perform(write)
        if action is not Action.CREATE:
            # First, so that an object is never Ready without its finalizer and its external name.
            await self._actor.store(decision)
        if decision.observation:
            self._ledger.observed(decision.observation.facts.at_provider)
        elif dig(before, "status", "atProvider") != dig(decision.obj, "status", "atProvider"):
            self._ledger.observed({})
        self._report(decision.verdict)

        if action is Action.CREATE:
            await self._actor.create(await self._connect(before), decision, again=history.was_seen(before))
        elif action in (Action.DELETE, Action.REPLACE):
            assert decision.desired is not None
            await self._actor.delete(await self._connect(before), decision.desired)
        elif decision.kept:
            await self._maintain(decision)

    async def _maintain(self, decision: Decision) -> None:
        """Update and publish. Neither a failing update nor a taken Secret name holds up the other."""
        assert decision.kept and decision.observation
        details = {**decision.kept.details, **decision.observation.facts.connection_details}
        if decision.verdict.action is Action.UPDATE:
            try:
                details |= await self._actor.update(await self._connect(decision.obj), decision)
            except StageFailed:
                with suppress(StageFailed):
                    await self._actor.publish(details)
                raise
            self._attempts.sent(asyncio.get_running_loop().time())
        await self._actor.publish(details)

    async def _release(self, obj: Obj) -> None:
        with stage(Reason.CANNOT_PUBLISH):
            await self._stores.remove(obj, self._turn)
        self._meter.released(obj)
        with stage(Reason.CANNOT_STORE):
            with suppress(NotFound):
                await self._ledger.save(history.without_finalizer(obj))
            if removal := await MemoryStore(self._turn, self._settings.namespace).removal(self._ledger.ref):
                await self._turn.perform(removal)

    def _report(self, verdict: Verdict) -> None:
        self._ledger.set(*verdict.conditions)
        if verdict.event:
            self._ledger.tell(*verdict.event)

    async def _connect(self, obj: Obj) -> External:
        if self._external is None:
            with stage(Reason.CANNOT_CONNECT):
                connection = self._kind.connector.connect(obj, self._turn)
                self._external = Measured(
                    await self._connections.enter_async_context(connection), self._meter
                )
        return self._external
