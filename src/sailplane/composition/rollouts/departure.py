"""Keeps an outdated cache from sending an XR back from the revision to which a rollout has just moved it."""

from dataclasses import replace

from sailplane.api.composites import Composite
from sailplane.api.errors import Conflict
from sailplane.api.kinds import COMPOSITION_REVISION
from sailplane.api.writes import Patch
from sailplane.composition.revisions import what_is_selected_by
from sailplane.composition.rollouts.admission import Admission
from sailplane.engine.contract import ReconcileReader


async def confirm_departure(xr: Composite, write: Patch, reader: ReconcileReader) -> None:
    """Raise `Conflict` if the patch takes the XR off that revision, and the cache shows the revision as it is not."""
    admission, field = Admission.of(xr.obj), ("compositionRevisionRef", "name")
    if (
        admission
        and xr.machinery(*field) == admission.revision
        and replace(xr, obj=write.changes).machinery(*field)
    ):
        cached = await reader.untracked.get(COMPOSITION_REVISION, admission.revision)
        live = await reader.get_live(COMPOSITION_REVISION, admission.revision)
        if live and what_is_selected_by(live) != what_is_selected_by(cached or {}):
            raise Conflict(f"The CompositionRevision {admission.revision} has changed", code=409)
