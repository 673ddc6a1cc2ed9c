"""What an object's annotations, finalizer and status say about its cloud resource.

The create annotations describe the latest attempt only. Their times are whole seconds, too coarse to order
two attempts, so recording an intent removes the outcome of the one before.
"""

from collections.abc import Mapping
from datetime import datetime

from sailplane.api.conditions import READY, find_condition, is_true
from sailplane.api.objects import Obj, annotations_of, dig, finalizers_of
from sailplane.api.restoring import is_restored
from sailplane.clock import parse_timestamp, timestamp

FINALIZER = "finalizer.managedresource.crossplane.io"
MANAGER = "managed.crossplane.io/reconciler"

EXTERNAL_NAME = "crossplane.io/external-name"
CREATE_PENDING = "crossplane.io/external-create-pending"
CREATE_SUCCEEDED = "crossplane.io/external-create-succeeded"
CREATE_FAILED = "crossplane.io/external-create-failed"
MEMORY = "sailplane.dev/memory"

Annotations = Mapping[str, str | None]
"""Changes to annotations, in which None removes one."""

NO_ATTEMPT: Annotations = dict.fromkeys((CREATE_PENDING, CREATE_SUCCEEDED, CREATE_FAILED))


def external_name_of(obj: Obj) -> str:
    return annotations_of(obj).get(EXTERNAL_NAME, "")


def exists(obj: Obj) -> bool:
    """Whether the latest look at the cloud found the resource."""
    return is_true(obj, READY) or _ready_reason(obj) == "Unavailable"


def was_seen(obj: Obj) -> bool:
    """Whether the cloud has shown the resource since its create. Ready says Creating until it has."""
    return exists(obj) or _ready_reason(obj) == "Deleting"


def outcome_is_unknown(obj: Obj) -> bool:
    """Whether a create was begun, and neither its success nor its failure was recorded."""
    if CREATE_PENDING not in annotations_of(obj):
        return False
    pending = _time(obj, CREATE_PENDING)
    outcomes = filter(None, (_time(obj, CREATE_SUCCEEDED), _time(obj, CREATE_FAILED)))
    return not any(pending is None or outcome >= pending for outcome in outcomes)


def may_yet_appear(obj: Obj, now: datetime, grace: float) -> bool:
    """Whether a create is so recent that not finding its resource proves nothing."""
    if outcome_is_unknown(obj):
        since = _time(obj, CREATE_PENDING)
    else:
        since = None if was_seen(obj) else _time(obj, CREATE_SUCCEEDED)
    return since is not None and (now - since).total_seconds() < grace


def may_hold_resource(obj: Obj) -> bool:
    """False only where it is certain, without asking the cloud, that the object answers for nothing."""
    if FINALIZER not in finalizers_of(obj):
        return False
    annotations = annotations_of(obj)
    if outcome_is_unknown(obj) or exists(obj) or MEMORY in annotations or CREATE_SUCCEEDED in annotations:
        return True
    return bool(external_name_of(obj)) and CREATE_FAILED not in annotations


def intent(now: datetime) -> Annotations:
    return {**NO_ATTEMPT, CREATE_PENDING: timestamp(now)}


def outcome(obj: Obj, annotation: str, now: datetime) -> Annotations:
    """The end of the pending create, never dated before its start even if the clock was set back."""
    return {annotation: timestamp(max(now, _time(obj, CREATE_PENDING) or now))}


def annotated(obj: Obj, changes: Annotations) -> Obj:
    merged = {key: value for key, value in {**annotations_of(obj), **changes}.items() if value is not None}
    if merged == annotations_of(obj):
        return obj
    return obj | {"metadata": obj["metadata"] | {"annotations": merged}}


def with_finalizer(obj: Obj) -> Obj:
    if FINALIZER in finalizers_of(obj):
        return obj
    return obj | {"metadata": obj["metadata"] | {"finalizers": [*finalizers_of(obj), FINALIZER]}}


def without_finalizer(obj: Obj) -> Obj:
    others = [name for name in finalizers_of(obj) if name != FINALIZER]
    return obj | {"metadata": obj["metadata"] | {"finalizers": others}}


def without_observations(obj: Obj) -> Obj:
    if not dig(obj, "status", "atProvider"):
        return obj
    return obj | {"status": obj["status"] | {"atProvider": {}}}


def _ready_reason(obj: Obj) -> str | None:
    reason: str | None = dig(find_condition(obj, READY), "reason")
    return reason


def _time(obj: Obj, annotation: str) -> datetime | None:
    return parse_timestamp(annotations_of(obj).get(annotation))


def awaits_restore(obj: Obj) -> bool:
    """It has had a resource, and has come out of a backup."""
    return not {CREATE_SUCCEEDED, MEMORY}.isdisjoint(annotations_of(obj)) and is_restored(obj)
