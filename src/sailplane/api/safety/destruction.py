"""The one rule on what may be destroyed.

Data goes only when someone deletes its object, or the claim, XR or namespace above it, or approves that very
deletion. Every path that destroys something asks `objection` first, and so does a plan.
"""

import enum
import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass

from sailplane.api.objects import Obj, annotations_of, dig, is_deleting, name_of, uid_of
from sailplane.api.policies import Policies
from sailplane.api.safety.protection import protection_of
from sailplane.api.usages import IN_USE

APPROVE_DELETION = "sailplane.dev/approve-deletion"
APPROVE_REPLACEMENT = "sailplane.dev/approve-replacement"


class Cause(enum.Enum):
    """Why something is about to be destroyed."""

    DELETED = enum.auto()
    """Someone deleted the object, or the claim, XR or namespace above it."""
    DEFINITION = enum.auto()
    """The CRD, XRD or package that defines its kind is deleted, or loses a field that it has a value in."""
    DROPPED = enum.auto()
    """Its XR's pipeline no longer returns it."""
    REPLACED = enum.auto()
    """A field that cannot be changed in place was edited."""
    RESET = enum.auto()
    """A field that guards data was removed from its manifest, or a list that holds data lost an item."""
    SUPERSEDED = enum.auto()
    """A field that cannot be changed in place was edited, and its kind loses nothing by a replacement."""
    UNDONE = enum.auto()
    """The object was removed during the create that has just made the resource."""
    COPY = enum.auto()
    """The create that has just ended made it by accident, beside the resource that the object keeps."""


class Ground(enum.Enum):
    """Why it may not be."""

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
    """Where to put the annotation, such as `on the claim`. Empty means the object that reports it."""


@dataclass(frozen=True, slots=True)
class Destruction:
    obj: Obj
    cause: Cause
    holds_data: bool = True
    """Also true where something beneath it does. A caller turns it off for what is marked as disposable."""
    is_ours: bool = True
    policies: Policies | None = None
    """Set where a managed resource's cloud side is at stake, and not merely its object."""
    approval: Approval | None = None


@dataclass(frozen=True, slots=True)
class Objection:
    ground: Ground
    message: str
    """Whole sentences that say why, and what would lift it."""


def objection(case: Destruction) -> Objection | None:
    """None means that it may be destroyed. The first rule that fits wins."""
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
    )


def _needs_approval(case: Destruction) -> bool:
    if case.cause is Cause.DEFINITION:
        # Kubernetes deletes the objects of a CRD without asking the webhook that enforces a Usage.
        return case.holds_data or dig(case.obj, "metadata", "labels", IN_USE) is not None
    return case.cause in (Cause.REPLACED, Cause.RESET) or (case.cause is Cause.DROPPED and case.holds_data)


def token(prefix: str, *subject: object) -> str:
    """A value that fits only one destruction. The prefix, a letter, keeps YAML from reading it as a number."""
    return prefix + hashlib.sha256(repr(list(subject)).encode()).hexdigest()[:12]


def approvals_on(*objects: Obj | None, annotation: str = APPROVE_DELETION) -> list[str]:
    """An annotation may hold several, apart by commas or white space."""
    texts = (annotations_of(each).get(annotation, "") for each in objects if each)
    return [word for text in texts for word in re.findall(r"[^\s,]+", text)]


def is_deleted_with_crd(obj: Obj, crd: Obj | None) -> bool:
    """Whether the object is being deleted only because its CRD is. Kubernetes asks no webhook about those."""
    if not (crd and is_deleting(crd) and is_deleting(obj)):
        return False
    # The times are whole seconds in one format. Within one second, the order is unknown.
    return bool(obj["metadata"]["deletionTimestamp"] >= crd["metadata"]["deletionTimestamp"])


def kind_approval(obj: Obj, crd: Obj) -> Approval:
    """For an object that `is_deleted_with_crd`. It can be approved by itself, or with all others on the CRD.

    The guard of definitions accepts `<this token>-<digest of what would go>`. Objects go one by one afterwards,
    so a controller can check only the first part.
    """
    given = [each.partition("-")[0] for each in approvals_on(obj, crd)]
    return Approval(token("k", uid_of(crd)), given, place=f"on this object or on the CRD {name_of(crd)}")
