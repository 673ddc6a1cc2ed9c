"""Comparing a resource with its manifest, under the rules of `managed/fields/rules.py`.

A resource that matches its manifest costs one call to the plugin's plan, or two if the cloud has values that the
manifest lacks. Further calls are made only when something differs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sailplane.api.conditions import ENFORCED, find_condition
from sailplane.api.objects import Obj, dig
from sailplane.api.policies import Policies
from sailplane.formats import fieldpath
from sailplane.formats.credentials import holders_in, holds_credentials
from sailplane.managed.contract import Change
from sailplane.managed.fields.paths import without
from sailplane.managed.fields.rules import location_of
from sailplane.managed.fields.status import DEFERRED
from sailplane.terraform.catalog.fields import attribute_names, manifest_path, to_manifest
from sailplane.terraform.diff.late_init_probes import (
    accepted_values,
    changed_in_cloud,
    cloud_controlled,
    in_conflict,
)
from sailplane.terraform.diff.planner import Planner, PlanResult
from sailplane.terraform.plugin.values import State


@dataclass(frozen=True, slots=True)
class Comparison:
    planned: PlanResult
    late_init: Obj
    deferred: Sequence[Change]
    downgrades: Sequence[Change]


async def compare(planner: Planner, state: State) -> Comparison:
    desired, fields = planner.desired, planner.row.fields
    moved = changed_in_cloud(planner, state)
    tops = [path for path in desired.filled if len(path) == 1 and path not in moved]
    unchanged = [names for path in tops if (names := attribute_names(path, fields))]
    planned = await planner.plan(state, desired.parameters, unchanged)

    chosen = await cloud_controlled(planner, state) if desired.filled and (planned.changes or moved) else []
    dropped = await in_conflict(planner, chosen) if planned.changes else []
    parameters = without(desired.parameters, [*chosen, *dropped])
    if chosen or dropped:
        planned = await planner.plan(state, parameters, unchanged)
    if conflicting := await planner.conflicting(planned):
        planned = await planner.plan(state, parameters, unchanged, conflicting)

    deferred = []
    # If a user reverts a deferred edit there is no diff, but the pending value must still be cancelled.
    was_waiting = dig(find_condition(desired.obj, ENFORCED), "reason") == DEFERRED
    if (planned.changes or was_waiting) and (pending := await planner.cloud.pending(state.values)):
        # Diff against the state with its pending values, so that no change is sent twice.
        at_present = planned.changes
        upcoming = replace(state, values=state.values | pending)
        planned = await planner.plan(upcoming, parameters, unchanged, conflicting)
        if planned.changes and not pending.keys().isdisjoint(address := planner.cloud.addressed_by):
            # Until a rename has happened, an update under the new name would reach nothing, or another resource.
            pending = {name: value for name, value in pending.items() if name not in address}
            upcoming = replace(state, values=state.values | pending)
            planned = await planner.plan(upcoming, parameters, unchanged, conflicting)
        waiting = {name for name, each in fields.items() if each.terraform in pending}
        left = {each.path for each in planned.changes}
        deferred = [each for each in at_present if each.path not in left and _top_field(each) in waiting]

    patch = await _new_values(planner, state, planned) if Policies.of(desired.obj).late_initialize else {}
    for path in (*dropped, *(path for path in chosen if path in moved)):
        follows = path in chosen and not holds_credentials(moved[path], path[-1])
        fieldpath.put(patch, path, moved[path] if follows else None)
    downgrades = [
        Change(manifest_path(tuple(path.split(".")), fields), found, wanted)
        for path, (found, wanted) in planner.cloud.downgrades(planned.config, state.values).items()
    ]
    downgrades = [each for each in downgrades if not fieldpath.lies_in(location_of(each), desired.ignored)]
    return Comparison(planned, patch, deferred, downgrades)


async def _new_values(planner: Planner, state: State, planned: PlanResult) -> Obj:
    """The late-initialization patch. It skips fields that are about to change, so as not to pin their old values."""
    desired = planner.desired
    busy = {*((_top_field(each),) for each in planned.changes), *desired.removed, *desired.filled}
    # A field with a credential is skipped as a whole. A map or a list without it would remove it from the cloud.
    observed = to_manifest(state.values, planner.row.fields, planner.block)
    busy |= {(str(each.path[0]),) for each in holders_in(observed)}
    zeros = {name: value for name, value in planned.zeros.items() if (name,) not in busy}
    return zeros | await accepted_values(planner, state, busy)


def _top_field(change: Change) -> str:
    return str(next(iter(location_of(change)), ""))
