"""Carrying out a decision: the calls that change the cloud, and the writes that must surround them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime

import structlog

from sailplane.api.conditions import RECONCILE_SUCCESS
from sailplane.api.failures import ApiError, Conflict, Forbidden, Invalid, NotFound
from sailplane.api.objects import Obj, dig, finalizers_of, is_deleting
from sailplane.api.policies import Policies
from sailplane.api.protection import is_protected
from sailplane.api.restoring import stamp_of
from sailplane.engine.contract import Turn
from sailplane.engine.share import Deposed, has_tenure, within
from sailplane.errors import SailplaneError
from sailplane.managed import history
from sailplane.managed.connection import connection_write
from sailplane.managed.contract import CreateFailed, Desired, External, Facts, ManagedKind
from sailplane.managed.history import (
    CREATE_FAILED,
    CREATE_PENDING,
    CREATE_SUCCEEDED,
    EXTERNAL_NAME,
    FINALIZER,
    MEMORY,
)
from sailplane.managed.ledger import Ledger
from sailplane.managed.memory import Kept
from sailplane.managed.parameters import shown_parameters
from sailplane.managed.settings import ManagedSettings
from sailplane.managed.transitions import BROKE_OFF
from sailplane.managed.verdicts import Decision, KindGone, ObjectGone, Reason, StageFailed, show, stage
from sailplane.secret_stores.publishing import Stores, announcement

log = structlog.get_logger()

_LONGEST_LOGGED = 20_000
_UNDO_ATTEMPTS = 5


@dataclass(frozen=True, slots=True)
class Actor:
    kind: ManagedKind
    settings: ManagedSettings
    turn: Turn
    ledger: Ledger
    stores: Stores
    clock: Callable[[], datetime]

    async def store(self, decision: Decision) -> None:
        """Store what deciding has found out, which comes before any call that changes the cloud."""
        with stage(Reason.CANNOT_STORE):
            await self.ledger.save(decision.obj)
            if decision.kept:
                await self.ledger.keep_secrets(decision.kept)

    async def publish(self, details: Mapping[str, bytes]) -> None:
        with stage(Reason.CANNOT_PUBLISH):
            if write := await connection_write(self.ledger.obj, details, self.turn):
                await self.turn.perform(write)
            if await self.stores.publish(self.ledger.obj, details, self.turn):
                await self.ledger.insist(announcement())

    async def create(self, external: External, decision: Decision, *, again: bool) -> None:
        """`again` says that the stored status still shows a resource that has vanished."""
        assert decision.desired is not None
        is_first = FINALIZER not in finalizers_of(self.ledger.obj)
        with stage(Reason.CANNOT_STORE):
            if again:
                # Neither dependants nor the turn after a crash may take the old status for the new resource's.
                await self.ledger.save(decision.obj)
                await self.ledger.write_status()
            await self._record_intent(decision.obj, is_first)
        self.ledger.set(RECONCILE_SUCCESS)
        cause = "the resource no longer exists" if again else "the object is new"
        self._log("create", cause, decision.desired, None, shown_parameters(decision.obj, self.kind))
        async with self.turn.long_call():
            await _despite_cancellation(self._create(external, decision.desired, is_first))

    async def update(self, external: External, decision: Decision) -> Mapping[str, bytes]:
        """Returns the connection details as they are afterwards."""
        assert decision.desired and decision.observation and decision.kept
        before, after = (
            {c.path: getattr(c, side) for c in decision.observation.changes} for side in ("before", "after")
        )
        self._log("update", self._cause_of_update(), decision.desired, before, after)
        async with self.turn.long_call():
            with stage(Reason.CANNOT_UPDATE):
                facts = await external.update(decision.desired)
            self.ledger.tell(Reason.UPDATED, f"Updated {', '.join(after)} in the cloud.")
            self.ledger.observed(facts.at_provider)
            kept = decision.kept.updated(facts)
            changes = dict(kept.annotations())
            if kept.name == decision.kept.name:
                # The user may have pointed the object elsewhere while the call ran.
                del changes[EXTERNAL_NAME]
            await self.ledger.insist(changes)
            with stage(Reason.CANNOT_STORE):
                await self.ledger.keep_secrets(kept)
        return facts.connection_details

    async def delete(self, external: External, desired: Desired) -> None:
        cause = "the object was deleted" if is_deleting(desired.obj) else "a replacement was approved"
        with stage(Reason.CANNOT_DELETE):
            # Or a successor under the same name could lose its resource, or an orphaning come too late.
            await self.ledger.confirm()
        self._log("delete", cause, desired, dig(self.ledger.obj, "status", "atProvider"), None)
        async with self.turn.long_call(), self._announcing():
            with stage(Reason.CANNOT_DELETE):
                await external.delete(desired)
        log.info("Deleted in the cloud", object=str(self.ledger.ref), external_name=desired.external_name)
        self.ledger.tell(Reason.DELETED, f"Asked the cloud to delete {desired.external_name}.")

    def _cause_of_update(self) -> str:
        obj = self.ledger.obj
        is_edited = dig(obj, "status", "observedGeneration") != dig(obj, "metadata", "generation")
        return "the spec changed" if is_edited else "the cloud or a Secret changed"

    def _log(self, action: str, cause: str, desired: Desired, before: Obj | None, after: Obj | None) -> None:
        """Ahead of the call, so that a write is in the log even if the process dies during it."""
        log.info(
            "Writing to the cloud",
            action=action,
            object=str(self.ledger.ref),
            external_name=desired.external_name,
            cause=cause,
            before=self.ledger.redact(show(before, _LONGEST_LOGGED)),
            after=self.ledger.redact(show(after, _LONGEST_LOGGED)),
        )

    async def _record_intent(self, draft: Obj, is_first: bool) -> None:
        """The write is conditional, so a turn that decided on a stale object ends here."""
        intent = {**history.intent(self.clock()), **stamp_of(draft)}
        if self.kind.named_by_user:
            # The new resource will have the name of the old, and must not inherit its memory.
            intent[MEMORY] = None
        loop = asyncio.get_running_loop()
        began = loop.time()
        try:
            await self.ledger.save(history.with_finalizer(history.annotated(draft, intent)))
        except (Conflict, Forbidden, Invalid, NotFound):
            raise
        except ApiError:
            await self.ledger.withdraw_intent(str(intent[CREATE_PENDING]))
            raise
        if is_first:
            # Kubernetes lets a deletion through that began just before the finalizer was stored. That
            # is a write like ours, so it needs about as long.
            await asyncio.sleep(loop.time() - began)
            with suppress(ApiError):
                await self.ledger.live()

    async def _create(self, external: External, desired: Desired, is_first: bool) -> None:
        facts, failure = None, None
        try:
            async with self._announcing():
                with stage(Reason.CANNOT_CREATE):
                    try:
                        facts = await external.create(desired)
                    except CreateFailed as error:
                        facts, failure = error.facts, str(error)
                    if failure is None and not (facts and (facts.external_name or desired.external_name)):
                        raise SailplaneError("The provider did not say what the new resource is called.")
        except StageFailed as error:
            if self.kind.named_by_user:
                raise
            message = f"{BROKE_OFF}{error}"
            raise StageFailed(error.reason, message, error.trace) from None

        outcome = history.outcome(self.ledger.obj, CREATE_FAILED, self.clock()) if failure is not None else {}
        if facts:
            facts = replace(facts, external_name=facts.external_name or desired.external_name)
            try:
                await self._record_resource(external, desired, facts, outcome)
            except ObjectGone as gone:
                # Without tenure, another replica may have found the resource since, and put it to use.
                is_unused = is_first and has_tenure() and not isinstance(gone, KindGone)
                await self._give_up(external, desired, facts, is_unused)
                raise
        else:
            await self.ledger.record_create(outcome)
        if failure is not None:
            raise StageFailed(Reason.CANNOT_CREATE, failure)

    async def _record_resource(
        self, external: External, desired: Desired, facts: Facts, annotations: history.Annotations
    ) -> None:
        """A resource that a failure left behind counts as created too, and gets its grace period."""
        name, kept = facts.external_name, Kept.from_create(facts)
        log.info("Created in the cloud", object=str(self.ledger.ref), external_name=name)
        succeeded = history.outcome(self.ledger.obj, CREATE_SUCCEEDED, self.clock())
        if not await self.ledger.record_create({**annotations, **succeeded, **kept.annotations()}):
            if not self.kind.named_by_user:  # Where the user chose the name, there can be no duplicate.
                await self._undo(external, desired, facts, "it duplicates what another replica has created")
            raise Deposed("another replica has created the resource meanwhile")
        self.ledger.observed(facts.at_provider)
        self.ledger.tell(Reason.CREATED, f"Created {name} in the cloud.")
        with stage(Reason.CANNOT_STORE):
            await self.ledger.keep_secrets(kept)

    async def _give_up(self, external: External, desired: Desired, facts: Facts, is_unused: bool) -> None:
        """Keep to the policies of an object that was removed during its create."""
        if is_unused and Policies.of(desired.obj).delete and not is_protected(desired.obj):
            await self._undo(external, desired, facts, "the object was removed during the create")
        else:
            where = {"object": str(self.ledger.ref), "external_name": facts.external_name}
            log.warning("Orphaned: the object was removed during its create", **where)

    async def _undo(self, external: External, desired: Desired, facts: Facts, cause: str) -> None:
        """Delete what this very call has made. No later turn could, so it tries several times."""
        obj = desired.obj | {"status": {"atProvider": facts.at_provider}}
        made = replace(
            desired, obj=obj, external_name=facts.external_name, memory=facts.memory, compare=False
        )
        self._log("delete", cause, made, facts.at_provider, None)
        for attempt in range(_UNDO_ATTEMPTS):
            await asyncio.sleep(attempt * self.settings.store_retry_interval)
            try:
                with within(None):
                    if await external.observe(made):
                        await external.delete(made)
                        return
                failure = "the cloud does not show it, but may yet"
            except SailplaneError as error:
                failure = self.ledger.redact(str(error))
        message = f"Nothing manages {facts.external_name}, since {cause}. Delete it by hand: {failure}"
        log.error(message, object=str(self.ledger.ref))
        self.ledger.tell(Reason.CANNOT_DELETE, message)

    @asynccontextmanager
    async def _announcing(self) -> AsyncIterator[None]:
        """Write the status early if the call inside takes long enough for somebody to look."""
        ended = asyncio.Event()

        async def announce() -> None:
            try:
                await asyncio.wait_for(ended.wait(), self.settings.announce_after)
            except TimeoutError:
                with suppress(ApiError):
                    await self.ledger.write_status()

        announcement = asyncio.create_task(announce())
        try:
            yield
        finally:
            ended.set()
            # Cancelling a write in flight would leave the object's resourceVersion in doubt.
            await asyncio.wait([announcement])


async def _despite_cancellation(work: Coroutine[None, None, None]) -> None:
    """A shutdown waits for a create and for the storing of its ID. Only a second cancellation ends them."""
    task = asyncio.create_task(work)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        with suppress(StageFailed, ObjectGone, Deposed):
            await task
        raise
