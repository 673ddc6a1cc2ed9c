"""Decides whether to delete stray resources: those that a create has made, but that no object tracks."""

from collections.abc import Sequence
from dataclasses import dataclass

from sailplane.api.objects import Obj
from sailplane.api.policies import Policies
from sailplane.api.safety.destruction import Cause, Destruction, objection
from sailplane.managed.contract import ExternalState


@dataclass(frozen=True, slots=True)
class StrayResource:
    state: ExternalState
    cause: str
    """Why no object tracks the resource, for the log."""
    may_be_deleted: bool


def copies_of(obj: Obj, made: ExternalState, *, has_lease: bool) -> Sequence[StrayResource]:
    """The duplicates from a resent create. Without the Lease they may not be deleted: one may be another replica's."""
    is_allowed = objection(Destruction(obj, Cause.COPY, is_ours=has_lease)) is None
    return [StrayResource(copy, "it is a copy that a resent create made", is_allowed) for copy in made.copies]


def duplicate(obj: Obj, made: ExternalState, *, named_by_user: bool) -> StrayResource:
    """Our resource, when another replica has recorded its own create. Kept if user-named: the two are then the same."""
    is_allowed = objection(Destruction(obj, Cause.COPY, is_ours=not named_by_user)) is None
    return StrayResource(made, "it duplicates what another replica has created", is_allowed)


def of_removed_object(obj: Obj, made: ExternalState, *, is_unused: bool) -> StrayResource:
    """The resource of an object that was removed mid-create. The object's policies and protection still apply."""
    destruction = Destruction(obj, Cause.UNDONE, is_ours=is_unused, policies=Policies.of(obj))
    return StrayResource(made, "the object was removed during the create", objection(destruction) is None)
