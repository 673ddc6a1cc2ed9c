"""Checks a provider's proposed changes against the field rules, and has it compare again without forbidden changes."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from sailplane.api.objects import Obj
from sailplane.api.policies import Policies
from sailplane.engine.contract import ReconcileReader
from sailplane.errors import SailplaneError
from sailplane.managed.contract import Desired, FieldPattern, ManagedKind, Observation
from sailplane.managed.fields import rules
from sailplane.managed.fields.owners import FieldOwners
from sailplane.managed.fields.paths import overlap
from sailplane.managed.fields.risky_resets import whole_field
from sailplane.managed.lifecycle.decisions import Found

# Each observation can reveal one thing: late-initialized values that the user now sets, impossible resets, or resets
# that need approval. The last one confirms that nothing is left.
_MAX_OBSERVATIONS = 5


async def claims_among(
    obj: Obj, paths: Sequence[FieldPattern], reader: ReconcileReader
) -> list[FieldPattern]:
    """Which of the late-initialized `paths` a manifest now sets too. Only managedFields show this for equal values."""
    if not paths:
        return []
    owners = await FieldOwners.of(obj, reader)
    return [path for path in paths if owners.is_applied(("spec", "forProvider", *path))]


async def reviewed(
    draft: Obj,
    found: Found,
    kind: ManagedKind,
    reader: ReconcileReader,
    observe: Callable[[Desired], Awaitable[Observation | None]],
) -> tuple[Obj, Found]:
    """Observe again until the proposed changes obey the field rules. Returns the draft and the last observation.

    The provider's own observation is returned, so that an update sends exactly the changes that it lists.
    """
    may_update = Policies.of(draft).update
    for _ in range(_MAX_OBSERVATIONS):
        desired, observation = found.desired, found.observation
        overwritten = rules.overwritten(draft, observation.late_init, kind)
        if claimed := await claims_among(draft, overwritten, reader):
            draft = rules.claimed_by_user(draft, claimed)
            desired = replace(desired, filled=rules.filled_in(draft))
        elif stuck := rules.irreversible(observation, desired.removed):
            desired = replace(desired, removed=[path for path in desired.removed if path not in stuck])
        else:
            guarded = rules.guarded(observation, desired.parameters, kind) if may_update else []
            held = rules.held(draft, [*found.held.changes, *guarded])
            if not (guarded and held.changes):
                return draft, replace(found, uses_approval=bool(guarded))
            places = [whole_field(rules.location_of(each), kind) for each in guarded]
            if all(place in desired.ignored for place in places):
                # The provider still reports these changes although they are ignored, so the whole update waits.
                return draft, replace(found, observation=replace(observation, changes=()))
            # A removed block is held as a whole, so that none of it is reset ahead of the rest.
            waiting = [path for path in desired.removed if any(overlap(path, at) for at in places)]
            removed = [path for path in desired.removed if path not in waiting]
            desired = replace(desired, ignored=[*desired.ignored, *places], removed=removed)
            found = replace(found, held=held)
        if (again := await observe(desired)) is None:
            break
        found = replace(found, desired=desired, observation=again, stored=found.stored.updated(again.state))
    raise SailplaneError(
        "The resource keeps changing while it is compared, so nothing is sent. It is tried again."
    )
