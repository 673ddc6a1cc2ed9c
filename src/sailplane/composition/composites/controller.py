"""The reconciler of the XRs of one kind. It performs the writes that `plan.decide` returns.

A pipeline's input includes its own results: the objects that it composed and the status that it set. Our own writes do
not trigger a reconcile, so one reconcile repeats the pipeline in passes, until a pass changes nothing. A pass that
changed a composed resource skips the status write, since the next pass would outdate it. So a new XR whose N resources
are ready immediately costs N + 2 writes: its references, each resource, and its status. The pass after a status write
ends as soon as the pipeline has returned the same as before, which most do.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from sailplane import clock
from sailplane.api import conditions
from sailplane.api.backups import is_restored, stamp_patch
from sailplane.api.composites import Composite, CompositeType
from sailplane.api.errors import ApiError, Conflict, Invalid, KindNotServed
from sailplane.api.kinds import XRD
from sailplane.api.lookups import is_served
from sailplane.api.objects import (
    CRD,
    GVK,
    Key,
    Obj,
    Ref,
    annotations_of,
    dig,
    finalizers_of,
    is_deleting,
    is_paused,
    uid_of,
)
from sailplane.api.ownership import controls, is_orphaning
from sailplane.api.poll_interval import SHORTEST_POLL, own_poll_interval
from sailplane.api.rbac_hints import with_rbac_hint
from sailplane.api.refusals import reworded
from sailplane.api.roles import WRITE
from sailplane.api.writes import Delete, Event, Patch, SetStatus, Write
from sailplane.composition.batch_writes import delete_owned, perform_all, still_controls
from sailplane.composition.circuit_breaker import CircuitBreaker
from sailplane.composition.composites import status
from sailplane.composition.composites.deletion import decide_deletion
from sailplane.composition.composites.inventory import RESOURCE_NAME, Composed, read_inventory
from sailplane.composition.composites.lost_references import recover_lost_refs
from sailplane.composition.composites.metadata_sync import owner_reference_patches, protection_patches
from sailplane.composition.composites.naming import FINALIZER, MANAGER
from sailplane.composition.composites.orphaning import orphan_resources
from sailplane.composition.composites.plan import (
    COMPOSE,
    CONNECTION_SECRET,
    CompositePlan,
    SameOutcome,
    decide,
)
from sailplane.composition.composites.read_only import pending_changes_message
from sailplane.composition.composites.removal.differences import Comparison
from sailplane.composition.composites.removal.kcl_upgrade import checked_after_upgrade, is_checked
from sailplane.composition.composites.renamed_secret import retire_former_secret
from sailplane.composition.composites.restore import require_restored
from sailplane.composition.deletion_guard import refusal_to_delete
from sailplane.composition.rollouts.departure import confirm_departure
from sailplane.composition.root_causes import explain
from sailplane.composition.settings import CompositionSettings
from sailplane.engine.contract import DONE, FAILED, ReconcileContext, Result
from sailplane.engine.live_reads import confirm_spec, require_same
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.pipeline.printing import log_printed
from sailplane.pipeline.run import Outcome
from sailplane.pipeline.steps import FunctionSource
from sailplane.secret_stores.publishing import Stores, published_annotation


@dataclass(slots=True)
class _WriteHistory:
    """What is remembered between an XR's reconciles, mostly to avoid needless writes and events."""

    breaker: CircuitBreaker
    generation: int | None = None
    reported: set[tuple[str, str]] | None = None
    status_written_at: float = float("-inf")
    orphaning_uid: str | None = None
    """The XR's UID, if it is deleted with `--cascade=orphan`. The finalizer that says so may go before we are done."""
    checked_uid: str | None = None
    """The XR's UID, once it has passed the check after an upgrade of KCL."""


@dataclass(eq=False)
class CompositeReconciler:
    xrd_name: str
    gvk: GVK
    settings: CompositionSettings
    functions: FunctionSource
    stores: Stores
    _histories: dict[Key, _WriteHistory] = field(default_factory=dict)

    def forget(self, key: Key) -> None:
        self._histories.pop(key, None)

    async def __call__(self, key: Key, ctx: ReconcileContext) -> Result:
        obj = await ctx.get(self.gvk, key.name, key.namespace)
        if obj is None:
            self.forget(key)
            return DONE
        xrd, crd = await ctx.get(XRD, self.xrd_name), await ctx.get(CRD, self.xrd_name)
        if xrd is None or crd is None or not controls(xrd, crd):
            return DONE
        xr = Composite(obj, CompositeType.of(xrd, crd))
        if xr.type.gvk != self.gvk:
            # The XRD's storage version has changed, and a new controller is about to replace this one.
            return DONE
        history = self._histories.setdefault(key, _WriteHistory(CircuitBreaker(self.settings.breaker)))
        return await _Reconcile(xr, ctx, history, self.settings, self.functions, self.stores).run()


