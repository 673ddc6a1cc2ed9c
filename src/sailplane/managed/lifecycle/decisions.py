"""The possible decisions about a managed resource, as values."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

from sailplane.api.conditions import Condition, reconcile_error
from sailplane.api.objects import Obj
from sailplane.api.safety.destruction import AwaitedApproval, Cause
from sailplane.api.writes import Write
from sailplane.managed.contract import Change, Desired, Observation
from sailplane.managed.fields.rules import HeldResets
from sailplane.managed.lifecycle.stages import Reason
from sailplane.managed.saved_state import StoredState


@dataclass(frozen=True, slots=True)
class Report:
    """The conditions and events to publish, and when to reconcile again."""

    conditions: tuple[Condition, ...] = ()
    events: tuple[tuple[Reason, str], ...] = ()
    """The last event describes the decision. Earlier ones report what was noticed on the way to it."""
    cleared: tuple[str, ...] = ()
    """The types of the conditions that no longer apply."""
    requeue_after: float | None = None
    """Seconds until the next reconcile. With None, only a change in Kubernetes triggers one."""
    failed: bool = False
    """Whether to try again with backoff."""
    awaited: AwaitedApproval | None = None
    """The approval that the refusal asks for, if nothing else stands in the way."""

    def awaiting(self, approval: AwaitedApproval | None) -> Self:
        return replace(self, awaited=approval)

    def preceded_by(self, earlier: "Report") -> Self:
        return replace(
            self,
            conditions=(*earlier.conditions, *self.conditions),
            events=(*earlier.events, *self.events),
            cleared=(*earlier.cleared, *self.cleared),
            awaited=self.awaited or earlier.awaited,
        )


@dataclass(frozen=True, slots=True)
class Found:
    """A resource that exists, and that the object owns or observes."""

    desired: Desired
    observation: Observation
    stored: StoredState = field(repr=False)
    held: HeldResets = field(default_factory=HeldResets)
    """Changes that the observation leaves out, because they wait for an approval."""
    uses_approval: bool = False
    """Whether the observation has changes that were approved."""


@dataclass(frozen=True, slots=True)
class _Decision:
    obj: Obj
    """The object as it must be stored before anything else is done: resolved, late-initialized and annotated."""
    report: Report


@dataclass(frozen=True, slots=True)
class Prepare(_Decision):
    """Perform the writes to Kubernetes, and decide again."""

    writes: Sequence[Write] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Create(_Decision):
    desired: Desired


@dataclass(frozen=True, slots=True)
class Keep(_Decision):
    """Leave the resource as it is, and publish its state and connection details."""

    found: Found


@dataclass(frozen=True, slots=True)
class Update(_Decision):
    found: Found


@dataclass(frozen=True, slots=True)
class Delete(_Decision):
    """Delete the resource. Once it is absent, a later decision releases the object or creates the replacement."""

    found: Found
    cause: Cause


class Wait(_Decision):
    """Do nothing in the cloud, for the reason that the report gives."""


@dataclass(frozen=True, slots=True)
class Release(_Decision):
    """Remove the finalizer, and leave the cloud as it is."""

    report: Report = Report()


Decision: TypeAlias = Prepare | Create | Keep | Update | Delete | Wait | Release


def refusal(
    reason: Reason, message: str, *others: Condition, requeue_after: float | None = None, failed: bool = False
) -> Report:
    """A report of Synced=False and an event, both with this message, plus any `others` conditions."""
    conditions = (*others, reconcile_error(message))
    return Report(conditions, ((reason, message),), requeue_after=requeue_after, failed=failed)


def pending(message: str, *conditions: Condition, requeue_after: float | None = None) -> Report:
    """A report of a wait that is no error."""
    return Report(conditions, ((Reason.PENDING, message),), requeue_after=requeue_after)


def show(value: object, longest: int = 200) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= longest else f"{text[:longest]}..."


def describe(changes: Sequence[Change]) -> str:
    return "; ".join(f"{c.path} from {show(c.before)} to {show(c.after)}" for c in changes)
