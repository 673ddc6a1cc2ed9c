"""The controller of one managed kind: decide, act, and write the status once at the end.

A create or a delete is followed at once by another decision. So a resource can become Ready, or lose its finalizer, in
the same reconcile, but only after a read has confirmed the result. No action is taken twice in one reconcile.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import AsyncExitStack, nullcontext, suppress
from dataclasses import InitVar, dataclass, field, replace
from datetime import datetime
from math import inf

import structlog

from sailplane import clock
from sailplane.api.conditions import READY, SYNCED, is_true
from sailplane.api.errors import NotFound
from sailplane.api.objects import Key, Obj, Ref, annotations_of, dig, is_deleting, uid_of
from sailplane.api.poll_interval import own_poll_interval
from sailplane.api.reads import Reader
from sailplane.engine.contract import DONE, Controller, Placement, Poll, ReconcileContext, Result
from sailplane.engine.followers import following
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.managed import polling
from sailplane.managed.annotations import CREATE_SUCCEEDED, external_name_of, without_finalizer
from sailplane.managed.contract import External, ManagedKind
from sailplane.managed.feeds.deletions import is_reported_deleted
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.lease_guard import LeaseGuard
from sailplane.managed.lifecycle.act import Executor
from sailplane.managed.lifecycle.at_rest import AtRest, looks_at_rest
from sailplane.managed.lifecycle.config_reader import ConfigReader
from sailplane.managed.lifecycle.convergence import UpdateBackoff
from sailplane.managed.lifecycle.create import Creator
from sailplane.managed.lifecycle.decide import Decider
from sailplane.managed.lifecycle.decisions import (
    Create,
    Decision,
    Delete,
    Keep,
    Prepare,
    Release,
    Report,
    Update,
    Wait,
    refusal,
)
from sailplane.managed.lifecycle.first_status import Newcomers
from sailplane.managed.lifecycle.outside_changes import OutsideChanges
from sailplane.managed.lifecycle.resource import ManagedResource
from sailplane.managed.lifecycle.stages import ObjectGone, Reason, StageFailed, stage
from sailplane.managed.lifecycle.writer import ObjectWriter
from sailplane.managed.metrics import KindMetrics
from sailplane.managed.provider_configs import spare_credentials
from sailplane.managed.saved_state import SavedStateStore
from sailplane.managed.secrets.passwords import orphan_password_secrets
from sailplane.managed.settings import ManagedSettings
from sailplane.secret_stores.publishing import Stores

log = structlog.get_logger()


@dataclass(slots=True)
class _History:
    """What this process remembers about an object between reconciles. Losing it only costs time."""

    backoff: UpdateBackoff = field(default_factory=UpdateBackoff)
    outside: OutsideChanges = field(default_factory=OutsideChanges)
    was_reconciled: bool = False
    deleted: tuple[str, ...] = ()
    """The `_incarnation` of the external resource that this process has deleted."""


def managed_controller(
    kind: ManagedKind,
    settings: ManagedSettings,
    kinds: ManagedKinds,
    stores: Stores,
    now: Callable[[], datetime] = clock.now,
) -> Controller:
    histories: defaultdict[Key, _History] = defaultdict(_History)
    meter, newcomers = KindMetrics(kind.gvk), Newcomers(settings)

    def forget(key: Key) -> None:
        histories.pop(key, None)
        meter.forget(key)
        newcomers.forget(key)

    async def reconcile(key: Key, ctx: ReconcileContext) -> Result:
        obj = await ctx.get(kind.gvk, key.name, key.namespace)
        if obj is not None:
            with suppress(ObjectGone):
                own = _with_own_poll_interval(settings, obj)
                return await _Reconciliation(
                    obj, kinds, kind, own, ctx, now, histories[key], stores, meter, newcomers
                ).run()
        forget(key)
        removal = await SavedStateStore(ctx, settings.namespace).removal(Ref(kind.gvk, *key))
        if removal and await ctx.get_live(kind.gvk, key.name, key.namespace) is None:
            await ctx.perform(removal)
        return DONE

    name = f"managed/{str(kind.gvk).lower()}"
    return Controller(
        name, kind.gvk, reconcile, Placement.SHARDED, forget, is_external=True, is_at_rest=looks_at_rest
    )


def _with_own_poll_interval(settings: ManagedSettings, obj: Obj) -> ManagedSettings:
    with suppress(SailplaneError):  # `rules.precheck` reports an invalid interval.
        if interval := own_poll_interval(obj):
            return replace(settings, poll_interval=interval)
    return settings


def _incarnation(obj: Obj) -> tuple[str, ...]:
    return uid_of(obj), external_name_of(obj), annotations_of(obj).get(CREATE_SUCCEEDED, "")


@dataclass
class _Reconciliation:
    obj: InitVar[Obj]
    kinds: InitVar[ManagedKinds]
    _kind: ManagedKind
    _settings: ManagedSettings
    _ctx: ReconcileContext
    _now: Callable[[], datetime]
    _history: _History
    _stores: Stores
    _meter: KindMetrics
    _newcomers: Newcomers

    def __post_init__(self, obj: Obj, kinds: ManagedKinds) -> None:
        kind, settings, ctx, now = self._kind, self._settings, self._ctx, self._now
        self._taken: set[type[Decision]] = set()
        self._redactor = Redactor()
        self._history.outside.begin(obj, ctx.causes)
        self._writer = ObjectWriter(obj, ctx, settings, self._redactor, now, self._history.outside.blame)
        self._pacing = pacing = polling.Pacing()
        is_routine = not (self._history.was_reconciled or ctx.causes)
        self._history.was_reconciled = True
        self._decider = Decider(
            kind,
            kinds,
            settings,
            ctx,
            self._connect,
            self._redactor,
            now,
            may_put_off=lambda: is_routine and pacing.budgets is not None,
        )
        self._silence = 0.0
        """For how many more seconds the object's first status is held back."""
        self._executor = Executor(kind, ctx, self._writer, self._stores)
        self._connections = AsyncExitStack()
        self._external: External | None = None

    async def run(self) -> Result:
        before = self._writer.obj
        self._newcomers.note(before, self._now())
        try:
            async with self._connections:
                report = await self._converge()
        except AtRest:
            self._meter.reconciled(before, before, wrote=False)
            poll = Poll(self._pacing.budgets or (), was_read=False)
            return Result(requeue_after=self._settings.poll_interval, poll=poll)
        except StageFailed as error:
            if error.trace:
                trace = self._redactor(error.trace)
                log.error("Unexpected error", object=str(self._writer.ref), traceback=trace)
            self._writer.report(report := refusal(error.reason, str(error), failed=True))
        wrote = bool(self._taken & {Create, Update})
        if self._silence and not report.failed:
            self._meter.reconciled(before, before, wrote=wrote)
            return Result(requeue_after=min(self._silence, report.requeue_after or inf), no_jitter=True)
        if report.failed or Release not in self._taken:
            with suppress(NotFound):
                await self._writer.write_status()
            self._meter.reconciled(before, self._writer.obj, wrote=wrote)
        self._newcomers.note(self._writer.obj, self._now())
        if self._history.outside.end(self._writer.obj, has_repaired=wrote) and report.requeue_after:
            return Result(requeue_after=min(report.requeue_after, self._settings.second_look))
        result = Result(
            requeue_after=report.requeue_after, failed=report.failed, backoff=self._pacing.backoff
        )
        return replace(result, poll=self._poll_after(report))

    def _poll_after(self, report: Report) -> Poll | None:
        """The next reconcile is a poll unless it follows a create or a deletion, which a short interval also caps."""
        is_under_way = is_true(self._writer.obj, SYNCED) and not is_true(self._writer.obj, READY)
        is_poll = report.requeue_after == self._settings.poll_interval and not is_under_way
        return Poll(self._pacing.budgets or ()) if is_poll else None

    async def _converge(self) -> Report:
        while True:
            before = self._writer.obj
            was_deleted = self._history.deleted == _incarnation(before) or (
                not self._taken and is_reported_deleted(before, self._history.outside.causes)
            )
            with nullcontext() if is_deleting(before) else following():
                decision = await self._decider.decide(before, was_deleted=was_deleted)
            now = asyncio.get_running_loop().time()
            decision = self._history.backoff.throttle(
                decision, now, self._settings.poll_interval, is_reported=bool(self._history.outside.causes)
            )
            if type(decision) in self._taken:
                return Report(requeue_after=self._settings.short_requeue)
            self._taken.add(type(decision))
            await self._carry_out(decision, before)
            if not isinstance(decision, Prepare | Create | Delete):
                return decision.report

    async def _carry_out(self, decision: Decision, before: Obj) -> None:
        match decision:
            case Release():
                await self._release(decision.obj)
            case Prepare():
                with stage(Reason.CANNOT_INITIALIZE):
                    for write in decision.writes:
                        await self._ctx.perform(write)
                self._writer.report(decision.report)
            case Wait():
                await self._wait(decision)
            case Create():
                await self._create(decision, ManagedResource.of(before))
            case Delete():
                await self._store(decision)
                await self._executor.delete(await self._connect(before), decision)
                self._history.deleted = _incarnation(self._writer.obj)
                self._history.backoff.replaced(decision)
            case Keep() | Update():
                await self._store(decision)
                await self._maintain(decision)

    async def _wait(self, decision: Wait) -> None:
        # Once a create has been sent, the status has something to show.
        if Create not in self._taken:
            self._silence = self._newcomers.silence_of_wait(self._writer.ref.key, decision.report)
        await self._store(Wait(decision.obj, Report()) if self._silence else decision)

    async def _store(self, decision: Wait | Keep | Update | Delete) -> None:
        """Store the draft before any cloud write or status, so that a Ready object has its finalizer and name."""
        with stage(Reason.CANNOT_STORE):
            await self._writer.save(decision.obj)
            if isinstance(decision, Keep | Update):
                await self._writer.save_secret_state(decision.found.stored)
        self._show(decision)

    def _show(self, decision: Wait | Create | Keep | Update | Delete) -> None:
        if not isinstance(decision, Wait | Create):
            self._writer.observed(decision.found.observation.state.at_provider)
        elif dig(self._writer.obj, "status", "atProvider") and not dig(decision.obj, "status", "atProvider"):
            self._writer.observed({})
        self._writer.report(decision.report)

    async def _create(self, decision: Create, before: ManagedResource) -> None:
        self._show(decision)
        self._history.deleted = ()
        external = await self._connect(before.obj)
        creator = Creator(
            self._kind, self._settings, self._ctx, self._writer, external, self._now, self._newcomers
        )
        await creator.create(decision, before)

    async def _maintain(self, decision: Keep | Update) -> None:
        """Update the resource and publish its connection details. A failure of one does not prevent the other."""
        found = decision.found
        details = {**found.stored.details, **found.observation.state.connection_details}
        if isinstance(decision, Update):
            try:
                details |= await self._executor.update(await self._connect(decision.obj), found)
            except StageFailed:
                with suppress(StageFailed):
                    await self._executor.publish(details)
                raise
            self._history.backoff.sent(asyncio.get_running_loop().time())
        await self._executor.publish(details)

    async def _release(self, obj: Obj) -> None:
        with stage(Reason.CANNOT_PUBLISH):
            await self._stores.remove(obj, self._ctx)
        self._meter.released(obj)
        with stage(Reason.CANNOT_STORE):
            own = await self._kind.release_writes(obj, self._ctx) if self._kind.release_writes else ()
            for write in (*own, *await orphan_password_secrets(obj, self._kind, self._ctx)):
                with suppress(NotFound):
                    await self._ctx.perform(write)
            with suppress(NotFound):
                await self._writer.save(without_finalizer(self._writer.obj))
            store = SavedStateStore(self._ctx, self._settings.namespace)
            if removal := await store.removal(self._writer.ref):
                await self._ctx.perform(removal)

    async def _connect(self, obj: Obj) -> External:
        if self._external is None:
            with stage(Reason.CANNOT_CONNECT), polling.recording(self._pacing):
                reader: Reader = ConfigReader(self._ctx, obj)
                reader = await spare_credentials.reader_for(obj, reader, self._settings.namespace)
                connection = self._kind.connector.connect(obj, reader)
                external = await self._connections.enter_async_context(connection)
            self._external = LeaseGuard(external, self._meter)
        return self._external