@dataclass(slots=True)
class _Reconcile:
    """One reconcile of one XR."""

    xr: Composite
    ctx: ReconcileContext
    history: _WriteHistory
    settings: CompositionSettings
    functions: FunctionSource
    stores: Stores
    changes: int = 0
    published: bool = False
    events: list[Event] = field(default_factory=list)

    async def run(self) -> Result:
        if refs := await recover_lost_refs(self.xr, self.ctx.untracked):
            await self._write_xr(Patch(self.xr.obj, self.xr.resource_ref_changes(refs), MANAGER))
        if is_paused(self.xr.obj):
            failures = await self._propagate_protection(await self._readable_inventory())
            result = await self._set_conditions(conditions.RECONCILE_PAUSED)
            return FAILED if failures else result
        try:
            return await (self._delete() if is_deleting(self.xr.obj) else self._compose())
        except Conflict:
            raise
        except SailplaneError as error:
            self.events.append(Event(self.xr.obj, COMPOSE, str(error), warning=True))
            going = [conditions.deleting()] if is_deleting(self.xr.obj) else []
            await self._set_status(status.failed(self.xr.obj, str(error), clock.now(), going))
            return FAILED
        finally:
            self._publish_events()

    async def _compose(self) -> Result:
        if is_restored(self.xr.obj):
            await self._recover()
        inventory = await self._readable_inventory()
        if await self._restore_owner_references(inventory):
            inventory = await self._readable_inventory()
        unprotected = await self._propagate_protection(inventory)
        passes, acted_on, result = self.settings.max_passes, None, DONE
        for number in range(1, passes + 1):
            try:
                plan = await self._decide(acted_on)
            except SameOutcome:
                return result
            log_printed(plan.outcome, self.xr.obj)
            if any([await self._still_exists(ref) for ref in plan.dropped_refs]):
                return FAILED
            plan = await self._checked_after_upgrade(plan)
            if self.settings.read_only:
                return await self._report_read_only(plan)
            if plan.applies.keys() - plan.existing.keys():
                await self._confirm_leaving(plan.leaving)
            changing = [name for name, write in plan.applies.items() if self.ctx.would_send(write)]
            if plan.xr_patch and self.ctx.would_send(plan.xr_patch):
                await confirm_departure(self.xr, plan.xr_patch, self.ctx)
                cached = self.xr.obj
                await self._write_xr(plan.xr_patch)
                if _other_fields(cached, plan.xr_patch) != _other_fields(self.xr.obj, plan.xr_patch):
                    # After an edit of the XRD, one resourceVersion can have other fields than the cache shows.
                    acted_on = None
                    continue
            elif changing:
                # This pass writes objects but not the XR, so no resourceVersion check has shown our copy to be current.
                # An outdated spec would set them back, or create objects whose references a newer spec has dropped.
                await confirm_spec(self.ctx, self.xr.obj)
            before = self.changes
            failures = unprotected | await self._perform(plan, changing)
            if self.changes > before and not failures and number < passes:
                acted_on = None
                continue
            result = await self._report(plan, failures)
            if self.changes == before or failures or plan.failure:
                return result
            # Only the status has changed. Anyone else's change to what this plan rests on queues another reconcile.
            acted_on = plan.outcome if plan.only_applies else None
        message = (
            "The pipeline desires something else each time it runs. Look for random values or times in it."
        )
        self.events.append(Event(self.xr.obj, COMPOSE, message, warning=True))
        return FAILED

    async def _decide(self, acted_on: Outcome | None = None) -> CompositePlan:
        return await decide(
            self.xr,
            self.ctx,
            self.functions,
            stores=self.stores,
            holds_dropped=self.settings.holds_dropped,
            acted_on=acted_on,
        )

    async def _checked_after_upgrade(self, plan: CompositePlan) -> CompositePlan:
        if is_checked(self.xr.obj):
            self.history.checked_uid = uid_of(self.xr.obj)
        comparison = Comparison(self.xr, self.ctx, self.functions, self.stores)
        was_checked = self.history.checked_uid == uid_of(self.xr.obj)
        return await checked_after_upgrade(plan, comparison, was_checked=was_checked)

    async def _readable_inventory(self) -> list[Composed]:
        """The composed resources. Empty in read-only mode, or after a read error, which `decide` will report."""
        if not self.settings.read_only:
            with suppress(SailplaneError):
                return await read_inventory(self.xr, self.ctx)
        return []

    async def _propagate_protection(self, inventory: list[Composed]) -> dict[str, ApiError]:
        return await self._perform_all(protection_patches(self.xr, inventory))

    async def _restore_owner_references(self, inventory: list[Composed]) -> bool:
        if annotation_patches := await owner_reference_patches(self.xr, inventory, self.ctx):
            # Owner references are also missing after `delete --cascade=orphan`, so check live that the XR is not
            # deleted.
            await confirm_spec(self.ctx, self.xr.obj)
            for write in annotation_patches.values():
                await self.ctx.perform(write)
        return bool(annotation_patches)

    async def _recover(self) -> None:
        """Rebuild a restored XR's status before anything is applied, since its patches may read that status."""
        await require_restored(self.xr, self.ctx)
        await self._restore_owner_references(await self._readable_inventory())
        for _ in range(self.settings.max_passes):
            before = self.xr.obj.get("status")
            plan = await self._decide()
            if plan.failure:
                raise SailplaneError(plan.failure)
            await self._report(plan, {})
            if self.xr.obj.get("status") == before:
                break
        await self._write_xr(Patch(self.xr.obj, stamp_patch(self.xr.obj), MANAGER))

    async def _report_read_only(self, plan: CompositePlan) -> Result:
        if not plan.failure and (message := await pending_changes_message(plan, self.ctx)):
            return await self._set_conditions(conditions.reconcile_error(message))
        return await self._report(plan, {})

    async def _still_exists(self, ref: Ref) -> bool:
        try:
            return await still_controls(self.ctx, self.xr.obj, ref)
        except KindNotServed:
            return await is_served(ref.gvk, self.ctx)

    async def _confirm_leaving(self, leaving: list[Obj]) -> None:
        """Raise `Conflict` if an object that the cache shows as leaving has a successor under its name, or was renamed.

        A resource that is created on that evidence could double the successor. One that has gone since is no risk.
        """
        for obj in leaving:
            ref = Ref.of(obj)
            if live := await self.ctx.get_live(ref.gvk, ref.name, ref.namespace):
                require_same(live, obj, lambda each: (uid_of(each), annotations_of(each).get(RESOURCE_NAME)))

    async def _perform(self, plan: CompositePlan, changing: list[str]) -> dict[str, ApiError]:
        """`changing` names those of the plan's applies that change something."""
        breaker, generation = self.history.breaker, dig(self.xr.obj, "metadata", "generation")
        is_edited, self.history.generation = generation != self.history.generation, generation

        async def apply(name: str) -> None:
            applied = await self.ctx.perform(plan.applies[name])
            if _version(applied) != _version(plan.existing.get(name)):
                self.changes += 1
                if name in plan.existing and not is_edited:
                    breaker.wrote(name, _now())

        for activation in plan.activations:
            await self.ctx.perform(activation)
        names = {name: name for name in changing if is_edited or breaker.allows(name, _now())}
        failures = await perform_all(apply, names, self.settings.concurrent_writes)
        failures |= await self._perform_all(plan.annotation_patches)
        # Renames are reported now, because the next pass no longer sees them.
        for move in plan.moves:
            if move.to in names and move.to not in failures and move.to != move.source.name:
                self.ctx.record(Event(self.xr.obj, "Moved", move.message))
        if plan.deletes and not failures:
            failures = await self._delete_all(plan.deletes)
            self.changes += not failures
        if plan.publish:
            failures |= await self._perform_all({CONNECTION_SECRET: plan.publish})
            if CONNECTION_SECRET not in failures:
                await retire_former_secret(self.xr.obj, plan.publish, self.ctx, plan.former_secret)
                self.published = True
                self.changes += 1
        allowed, offered = self.xr.type.connection_secret_keys, plan.desired.composite.connection_details
        details = {key: value for key, value in offered.items() if not allowed or key in allowed}
        if await self.stores.publish(self.xr.obj, details, self.ctx):
            changes = {"metadata": {"annotations": published_annotation()}}
            await self._write_xr(Patch(self.xr.obj, changes, MANAGER))
            self.published = True
        return failures

    async def _report(self, plan: CompositePlan, failures: Mapping[str, ApiError]) -> Result:
        refusals = _refusals(failures)
        for name, error in failures.items():
            if isinstance(error, Invalid) and name in plan.applies:
                with suppress(ApiError):
                    refused = plan.applies[name].obj
                    schema = await self.ctx.untracked.schema(GVK.of(refused))
                    refusals[name] = reworded(str(error), schema, refused)
        report = status.report(self.xr, plan, refusals, self.published, clock.now())
        responsive = [self.history.breaker.condition(_now())]
        new = conditions.with_conditions(self.xr.obj | {"status": report.status}, responsive, clock.now())
        self.events, self.published = report.events, False
        try:
            result = await self._set_status(new)
        except Invalid as error:
            message = f"The status that the pipeline returned does not fit the XRD: {error}"
            raise SailplaneError(plan.outcome.redactor(message)) from error
        if failures or plan.outcome.is_transient:
            return FAILED
        ttl = plan.outcome.ttl and max(plan.outcome.ttl, SHORTEST_POLL)
        breaker_wait = self.history.breaker.requeue_after(_now())
        waits = result.requeue_after, ttl, own_poll_interval(self.xr.obj), breaker_wait
        return Result(requeue_after=min(filter(None, waits), default=None))

    async def _delete(self) -> Result:
        if is_orphaning(self.xr.obj):
            self.history.orphaning_uid = uid_of(self.xr.obj)
        if failures := await self._propagate_protection(await self._readable_inventory()):
            raise SailplaneError(explain("Unsynced resources", _refusals(failures)))
        if self.history.orphaning_uid == uid_of(self.xr.obj) and not self.settings.read_only:
            await self._orphan()
        has_finalizer = FINALIZER in finalizers_of(self.xr.obj)
        if has_finalizer and (refusal := await refusal_to_delete(self.xr.obj, self.ctx)):
            self.events.append(Event(self.xr.obj, "DeletionRefused", refusal, warning=True))
            return await self._set_conditions(
                conditions.reconcile_error(refusal), conditions.deleting(refusal)
            )
        deletion = await decide_deletion(self.xr, self.ctx)
        if self.settings.read_only and deletion.deletes:
            raise SailplaneError(
                f"Read-only, because of the flag --read-only: it would delete {some_of(deletion.deletes)}."
            )
        failures = await self._delete_all(deletion.deletes)
        # Our own deletes do not trigger a reconcile, so this loop goes on to the resources that they have unblocked.
        while deletion.deletes and deletion.waiting and not failures:
            before, deletion = deletion.deletes.keys(), await decide_deletion(self.xr, self.ctx)
            if deletion.deletes.keys() == before:
                break
            failures = await self._delete_all(deletion.deletes)
        if failures:
            raise SailplaneError(explain("Unsynced resources", _refusals(failures)))
        if deletion.waiting:
            return await self._set_conditions(
                conditions.RECONCILE_SUCCESS, conditions.deleting(deletion.waiting)
            )
        if deletion.release:
            await self.stores.remove(self.xr.obj, self.ctx)
            await self.ctx.perform(deletion.release)
        return DONE

    async def _orphan(self) -> None:
        failures = await orphan_resources(self.xr, self.ctx, self.settings.concurrent_writes)
        if refused := {name: error for name, error in failures.items() if not isinstance(error, Conflict)}:
            raise SailplaneError(explain("Cannot orphan resources", _refusals(refused)))
        if failures:  # The garbage collector patches the same objects, so a conflict is no news.
            raise next(iter(failures.values()))

    async def _perform_all(self, writes: Mapping[str, Write]) -> dict[str, ApiError]:
        return await perform_all(self.ctx.perform, writes, self.settings.concurrent_writes)

    async def _delete_all(self, deletes: Mapping[str, Delete]) -> dict[str, ApiError]:
        if deletes:
            await confirm_spec(self.ctx, self.xr.obj)
        delete = partial(delete_owned, self.ctx, self.xr.obj)
        return await perform_all(delete, deletes, self.settings.concurrent_writes)

    async def _set_conditions(self, *updates: conditions.Condition) -> Result:
        return await self._set_status(conditions.with_conditions(self.xr.obj, updates, clock.now()))

    async def _set_status(self, new: Obj) -> Result:
        old, now = self.xr.obj.get("status") or {}, _now()
        if new == old:
            return DONE
        wait = self.history.status_written_at + self.settings.progress_interval - now
        if wait > 0 and status.differs_only_in_ready_message(old, new):
            return Result(requeue_after=wait)
        await self._write_xr(SetStatus(self.xr.obj, new, MANAGER))
        self.history.status_written_at = now
        return DONE

    async def _write_xr(self, write: Write) -> None:
        written = await self.ctx.perform(write)
        self.changes += _version(written) != _version(self.xr.obj)
        self.xr = replace(self.xr, obj=written)

    def _publish_events(self) -> None:
        """Record the events that are new since the last reconcile. After a restart, an unchanged XR records none."""
        reported = self.history.reported
        self.history.reported = {(event.reason, event.message) for event in self.events}
        if reported is None and not self.changes and self.xr.obj.get("status"):
            return
        for event in self.events:
            if (event.reason, event.message) not in (reported or ()):
                self.ctx.record(event)


def _other_fields(xr: Obj, write: Patch) -> Obj:
    """The fields of the XR's spec that the patch leaves alone."""
    patching = write.changes.get("spec") or {}
    return {key: value for key, value in (xr.get("spec") or {}).items() if key not in patching}


def _version(obj: Obj | None) -> str | None:
    version: str | None = dig(obj, "metadata", "resourceVersion")
    return version


def _refusals(failures: Mapping[str, ApiError]) -> dict[str, str]:
    return {name: reworded(with_rbac_hint(error, WRITE)) for name, error in failures.items()}


def _now() -> float:
    return asyncio.get_running_loop().time()
