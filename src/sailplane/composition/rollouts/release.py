"""What a revision's annotations say about its rollout, and which revision an XR therefore uses.

These facts are annotations, and not status, so that they are written together with the revision's number, and survive a
restore from backup. Each names that number. A revision to which its Composition returns gets a new one, so an approval
or an undo counts for one rollout only.
"""

from collections.abc import Sequence

from sailplane.api.objects import Obj, annotations_of, dig, name_of
from sailplane.composition.rollouts.policy import PREFIX, asks_for_rollouts

RELEASED = PREFIX + "released"
"""The number under which all XRs last had the revision, or 0. A revision that was made without rollouts lacks it."""
APPROVED = PREFIX + "approved"
UNDONE = PREFIX + "undone"


def number_of(revision: Obj) -> int:
    return dig(revision, "spec", "revision") or 0


def is_gated(revision: Obj) -> bool:
    """Whether the revision was made while its Composition asked for rollouts."""
    return RELEASED in annotations_of(revision)


def is_undone(revision: Obj) -> bool:
    return annotations_of(revision).get(UNDONE) == str(number_of(revision))


def released_as(revision: Obj) -> int:
    if is_undone(revision):
        return 0
    text = annotations_of(revision).get(RELEASED, str(number_of(revision)))
    return int(text) if text.isdecimal() and len(text) < 19 else 0


def is_released(revision: Obj) -> bool:
    """Whether every XR may take the revision."""
    return released_as(revision) == number_of(revision)


def release_changes(revision: Obj) -> Obj:
    return {"metadata": {"annotations": {RELEASED: str(number_of(revision))}}}


def last_good(revisions: Sequence[Obj]) -> Obj | None:
    """The revision that was released last, and has not been undone."""
    return max(filter(released_as, revisions), key=released_as, default=None)


def uses_rollouts(composition: Obj, stored: Sequence[Obj]) -> bool:
    """Either object is enough to tell, since the cache of the other may be behind."""
    return asks_for_rollouts(composition) or any(map(is_gated, stored[-1:]))


def gate_annotations(composition: Obj, stored: Sequence[Obj], current: Obj) -> dict[str, str | None]:
    """The annotations to write as `current` is stored or renumbered. None removes one."""
    existing = next((each for each in stored if name_of(each) == name_of(current)), None)
    if not asks_for_rollouts(composition):
        return {key: None for key in (RELEASED, APPROVED, UNDONE) if key in annotations_of(existing or {})}
    if existing is None:
        return {RELEASED: "0"}
    if number_of(existing) == number_of(current):
        return {}
    # A return to the last good revision is an undo by other means, and so waits for neither waves nor an approval.
    is_undo = existing is last_good(stored)
    return {RELEASED: str(number_of(current) if is_undo else released_as(existing))}


def revision_for(own: Obj | None, is_new: bool, candidates: Sequence[Obj]) -> Obj | None:
    """The revision that an XR uses, or None if it must wait for its wave.

    `candidates` are the revisions that its selector matches, oldest first, and `own` is the one that it has, if that is
    stored. `is_new` says that it has never had a revision of this Composition.
    """
    latest = candidates[-1]
    if is_released(latest):
        return latest
    if own is None and not is_new:
        return None
    if own and own in candidates and not is_withdrawn(own, candidates):
        return own
    # Before any revision has been released, a new XR has nothing else to start with.
    return last_good(candidates) or (latest if is_new and not is_undone(latest) else None)


def is_withdrawn(revision: Obj, revisions: Sequence[Obj]) -> bool:
    """Whether XRs must leave the revision. An undo also takes back the unfinished rollouts that it had superseded."""
    undone = max((number_of(each) for each in revisions if is_undone(each)), default=0)
    return not is_released(revision) and number_of(revision) <= undone
