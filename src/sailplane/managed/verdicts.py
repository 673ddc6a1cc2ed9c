"""What deciding code concludes about a managed resource, as values."""

import enum
import json
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from sailplane.api.conditions import Condition, reconcile_error
from sailplane.api.failures import Conflict, Forbidden
from sailplane.api.objects import Obj
from sailplane.api.writes import Write
from sailplane.errors import SailplaneError
from sailplane.managed.contract import Desired, Observation
from sailplane.managed.memory import Kept


class Action(enum.Enum):
    NONE = "left alone"
    PREPARE = "prepared for"
    """Perform the decision's writes, and decide again."""

    CREATE = "created"
    UPDATE = "updated"
    DELETE = "deleted"
    REPLACE = "replaced"
    """Delete the resource. The next decision finds it absent."""

    RELEASE = "released"
    """Remove the finalizer, and leave the cloud as it is."""

    @property
    def changes_cloud(self) -> bool:
        return self in (Action.CREATE, Action.UPDATE, Action.DELETE, Action.REPLACE)


class Reason(enum.StrEnum):
    """The reasons of events, which are upstream's where it has them."""

    CANNOT_CONNECT = "CannotConnectToProvider"
    CANNOT_INITIALIZE = "CannotInitializeManagedResource"
    CANNOT_RESOLVE = "CannotResolveResourceReferences"
    CANNOT_OBSERVE = "CannotObserveExternalResource"
    CANNOT_CREATE = "CannotCreateExternalResource"
    CANNOT_UPDATE = "CannotUpdateExternalResource"
    CANNOT_DELETE = "CannotDeleteExternalResource"
    CANNOT_PUBLISH = "CannotPublishConnectionDetails"
    CANNOT_STORE = "CannotUpdateManagedResource"
    INVALID_POLICY = "CannotUseInvalidManagementPolicy"
    READ_ONLY = "CannotChangeReadOnlyResource"
    CREATED = "CreatedExternalResource"
    UPDATED = "UpdatedExternalResource"
    DELETED = "DeletedExternalResource"
    PENDING = "PendingExternalResource"
    PAUSED = "ReconciliationPaused"

    @property
    def is_warning(self) -> bool:
        return self.startswith("Cannot")


@dataclass(frozen=True, slots=True)
class Verdict:
    action: Action = Action.NONE
    conditions: tuple[Condition, ...] = ()
    event: tuple[Reason, str] | None = None
    look_again: float | None = None
    """Seconds until the next look. With None, only a change in Kubernetes brings one."""
    failed: bool = False
    """Whether to try again with backoff."""


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    obj: Obj
    """The object as it should be stored before the action: resolved, late-initialized and annotated."""
    desired: Desired | None = None
    """What to hand to the provider for the action."""
    observation: Observation | None = None
    kept: Kept | None = field(default=None, repr=False)
    """What to keep about a resource that was found and is to stay."""

    writes: Sequence[Write] = field(default=(), repr=False)


def show(value: object, longest: int = 200) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= longest else f"{text[:longest]}..."


def refusal(
    reason: Reason, message: str, *others: Condition, look_again: float | None = None, failed: bool = False
) -> Verdict:
    return Verdict(Action.NONE, (*others, reconcile_error(message)), (reason, message), look_again, failed)


class ObjectGone(Exception):
    """The object was removed during the turn."""


class KindGone(ObjectGone):
    """Its version is no longer served. It may live on in another."""


class StageFailed(Exception):
    """A failure, with the stage that it belongs to. Its texts have not been scrubbed of secrets yet."""

    def __init__(self, reason: Reason, message: str, trace: str = "", *, is_forbidden: bool = False) -> None:
        super().__init__(message)
        self.is_forbidden = is_forbidden
        """Whether the API server refused for want of a permission."""
        self.reason = reason
        self.trace = trace


@contextmanager
def stage(reason: Reason) -> Iterator[None]:
    """Attribute failures to a stage. A `Conflict` is none: it only asks for a fresh turn."""
    try:
        yield
    except (Conflict, ObjectGone, StageFailed):
        raise
    except SailplaneError as error:
        raise StageFailed(reason, str(error), is_forbidden=isinstance(error, Forbidden)) from None
    except Exception as error:
        message = f"Unexpected {type(error).__name__}: {error}"
        raise StageFailed(reason, message, traceback.format_exc()) from None
