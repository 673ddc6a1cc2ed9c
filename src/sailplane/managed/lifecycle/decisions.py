"""The possible decisions about a managed resource, as values."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

from sailplane.api.conditions import Condition, reconcile_error
from sailplane.api.objects import Obj
from sailplane.api.safety.destruction import Cause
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

    def preceded_by(self, earlier: "Report") -> Self:
        return replace(
            self,
            conditions=(*earlier.conditions, *self.conditions),
            events=(*earlier.events, *self.events),
            cleared=(*earlier.cleared, *self.cleared),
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
class Prepare:
    """Perform the writes to Kubernetes, and decide again."""

    obj: Obj
    report: Report
    writes: Sequence[Write] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Create:
    obj: Obj
    report: Report
    desired: Desired


@dataclass(frozen=True, slots=True)
class Keep:
    """Leave the resource as it is, and publish what is known of it."""

    obj: Obj
    report: Report
    found: Found


@dataclass(frozen=True, slots=True)
class Update:
    obj: Obj
    report: Report
    found: Found


@dataclass(frozen=True, slots=True)
class Delete:
    """Delete the resource. Once it is absent, a later decision releases the object or creates the replacement."""

    obj: Obj
    report: Report
    found: Found
    cause: Cause


@dataclass(frozen=True, slots=True)
class Wait:
    """Do nothing in the cloud, for the reason that the report gives."""

    obj: Obj
    report: Report


@dataclass(frozen=True, slots=True)
class Release:
    """Remove the finalizer, and leave the cloud as it is."""

    obj: Obj
    report: Report = Report()


Decision: TypeAlias = Prepare | Create | Keep | Update | Delete | Wait | Release


def refusal(
    reason: Reason, message: str, *others: Condition, requeue_after: float | None = None, failed: bool = False
) -> Report:
    conditions = (*others, reconcile_error(message))
    return Report(conditions, ((reason, message),), requeue_after=requeue_after, failed=failed)


def show(value: object, longest: int = 200) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= longest else f"{text[:longest]}..."


def describe(changes: Sequence[Change]) -> str:
    return "; ".join(f"{c.path} from {show(c.before)} to {show(c.after)}" for c in changes)
