"""The one rule on what may be destroyed.

Data is destroyed only when a user deletes its object, or the claim, XR or namespace above it, or approves that
specific deletion. Every code path that destroys something calls `objection` first, and so does `plan`.
"""

import enum
import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass

from sailplane.api.objects import Obj, Ref, annotations_of, dig, is_deleting, name_of, uid_of
from sailplane.api.policies import Policies
from sailplane.api.safety.protection import protection_of
from sailplane.api.usages import IN_USE

APPROVE_DELETION = "sailplane.dev/approve-deletion"
APPROVE_REPLACEMENT = "sailplane.dev/approve-replacement"
APPROVED_BY_PLAN = "sailplane.dev/approved-by-plan"
"""Repeats the approval values that `apply --plan` has given.

They still count if a Composition or a GitOps tool puts its own value back into the approval's annotation, and one that
has done its work is not mistaken for a typo.
"""


class Cause(enum.Enum):
    """Why something is about to be destroyed."""

    DELETED = enum.auto()
    """Someone deleted the object, or the claim, XR or namespace above it."""
    DEFINITION = enum.auto()
    """The object's CRD, XRD or package is being deleted, or a schema edit would prune one of the object's values."""
    DROPPED = enum.auto()
    """The pipeline of its XR no longer returns this composed resource."""
    REPLACED = enum.auto()
    """An immutable field was edited, so the external resource must be replaced."""
    RESET = enum.auto()
    """A manifest edit could lose data: it removes a field that guards data, or an item of a list that holds data."""
    SUPERSEDED = enum.auto()
    """An immutable field was edited, and the kind loses no data when it is replaced."""
    UNDONE = enum.auto()
    """The object was deleted while its create was in flight, so the new external resource has no owner."""
    COPY = enum.auto()
    """A create produced this external resource as a duplicate of the one that the object keeps."""


class Ground(enum.Enum):
    """Why a destruction is refused."""

    FOREIGN = enum.auto()
    ORPHANED = enum.auto()
    PROTECTED = enum.auto()
    UNAPPROVED = enum.auto()


@dataclass(frozen=True, slots=True)
class Approval:
    """The value that approves one destruction, and the values that a user has given."""

    needed: str
    given: Collection[str] = ()
    annotation: str = APPROVE_DELETION
    place: str = ""
    """Where to put the annotation, such as `on the claim`. Empty for the object that shows the message."""
    on: Obj | None = None
    """The object that takes the annotation, if that is not the one that would be destroyed."""


@dataclass(frozen=True, slots=True)
class AwaitedApproval:
    """The annotation that would let a refused change go ahead, and the object to put it on."""

    annotation: str
    value: str
    on: Ref


@dataclass(frozen=True, slots=True)
class Destruction:
    obj: Obj
    cause: Cause
    holds_data: bool = True
    """Also true if a descendant holds data. Callers pass False for an object that is marked as disposable."""
    is_ours: bool = True
    policies: Policies | None = None
    """Set if the external resource would be destroyed, and not only the Kubernetes object."""
    approval: Approval | None = None


@dataclass(frozen=True, slots=True)
class Objection:
    ground: Ground
    message: str
    """Whole sentences that say why the destruction is refused, and how to allow it."""
    awaited: AwaitedApproval | None = None
    """Set if an approval is all that is missing."""


def objection(case: Destruction) -> Objection | None:
    """Why the destruction is refused, or None if it is allowed. The first rule that matches decides."""
    if not case.is_ours:
        return Objection(Ground.FOREIGN, "It is not provably this object's.")
    if case.cause is Cause.COPY:
        return None
    if case.policies and not case.policies.delete:
        return Objection(Ground.ORPHANED, "Its policies do not allow a deletion.")
    if protection := protection_of(case.obj):
        return Objection(Ground.PROTECTED, protection)
    if not _needs_approval(case):
        return None
    approval = case.approval
    if approval is None:
        return Objection(Ground.UNAPPROVED, "Nobody has approved that.")
    if approval.needed in approval.given:
        return None
    place = f" {approval.place}" if approval.place else ""
    stale = f"The annotation {approval.annotation} approves another change. " if approval.given else ""
    return Objection(
        Ground.UNAPPROVED,
        f"{stale}To approve it, set the annotation {approval.annotation}={approval.needed}{place}.",
        AwaitedApproval(approval.annotation, approval.needed, Ref.of(approval.on or case.obj)),
    )


def _needs_approval(case: Destruction) -> bool:
    if case.cause is Cause.DEFINITION:
        # Kubernetes deletes the objects of a CRD without asking the webhook that enforces a Usage.
        return case.holds_data or dig(case.obj, "metadata", "labels", IN_USE) is not None
    return case.cause in (Cause.REPLACED, Cause.RESET) or (case.cause is Cause.DROPPED and case.holds_data)


def token(prefix: str, *subject: object) -> str:
    """An approval value that is specific to `subject`. The prefix, a letter, keeps YAML from reading it as a number."""
    return prefix + hashlib.sha256(repr(list(subject)).encode()).hexdigest()[:12]


def approvals_on(*objects: Obj | None, annotation: str = APPROVE_DELETION) -> list[str]:
    """The approval values on the objects. One annotation may hold several, separated by commas or white space."""
    annotated = (found for each in objects if each and annotation in (found := annotations_of(each)))
    texts = (f"{each[annotation]} {each.get(APPROVED_BY_PLAN, '')}" for each in annotated)
    return list(dict.fromkeys(word for text in texts for word in values_in(text)))


def values_in(annotation: str) -> list[str]:
    return re.findall(r"[^\s,]+", annotation)


def is_deleted_with_crd(obj: Obj, crd: Obj | None) -> bool:
    """Whether the object is being deleted only because its CRD is. Such deletions bypass admission webhooks."""
    if not (crd and is_deleting(crd) and is_deleting(obj)):
        return False
    # The timestamps have one format, so they compare as strings. A tie within one second counts as a cascade.
    return bool(obj["metadata"]["deletionTimestamp"] >= crd["metadata"]["deletionTimestamp"])


def kind_approval(obj: Obj, crd: Obj) -> Approval:
    """The approval for deleting an object together with its CRD. It may be given on the object or on the CRD.

    The webhook that guards definitions asks for `<this token>-<digest of the objects at risk>`. The objects are then
    deleted one by one, which changes the digest, so a controller can check only the token.
    """
    given = [each.partition("-")[0] for each in approvals_on(obj, crd)]
    return Approval(token("k", uid_of(crd)), given, place=f"on this object or on the CRD {name_of(crd)}")
