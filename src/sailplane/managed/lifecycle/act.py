"""Carries out updates, deletes and the publishing of connection details. Creates are in `create`."""

from collections.abc import Mapping
from dataclasses import dataclass

import structlog

from sailplane.api import writes
from sailplane.api.composites import connection_secret_of
from sailplane.api.objects import Key, dig
from sailplane.api.safety.destruction import Cause
from sailplane.engine.contract import ReconcileContext
from sailplane.managed.annotations import EXTERNAL_NAME, FIELDS, IDENTITY, Annotations
from sailplane.managed.contract import External, ExternalState, ManagedKind
from sailplane.managed.fields import rules, status
from sailplane.managed.fields.paths import value_at
from sailplane.managed.fields.record import FieldRecord
from sailplane.managed.lifecycle.decisions import Delete, Found
from sailplane.managed.lifecycle.stages import Reason, stage
from sailplane.managed.lifecycle.writer import ObjectWriter
from sailplane.managed.secrets.connection import (
    connection_write,
    former_secret,
    is_moving,
    with_secret_recorded,
)
from sailplane.managed.secrets.inputs import secrets_named_by
from sailplane.secret_stores.publishing import Stores, published_annotation

log = structlog.get_logger()

_CAUSES = {
    Cause.DELETED: "the object was deleted",
    Cause.REPLACED: "a replacement was approved",
    Cause.SUPERSEDED: "an edit needs a replacement, which loses nothing",
}


@dataclass(frozen=True, slots=True)
class Executor:
    kind: ManagedKind
    ctx: ReconcileContext
    writer: ObjectWriter
    stores: Stores

    async def publish(self, details: Mapping[str, bytes]) -> None:
        with stage(Reason.CANNOT_PUBLISH):
            if write := await connection_write(self.writer.obj, details, self.ctx):
                await self.ctx.perform(write)
            if is_moving(self.writer.obj):
                await self._retire_former_secret()
            if await self.stores.publish(self.writer.obj, details, self.ctx):
                await self.writer.patch_until_stored(published_annotation())

    async def _retire_former_secret(self) -> None:
        """Delete the previous connection secret after a rename. The new Secret already has all of its keys."""
        obj = self.writer.obj
        former, new = await former_secret(obj, self.ctx), connection_secret_of(obj)
        if former and Key.of(former) not in secrets_named_by(obj, self.kind):
            # A stale cache could hide an edit that has changed the Secret's name back.
            await self.writer.confirm()
            await self.ctx.perform(writes.Delete(former))
            message = f"Deleted the Secret {Key.of(former)}, because {new} now has all of its keys."
            self.writer.event(Reason.MOVED_SECRET, message)
        await self.writer.save(with_secret_recorded(obj, has_moved=True))

    async def update(self, external: External, found: Found) -> Mapping[str, bytes]:
        """Update the resource, store the result on the object, and return the new connection details."""
        before = {change.path: change.before for change in found.observation.changes}
        after = {change.path: change.after for change in found.observation.changes}
        self.writer.log_write("update", self._cause_of_update(), found.desired, before, after)
        async with self.ctx.long_call():
            with stage(Reason.CANNOT_UPDATE):
                state = await external.update(found.desired)
            self.writer.event(Reason.UPDATED, f"Updated {', '.join(after)} in the cloud.")
            self.writer.observed(state.at_provider)
            stored = found.stored.updated(state)
            changes = dict(stored.annotations())
            if stored.name == found.stored.name:
                # The name is not written back, since the user may have edited it during the call.
                del changes[EXTERNAL_NAME]
            if state.identity != found.observation.state.identity:
                # The update has renamed the resource. The next decision records its new identity.
                changes[IDENTITY] = None
            await self.writer.patch_until_stored({**changes, **self._resets_made(found, state)})
            with stage(Reason.CANNOT_STORE):
                await self.writer.save_secret_state(stored)
        return state.connection_details

    async def delete(self, external: External, decision: Delete) -> None:
        desired, is_replacement = decision.found.desired, decision.cause is not Cause.DELETED
        is_retry = self.writer.had_failed("Deleting")
        with stage(Reason.CANNOT_DELETE):
            if is_replacement:
                # The status is written first, so that after a crash this deletion is not taken for a vanished resource.
                await self.writer.write_status(keep_error=is_retry)
            # A stale cache could hide a new orphan policy, or a new object of the same name.
            await self.writer.confirm()
        cause = _CAUSES[decision.cause]
        self.writer.log_write("delete", cause, desired, dig(self.writer.obj, "status", "atProvider"), None)
        async with self.ctx.long_call(), self.writer.early_status(is_retry=is_retry):
            with stage(Reason.CANNOT_DELETE):
                await external.delete(desired)
        log.info("Deleted in the cloud", object=str(self.writer.ref), external_name=desired.external_name)
        self.writer.event(Reason.DELETED, f"Asked the cloud to delete {desired.external_name}.")

    def _resets_made(self, found: Found, state: ExternalState) -> Annotations:
        """The annotation that marks the resets as done, so that a reset that the API ignores is not sent for ever."""
        obj, before = self.writer.obj, found.observation.state.at_provider
        done = [path for path in found.desired.removed if ".".join(path) in FieldRecord.of(obj).given]
        if not (done or found.uses_approval):
            return {}
        same = [path for path in done if value_at(before, path) == value_at(state.at_provider, path)]
        self.writer.report(status.not_reset(same, state.at_provider))
        return {FIELDS: FieldRecord.of(rules.released(obj, done, used_approval=found.uses_approval)).text}

    def _cause_of_update(self) -> str:
        obj = self.writer.obj
        is_edited = dig(obj, "status", "observedGeneration") != dig(obj, "metadata", "generation")
        return "the spec changed" if is_edited else "the cloud or a Secret changed"
