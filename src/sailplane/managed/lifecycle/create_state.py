"""The state of a resource's create, and every transition of it.

The state is stored in Crossplane's three annotations, so that either control plane can take over from the other.
They describe the latest attempt only. Their times are whole seconds, too coarse to order two attempts, so sending
a create removes the outcome of the one before. The Ready condition tells whether the resource has been seen since.
"""

import enum
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from sailplane.api.conditions import READY, find_condition, is_true
from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.clock import parse_timestamp, timestamp
from sailplane.managed.annotations import (
    CREATE_FAILED,
    CREATE_INTERRUPTED,
    CREATE_PENDING,
    CREATE_SUCCEEDED,
    Annotations,
)


class State(enum.Enum):
    NEVER = enum.auto()
    """No create is on record."""
    PENDING = enum.auto()
    """A create may have been sent, and its outcome is not known."""
    FAILED = enum.auto()
    """The cloud refused the create, and made nothing."""
    UNSEEN = enum.auto()
    """The create made a resource, which no read has shown yet."""
    SEEN = enum.auto()
    """A read has shown the resource, whether it was created or adopted."""


class Event(enum.Enum):
    SENT = enum.auto()
    """A create is about to be sent."""
    SUCCEEDED = enum.auto()
    HALF_SUCCEEDED = enum.auto()
    """The create failed, but left a resource behind."""
    REFUSED = enum.auto()
    INTERRUPTED = enum.auto()
    """A later reconcile has noticed that the create ended without an outcome."""
    FOUND = enum.auto()
    LOST = enum.auto()
    """The resource that was created is gone, or is no longer this object's."""


@dataclass(frozen=True, slots=True)
class Transition:
    event: Event
    sources: Collection[State]
    target: State
    stamps: Collection[str] = ()
    """The annotations that get the current time."""
    removes: Collection[str] = ()


_OUTCOMES = (CREATE_SUCCEEDED, CREATE_FAILED, CREATE_INTERRUPTED)
_ANY = tuple(State)

TRANSITIONS = (
    Transition(Event.SENT, _ANY, State.PENDING, [CREATE_PENDING], _OUTCOMES),
    # A success is recorded from any state, because someone may have edited the annotations during the create.
    Transition(Event.SUCCEEDED, _ANY, State.UNSEEN, [CREATE_SUCCEEDED], [CREATE_INTERRUPTED]),
    Transition(
        Event.HALF_SUCCEEDED, _ANY, State.UNSEEN, [CREATE_SUCCEEDED, CREATE_FAILED], [CREATE_INTERRUPTED]
    ),
    Transition(
        Event.REFUSED, [State.NEVER, State.PENDING], State.FAILED, [CREATE_FAILED], [CREATE_INTERRUPTED]
    ),
    Transition(Event.INTERRUPTED, [State.PENDING], State.PENDING, [CREATE_INTERRUPTED]),
    Transition(Event.FOUND, [State.PENDING], State.SEEN, [CREATE_SUCCEEDED], [CREATE_INTERRUPTED]),
    Transition(Event.FOUND, [State.NEVER, State.FAILED, State.UNSEEN, State.SEEN], State.SEEN),
    Transition(Event.LOST, [State.UNSEEN, State.SEEN], State.NEVER, removes=[CREATE_PENDING, *_OUTCOMES]),
)


@dataclass(frozen=True, slots=True)
class Creation:
    state: State
    sent_at: datetime | None = None
    succeeded_at: datetime | None = None
    failed_at: datetime | None = None
    interrupted_at: datetime | None = None

    @classmethod
    def of(cls, obj: Obj) -> Self:
        annotations = annotations_of(obj)
        sent, succeeded, failed, interrupted = (
            parse_timestamp(annotations.get(name)) for name in (CREATE_PENDING, *_OUTCOMES)
        )
        has_outcome = any(sent is None or outcome >= sent for outcome in (succeeded, failed) if outcome)
        if CREATE_PENDING in annotations and not has_outcome:
            state = State.PENDING
        elif is_true(obj, READY) or dig(find_condition(obj, READY), "reason") in ("Unavailable", "Deleting"):
            state = State.SEEN
        elif CREATE_SUCCEEDED in annotations:
            state = State.UNSEEN
        else:
            state = State.FAILED if CREATE_FAILED in annotations else State.NEVER
        # Crossplane does not clear the interrupted annotation, so one from before the latest create is ignored.
        if interrupted and sent and interrupted < sent:
            interrupted = None
        return cls(state, sent, succeeded, failed, interrupted)

    def after(self, event: Event, now: datetime) -> Annotations:
        """The annotation changes that record the event. Empty if `TRANSITIONS` has no entry for it in this state."""
        for transition in TRANSITIONS:
            if transition.event is event and self.state in transition.sources:
                # The end of a create is never dated before its start, even if the clock was set back.
                moment = now if event is Event.SENT else max(now, self.sent_at or now)
                return dict.fromkeys(transition.removes) | dict.fromkeys(transition.stamps, timestamp(moment))
        return {}

    def may_yet_appear(self, now: datetime, grace: float) -> bool:
        """Whether the create is so recent that not finding its resource proves nothing.

        The grace period applies even after a read has shown the resource, as the next read may reach a lagging server.
        For an interrupted create, it starts when that was noticed, since the create may have run until then.
        """
        since = self.interrupted_at or now if self.state is State.PENDING else self.succeeded_at
        return since is not None and (now - since).total_seconds() < grace
