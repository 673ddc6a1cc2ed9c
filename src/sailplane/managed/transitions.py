"""Every transition in a managed resource's life, as pure functions. The first rule that fits wins.

at_the_door     before anything is read
when_in_use     being deleted, while other objects hold its ID
when_absent     the cloud says that the resource does not exist
when_anothers   it exists, and another object manages it
when_present    it exists, and is this object's
if_read_only    after any of those
"""

import hashlib
from collections.abc import Sequence
from datetime import datetime

from sailplane.api.conditions import (
    AVAILABLE,
    RECONCILE_PAUSED,
    RECONCILE_SUCCESS,
    SYNCED,
    Condition,
    creating,
    deleting,
    find_condition,
    unavailable,
)
from sailplane.api.objects import Obj, Ref, annotations_of, dig, finalizers_of, is_deleting, is_paused, uid_of
from sailplane.api.policies import Policies
from sailplane.api.polling import own_poll_interval
from sailplane.api.protection import PROTECTED, is_protected
from sailplane.formats.text import some_of
from sailplane.managed import history
from sailplane.managed.contract import Account, Change, ManagedKind, Observation, Search
from sailplane.managed.history import CREATE_PENDING, CREATE_SUCCEEDED, EXTERNAL_NAME, FINALIZER
from sailplane.managed.memory import remembered_name
from sailplane.managed.settings import ManagedSettings
from sailplane.managed.verdicts import Action, Decision, Reason, Verdict, refusal, show

APPROVAL = "sailplane.dev/approve-replacement"
VANISHED = creating("The resource no longer exists in the cloud, and is to be created again.")

BROKE_OFF = "The create broke off: "
_MOST_NAMED = 10
_IDLE = Condition(SYNCED, False, "ReconcilePaused", "Nothing is done while spec.managementPolicies is empty.")


def at_the_door(obj: Obj) -> Verdict | None:
    """The verdict for an object that needs neither its references, nor credentials, nor the cloud."""
    leaving, policies = is_deleting(obj), Policies.of(obj)
    if leaving and FINALIZER not in finalizers_of(obj):
        return Verdict(Action.RELEASE)
    if is_paused(obj) or dig(obj, "spec", "managementPolicies") == []:
        paused = RECONCILE_PAUSED if is_paused(obj) else _IDLE
        return Verdict(conditions=(paused,), event=(Reason.PAUSED, paused.message))
    if leaving and not (policies.delete and history.may_hold_resource(obj)):
        return Verdict(Action.RELEASE)
    if not policies.observe:
        return refusal(Reason.INVALID_POLICY, "spec.managementPolicies must include Observe. Add it.")
    if leaving and is_protected(obj):
        return refusal(Reason.CANNOT_DELETE, PROTECTED)
    if not leaving:
        own_poll_interval(obj)
    if not history.external_name_of(obj) and history.exists(obj):
        return refusal(Reason.CANNOT_INITIALIZE, _lost_name(obj))
    return None


def when_in_use(obj: Obj, users: Sequence[Ref], now: datetime, settings: ManagedSettings) -> Verdict:
    message = f"Deletion waits for the objects that still use this resource: {_named(users)}."
    # Deleting would say that the resource has been seen, and so end its grace period.
    ready = creating if history.may_yet_appear(obj, now, settings.creation_grace) else deleting
    return Verdict(conditions=(ready(message), RECONCILE_SUCCESS), event=(Reason.PENDING, message))


def when_absent(
    obj: Obj, kind: ManagedKind, search: Search, now: datetime, settings: ManagedSettings
) -> Verdict:
    unknown = history.outcome_is_unknown(obj)
    was_searched = unknown and not kind.named_by_user
    if was_searched and not search.is_conclusive:
        # The resource, or a name that the user has supplied since, may just not be visible yet.
        message = _unknown_outcome(obj, search.doubt)
        return refusal(Reason.CANNOT_INITIALIZE, message, creating(), look_again=settings.poll_interval)
    if history.may_yet_appear(
        obj, now, settings.search_settling if was_searched else settings.creation_grace
    ):
        message = "Waiting for the cloud to show the new resource."
        if unknown:
            message = "A create broke off. Waiting to see whether the cloud shows a resource from it."
        pause = settings.search_settling / 8 if was_searched else settings.progress_interval
        return Verdict(
            conditions=(creating(message),) if unknown else (creating(message), RECONCILE_SUCCESS),
            event=(Reason.PENDING, message),
            look_again=min(pause, settings.poll_interval),
        )
    if is_deleting(obj):
        return Verdict(Action.RELEASE)
    if not Policies.of(obj).create:
        name = history.external_name_of(obj)
        cure = (
            f"Correct the annotation {EXTERNAL_NAME}"
            if name
            else f"Name it in the annotation {EXTERNAL_NAME}"
        )
        message = f"The resource {name} does not exist. {cure}, or add Create to spec.managementPolicies."
        absent = creating("The resource does not exist.")
        return refusal(
            Reason.CANNOT_OBSERVE, " ".join(message.split()), absent, look_again=settings.poll_interval
        )
    return Verdict(Action.CREATE, (VANISHED if history.was_seen(obj) else creating(),))


