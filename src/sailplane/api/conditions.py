"""Status conditions, with the types and reasons that Crossplane uses."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sailplane.api.objects import Obj, dig
from sailplane.clock import timestamp
from sailplane.formats.text import with_short_lines

READY = "Ready"
SYNCED = "Synced"
HELD = "Held"
"""Set on an XR or claim while a resource with data, which its pipeline dropped, awaits approval for deletion."""
HAS_VANISHED = "Vanished"
"""On a managed resource whose external resource disappeared and was recreated, until a user dismisses it."""
IS_UNFINISHED = "Unfinished"
"""On a managed resource whose create may have skipped its later steps, until a user dismisses it."""
ENFORCED = "Enforced"
"""False while a field differs from the manifest and no update can correct it. Otherwise the condition is absent."""

# Far above any useful message, and far below the size at which the API server would refuse the status.
_MAX_MESSAGE = 8000


@dataclass(frozen=True, slots=True)
class Condition:
    type: str
    status: bool | None
    reason: str
    message: str = ""


AVAILABLE = Condition(READY, True, "Available")
RECONCILE_SUCCESS = Condition(SYNCED, True, "ReconcileSuccess")
RECONCILE_PAUSED = Condition(
    SYNCED, False, "ReconcilePaused", "Nothing is done until the annotation crossplane.io/paused is removed."
)


def creating(message: str = "") -> Condition:
    return Condition(READY, False, "Creating", message)


def deleting(message: str = "") -> Condition:
    return Condition(READY, False, "Deleting", message)


def unavailable(message: str = "") -> Condition:
    return Condition(READY, False, "Unavailable", message)


def reconcile_error(message: str) -> Condition:
    return Condition(SYNCED, False, "ReconcileError", message)


NOT_THERE_YET = "does not exist in the cloud yet"


def is_waiting(message: str) -> bool:
    """Whether an error message only says that the resource waits for dependencies, so the cause is elsewhere."""
    return all(NOT_THERE_YET in part for part in message.split("; "))


def conditions_of(obj: Obj) -> list[Obj]:
    stored = dig(obj, "status", "conditions")
    return [entry for entry in stored if isinstance(entry, dict)] if isinstance(stored, list) else []


def find_condition(obj: Obj, type_: str) -> Obj | None:
    return next((entry for entry in conditions_of(obj) if entry.get("type") == type_), None)


def reports_pause(obj: Obj) -> bool:
    """Whether the object's controller has seen a pause, and so has stopped work on it."""
    return bool(dig(find_condition(obj, SYNCED), "reason") == RECONCILE_PAUSED.reason)


def is_true(obj: Obj, type_: str) -> bool:
    return bool(dig(find_condition(obj, type_), "status") == "True")


def condition_from(entry: Obj) -> Condition:
    status = {"True": True, "False": False}.get(str(entry.get("status")))
    return Condition(str(entry["type"]), status, str(entry.get("reason", "")), str(entry.get("message", "")))


def with_conditions(obj: Obj, updates: Iterable[Condition], now: datetime) -> Obj:
    """The whole status of `obj` after `updates`."""
    return (obj.get("status") or {}) | {"conditions": merge_conditions(obj, updates, now)}


def merge_conditions(obj: Obj, updates: Iterable[Condition], now: datetime) -> list[Obj]:
    """The conditions of `obj` after `updates`.

    A condition whose status stays keeps its transition time, so repeating an update changes nothing.
    """
    merged = {entry.get("type"): entry for entry in conditions_of(obj)}
    generation = dig(obj, "metadata", "generation")
    for update in updates:
        status = "Unknown" if update.status is None else str(update.status)
        previous = merged.get(update.type, {})
        since = previous.get("lastTransitionTime") if previous.get("status") == status else None
        entry: Obj = {
            "type": update.type,
            "status": status,
            "reason": update.reason,
            "lastTransitionTime": since or timestamp(now),
        }
        if update.message:
            entry["message"] = with_short_lines(update.message)[:_MAX_MESSAGE]
        if generation is not None:
            entry["observedGeneration"] = generation
        merged[update.type] = entry
    return list(merged.values())
