"""Every transition in a managed resource's life, as pure functions. The first rule that fits wins.

at_the_door     before anything is read
when_in_use     being deleted, while other objects hold its ID
when_absent     the cloud says that the resource does not exist
when_present    the cloud has shown the resource
"""

import json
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
from sailplane.api.objects import Obj, Ref, annotations_of, dig, finalizers_of, is_deleting, is_paused
from sailplane.managed import history
from sailplane.managed.contract import Change, ManagedKind, Observation
from sailplane.managed.history import CREATE_PENDING, EXTERNAL_NAME, FINALIZER
from sailplane.managed.memory import remembered_name
from sailplane.managed.settings import ManagedSettings
from sailplane.managed.verdicts import Action, Reason, Verdict, refusal

_MOST_NAMED = 10
_LONGEST_VALUE = 200

VANISHED = creating("The resource no longer exists in the cloud, and is to be created again.")


def at_the_door(obj: Obj) -> Verdict | None:
    """The verdict for an object that needs neither its references, nor credentials, nor the cloud."""
    leaving = is_deleting(obj)
    if leaving and FINALIZER not in finalizers_of(obj):
        return Verdict(Action.RELEASE)
    if is_paused(obj):
        return Verdict(conditions=(RECONCILE_PAUSED,), event=(Reason.PAUSED, RECONCILE_PAUSED.message))
    if leaving and not history.may_hold_resource(obj):
        return Verdict(Action.RELEASE)
    if leaving and dig(obj, "spec", "deletionPolicy") == "Orphan":
        return Verdict(Action.RELEASE)
    if dig(obj, "spec", "managementPolicies") not in (None, ["*"]):
        message = (
            'spec.managementPolicies other than ["*"] are not supported yet, so nothing is done. Remove the '
            "field, or delete the object with deletionPolicy: Orphan to leave its resource alone."
        )
        return refusal(Reason.INVALID_POLICY, message)
    for name in ("initProvider", "publishConnectionDetailsTo"):
        if not leaving and dig(obj, "spec", name):
            message = f"spec.{name} is not supported yet, so nothing is done. Remove the field."
            return refusal(Reason.CANNOT_INITIALIZE, message)
    if not history.external_name_of(obj) and history.exists(obj):
        return refusal(Reason.CANNOT_INITIALIZE, _lost_name(obj))
    return None


def when_in_use(obj: Obj, users: Sequence[Ref], now: datetime, settings: ManagedSettings) -> Verdict:
    names = ", ".join(map(str, users[:_MOST_NAMED]))
    more = f" and {len(users) - _MOST_NAMED} more" if len(users) > _MOST_NAMED else ""
    message = f"Deletion waits for the objects that still use this resource: {names}{more}."
    # Deleting would say that the resource has been seen, and so end its grace period.
    ready = creating if history.may_yet_appear(obj, now, settings.creation_grace) else deleting
    return Verdict(conditions=(ready(message), RECONCILE_SUCCESS), event=(Reason.PENDING, message))


def when_absent(obj: Obj, kind: ManagedKind, now: datetime, settings: ManagedSettings) -> Verdict:
    unknown = history.outcome_is_unknown(obj)
    if unknown and not kind.named_by_user:
        # A name that the user has supplied since may just not be visible yet.
        look_again = settings.poll_interval if history.external_name_of(obj) else None
        return refusal(Reason.CANNOT_INITIALIZE, _still_unknown(obj), creating(), look_again=look_again)
    if history.may_yet_appear(obj, now, settings.creation_grace):
        message = "Waiting for the cloud to show the new resource."
        return Verdict(
            conditions=(creating(message),) if unknown else (creating(message), RECONCILE_SUCCESS),
            event=(Reason.PENDING, message),
            look_again=min(settings.progress_interval, settings.poll_interval),
        )
    if is_deleting(obj):
        return Verdict(Action.RELEASE)
    return Verdict(Action.CREATE, (VANISHED if history.was_seen(obj) else creating(),))


def when_present(obj: Obj, observation: Observation, settings: ManagedSettings) -> Verdict:
    if is_deleting(obj):
        soon = min(settings.progress_interval, settings.poll_interval)
        return Verdict(Action.DELETE, (deleting(), RECONCILE_SUCCESS), look_again=soon)
    ready: Condition = AVAILABLE
    interval = settings.poll_interval
    if observation.unready:
        ready, interval = unavailable(observation.unready), min(settings.unready_interval, interval)
    if immutable := [change for change in observation.changes if change.immutable]:
        return refusal(Reason.CANNOT_UPDATE, _cannot_change(immutable), ready, look_again=interval)
    action = Action.UPDATE if observation.changes else Action.NONE
    return Verdict(action, (ready, RECONCILE_SUCCESS), look_again=interval)


def unknown_outcome(obj: Obj) -> str:
    return (
        f"It is not known whether the create that began at {annotations_of(obj).get(CREATE_PENDING)} made a "
        f"resource, so nothing more is done. Look in the cloud for a {obj['kind']} from that time that "
        f"matches spec.forProvider. If there is one, set the annotation {EXTERNAL_NAME} to its ID. If there "
        f"is none, remove the annotation {CREATE_PENDING}."
    )


def _still_unknown(obj: Obj) -> str:
    """The message, with the cause that was added to it when the create broke off."""
    message, stored = unknown_outcome(obj), dig(find_condition(obj, SYNCED), "message") or ""
    return stored if stored.startswith(message) else message


def _lost_name(obj: Obj) -> str:
    last = remembered_name(obj) or dig(obj, "status", "atProvider", "id")
    hint = f" (it was last found as {last})" if last else ""
    return (
        f"The annotation {EXTERNAL_NAME} is gone although the resource exists{hint}. Set it again. To start "
        "afresh instead, delete the object with deletionPolicy: Orphan and apply it again."
    )


def _cannot_change(changes: Sequence[Change]) -> str:
    fields = "; ".join(f"{c.path} from {_show(c.before)} to {_show(c.after)}" for c in changes)
    return (
        f"Cannot change {fields}: that would replace the resource. Nothing is updated until the edit is "
        "undone. To replace the resource, delete the object and apply it again."
    )


def _show(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