def when_anothers(obj: Obj, manager: Obj, external_name: str) -> Verdict:
    if is_deleting(obj):
        return Verdict(Action.RELEASE)
    message = (
        f"The resource {external_name} is managed by {Ref.of(manager)}, so nothing is done. Choose another name, "
        'set spec.managementPolicies to ["Observe"] on one of the two, or orphan and delete the other.'
    )
    return refusal(Reason.CANNOT_INITIALIZE, message, creating("Its resource is another object's."))


def when_present(obj: Obj, observation: Observation, settings: ManagedSettings) -> Verdict:
    soon = min(settings.progress_interval, settings.poll_interval)
    if is_deleting(obj):
        return Verdict(Action.DELETE, (deleting(), RECONCILE_SUCCESS), look_again=soon)
    ready: Condition = AVAILABLE
    interval = min(settings.poll_interval, observation.look_again or settings.poll_interval)
    if observation.unready:
        ready, interval = unavailable(observation.unready), min(settings.unready_interval, interval)
    changes = observation.changes if Policies.of(obj).update else ()
    if immutable := [change for change in changes if change.immutable]:
        if obstacle := _obstacle_to_replacing(obj, immutable):
            return refusal(
                Reason.CANNOT_UPDATE, _cannot_change(immutable, obstacle), ready, look_again=interval
            )
        return Verdict(
            Action.REPLACE, (unavailable("It is being replaced."), RECONCILE_SUCCESS), look_again=soon
        )
    conditions = (ready, *observation.conditions, RECONCILE_SUCCESS)
    return Verdict(Action.UPDATE if changes else Action.NONE, conditions, look_again=interval)


def when_replacement_waits(users: Sequence[Ref], settings: ManagedSettings) -> Verdict:
    message = (
        f"The approved replacement waits until these objects no longer use the resource: {_named(users)}."
    )
    return refusal(Reason.CANNOT_UPDATE, message, look_again=settings.poll_interval)


def if_read_only(decision: Decision, account: Account, settings: ManagedSettings) -> Verdict:
    verdict, changes = decision.verdict, decision.observation.changes if decision.observation else ()
    if not (account.read_only and verdict.action.changes_cloud):
        return verdict
    fields = f" ({_describe(changes)})" if changes else ""
    message = (
        f"Read-only, because of {account.read_only}: the resource would be {verdict.action.value}{fields}."
    )
    ready = verdict.conditions[:1] if verdict.action is not Action.REPLACE else ()
    return refusal(Reason.READ_ONLY, message, *ready, look_again=settings.poll_interval)


def _obstacle_to_replacing(obj: Obj, changes: Sequence[Change]) -> str:
    """An approval is for these values and this incarnation of the resource, so it can be used only once."""
    annotations, policies = annotations_of(obj), Policies.of(obj)
    if is_protected(obj):
        return PROTECTED
    if not (policies.create and policies.delete):
        return "Its policies do not allow both a deletion and a creation."
    subject = [uid_of(obj), history.external_name_of(obj), annotations.get(CREATE_SUCCEEDED), changes]
    token = hashlib.sha256(repr(subject).encode()).hexdigest()[:12]
    if annotations.get(APPROVAL) == f"r{token}":
        return ""
    return (
        f"To delete the resource and its data and create a new one, set the annotation {APPROVAL}=r{token}."
    )


def _unknown_outcome(obj: Obj, doubt: str) -> str:
    # The condition is the only place that still has the error with which the create ended.
    _, mark, error = str(dig(find_condition(obj, SYNCED), "message")).partition(BROKE_OFF)
    return (
        f"It is not known whether the create that began at {annotations_of(obj).get(CREATE_PENDING)} made a "
        f"resource: {doubt}. Nothing more is done. Look in the cloud for a {obj['kind']} from that time that "
        f"matches spec.forProvider. If there is one, set the annotation {EXTERNAL_NAME} to its ID, and delete "
        f"any copy. If there is none, remove the annotation {CREATE_PENDING}. {mark}{error}"
    ).rstrip()


def _lost_name(obj: Obj) -> str:
    last = remembered_name(obj) or dig(obj, "status", "atProvider", "id")
    hint = f" (it was last found as {last})" if last else ""
    return (
        f"The annotation {EXTERNAL_NAME} is gone although the resource exists{hint}. Set it again. To start "
        "afresh instead, orphan and delete the object, and apply it again."
    )


def _cannot_change(changes: Sequence[Change], obstacle: str) -> str:
    return (
        f"Cannot change {_describe(changes)}: that would replace the resource. Nothing is updated until the "
        f"edit is undone. {obstacle}"
    )


def _describe(changes: Sequence[Change]) -> str:
    return "; ".join(f"{c.path} from {show(c.before)} to {show(c.after)}" for c in changes)


def _named(users: Sequence[Ref]) -> str:
    return some_of(map(str, users), _MOST_NAMED)
