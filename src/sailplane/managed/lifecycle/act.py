"""Carrying out a decision about a resource that exists. `creating` has the create, which needs more care."""

from collections.abc import Mapping
from dataclasses import dataclass

import structlog

from sailplane.api.destruction import Cause
from sailplane.api.objects import dig
from sailplane.engine.contract import Turn
from sailplane.managed.annotations import EXTERNAL_NAME, IDENTITY
from sailplane.managed.connection import connection_write
from sailplane.managed.contract import External
from sailplane.managed.lifecycle.calls import announcing, log_write
from sailplane.managed.lifecycle.decisions import Delete, Found
from sailplane.managed.lifecycle.stages import Reason, stage
from sailplane.managed.lifecycle.writer import ObjectWriter
from sailplane.managed.settings import ManagedSettings
from sailplane.secret_stores.publishing import Stores, announcement

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Actor:
    settings: ManagedSettings
    turn: Turn
    writer: ObjectWriter
    stores: Stores

    async def publish(self, details: Mapping[str, bytes]) -> None:
        with stage(Reason.CANNOT_PUBLISH):
            if write := await connection_write(self.writer.obj, details, self.turn):
                await self.turn.perform(write)
            if await self.stores.publish(self.writer.obj, details, self.turn):
                await self.writer.patch_until_stored(announcement())

    async def update(self, external: External, found: Found) -> Mapping[str, bytes]:
        """Returns the connection details as they are afterwards."""
        before = {change.path: change.before for change in found.observation.changes}
        after = {change.path: change.after for change in found.observation.changes}
        log_write(self.writer, "update", self._cause_of_update(), found.desired, before, after)
        async with self.turn.long_call():
            with stage(Reason.CANNOT_UPDATE):
                facts = await external.update(found.desired)
            self.writer.event(Reason.UPDATED, f"Updated {', '.join(after)} in the cloud.")
            self.writer.observed(facts.at_provider)
            kept = found.kept.updated(facts)
            changes = dict(kept.annotations())
            if kept.name == found.kept.name:
                # The user may have pointed the object elsewhere while the call ran.
                del changes[EXTERNAL_NAME]
            if facts.identity != found.observation.facts.identity:
                # The update has renamed the resource. The next decision records its new identity.
                changes[IDENTITY] = None
            await self.writer.patch_until_stored(changes)
            with stage(Reason.CANNOT_STORE):
                await self.writer.keep_secrets(kept)
        return facts.connection_details

    async def delete(self, external: External, decision: Delete) -> None:
        desired, is_replacement = decision.found.desired, decision.cause is Cause.REPLACED
        with stage(Reason.CANNOT_DELETE):
            if is_replacement:
                # After a crash, the status is what tells this deletion from a resource that has vanished.
                await self.writer.write_status()
            # A stale object may lack a policy that orphans the resource, or have a successor of the same name.
            await self.writer.confirm()
        cause = "a replacement was approved" if is_replacement else "the object was deleted"
        log_write(self.writer, "delete", cause, desired, dig(self.writer.obj, "status", "atProvider"), None)
        async with self.turn.long_call(), announcing(self.writer, self.settings.announce_after):
            with stage(Reason.CANNOT_DELETE):
                await external.delete(desired)
        log.info("Deleted in the cloud", object=str(self.writer.ref), external_name=desired.external_name)
        self.writer.event(Reason.DELETED, f"Asked the cloud to delete {desired.external_name}.")

    def _cause_of_update(self) -> str:
        obj = self.writer.obj
        is_edited = dig(obj, "status", "observedGeneration") != dig(obj, "metadata", "generation")
        return "the spec changed" if is_edited else "the cloud or a Secret changed"
