"""A rollout's state, which is part of its CompositionRevision's status."""

from typing import Annotated, Literal, Self, TypeAlias

from sailplane import clock
from sailplane.api.objects import Obj, Ref, dig
from sailplane.api.schemas.model_crds import ATOMIC_LIST, Model, Time, decode

_LONGEST_REASON = 1000

Phase: TypeAlias = Literal[
    "Pending",
    "Planning",
    "AwaitingApproval",
    "Progressing",
    "Pausing",
    "Halted",
    "Complete",
    "Superseded",
    "Undoing",
    "Undone",
]


class RolloutPlan(Model):
    """What the revision would do to all of its XRs."""

    time: Annotated[Time, "When it was made."]
    summary: Annotated[str, "The totals, in one line."]
    complete: Annotated[bool, "False if some part could not be planned."]
    details: Annotated[str, "The changes, as sailplane plan prints them. A long text is cut."]

    @classmethod
    def failed(cls, reason: str) -> Self:
        summary = "The plan is incomplete: it failed, so nothing is known of the revision's effect."
        return cls(clock.timestamp(clock.now()), summary, False, reason[:_LONGEST_REASON])


class Rollout(Model, omit_defaults=False):
    """How far the revision has reached its XRs."""

    revision: Annotated[int, "The spec.revision that this is about."]
    phase: Annotated[Phase, "What it is doing."]
    message: Annotated[str | None, "The same, for people."] = None
    since: Annotated[Time | None, "When the phase began, or XRs were last admitted."] = None
    waves: Annotated[list[str], "The waves, as they were when the first began.", ATOMIC_LIST] = []
    wave: Annotated[int, "The present wave, counted from 1."] = 0
    admitted: Annotated[int, "How many XRs the waves have admitted."] = 0
    moving: Annotated[list[str], "The XRs that were admitted last, while the wave is open.", ATOMIC_LIST] = []
    updated: Annotated[int, "How many XRs have the revision, until the rollout is complete."] = 0
    total: Annotated[int, "How many XRs are to have it, until the rollout is complete."] = 0
    progress: Annotated[str | None, "Those two counts, for kubectl."] = None
    failing_since: Annotated[Time | None, "Since when admitted XRs have been failing."] = None
    unhealthy_seconds: Annotated[int, "How long the wave was unhealthy before the present phase."] = 0
    halts: Annotated[int, "How often it has halted."] = 0
    approval: Annotated[str | None, "The value of sailplane.dev/rollout-approved that it waits for."] = None
    plan: RolloutPlan | None = None

    @classmethod
    def of(cls, revision: Obj) -> Self:
        """The state of the revision's present rollout. A status from before it was renumbered does not count."""
        number, stored = dig(revision, "spec", "revision") or 0, dig(revision, "status", "rollout")
        if dig(stored, "revision") != number:
            return cls(number, "Pending")
        return decode(stored, cls, str(Ref.of(revision)), "status.rollout")
