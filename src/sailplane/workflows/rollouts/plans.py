"""The plan that a rollout publishes on its revision."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from sailplane import clock
from sailplane.api.kinds import COMPOSITION_REVISION
from sailplane.api.models.rollouts import RolloutPlan
from sailplane.api.objects import Obj, Ref, labels_of
from sailplane.api.redaction import HIDDEN
from sailplane.composition.revisions import NAME_LABEL
from sailplane.errors import SailplaneError
from sailplane.formats.unknown import SHOWN
from sailplane.kube.client import Client
from sailplane.managed.parameters import strings_in
from sailplane.workflows.plan import planner, printing
from sailplane.workflows.plan.results import Change, Plan
from sailplane.workflows.plan.settings import PlanSettings

LONGEST_DETAILS = 32_000
"""In bytes. Each write of the revision's status carries the text again."""
WITHHELD = "(withheld)"
_QUOTED = 12


async def plan_revision(
    client: Client, settings: PlanSettings, revision: Obj, xrs: Sequence[Ref]
) -> RolloutPlan:
    try:
        plan = await planner.plan(client, [], settings, only=[Ref.of(revision), *xrs])
        selector = f"{NAME_LABEL}={labels_of(revision)[NAME_LABEL]}"
        history = (await client.list(COMPOSITION_REVISION, None, selector)).items
    except SailplaneError as error:
        return RolloutPlan.failed(str(error))
    _withhold_values(plan, history)
    details = printing.within(
        plan, LONGEST_DETAILS, "sailplane plan --full, before the Composition is applied"
    )
    return RolloutPlan(clock.timestamp(clock.now()), printing.summary(plan), not plan.unknown, details)


def _withhold_values(plan: Plan, revisions: Sequence[Obj]) -> None:
    """Keep only the texts that stand in the revisions anyway.

    The plan has redacted the secrets that it knows of. But it was made with the controller's access, and far more
    people may read a revision than may read each team's XRs, Secrets and resources.
    """
    public = "\n".join([HIDDEN, SHOWN, *(text for each in revisions for text in strings_in(each["spec"]))])
    is_public = cache(public.__contains__)
    for change in plan.changes:
        _withhold_in(change, is_public)


def _withhold_in(change: Change, is_public: Callable[[str], bool]) -> None:
    withheld: set[str] = set()

    def shown(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: shown(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(shown, value))
        if isinstance(value, str) and not is_public(value):
            withheld.add(value)
            return WITHHELD
        return value

    change.effects = shown(change.effects)
    for field in (*change.fields, *change.drift):
        before, after = shown(field.before), shown(field.after)
        # Two values that are both withheld must not look like no change.
        looks_equal = before == after and field.before != field.after
        field.before, field.after = before, "(withheld, changed)" if looks_equal else after
    # A note may quote a value, whole or cut short, as one about a field that cannot be changed does.
    starts = {each[:_QUOTED] for text in withheld for each in (text, json.dumps(text)[1:-1])}
    change.notes = [_without(note, starts) for note in change.notes]


def _without(note: str, starts: set[str]) -> str:
    """The note up to the first place where it quotes a withheld value."""
    places = [at for each in starts if (at := note.find(each)) >= 0]
    return note[: min(places)] + WITHHELD if places else note
