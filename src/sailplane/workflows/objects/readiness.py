"""Whether an object of any kind is ready, judged by its conditions."""

from dataclasses import dataclass

from sailplane.api.conditions import (
    ENFORCED,
    HAS_VANISHED,
    HELD,
    IS_UNFINISHED,
    READY,
    SYNCED,
    Condition,
    condition_from,
    find_condition,
    is_true,
    is_waiting,
    reports_pause,
)
from sailplane.api.objects import Obj, Resource, dig, is_deleting, is_paused
from sailplane.api.usages import is_usage

RECONCILED = frozenset({"managed", "composite", "claim"})
"""The CRD categories of the kinds that have the Ready and Synced conditions."""

INVALID = ("InvalidDefinition", "InvalidPackage")
"""The reasons of a definition or a package that only an edit can mend."""

_AWAITED = {
    "CustomResourceDefinition.apiextensions.k8s.io": ("Established",),
    "CompositeResourceDefinition.apiextensions.crossplane.io": ("Established",),
    "Deployment.apps": ("Available",),
    "Operation.ops.crossplane.io": ("Succeeded",),
}


@dataclass(frozen=True, slots=True)
class Progress:
    ready: bool
    state: str
    message: str = ""
    failing: bool = False


def progress_of(obj: Obj, resource: Resource) -> Progress:
    synced = find_condition(obj, SYNCED) or {}
    if synced.get("status") == "False" and _is_current(synced, obj):
        message = synced.get("message", "")
        if is_waiting(message):
            return Progress(False, "Waiting", message)
        return Progress(False, synced.get("reason", ""), message, failing=True)
    if is_deleting(obj):
        said = [find_condition(obj, type_) or {} for type_ in (READY, *_awaited(obj, resource))]
        messages = [each.get("message", "") for each in said if each.get("status") == "False"]
        held = f"Held by {', '.join(dig(obj, 'metadata', 'finalizers') or ['its contents'])}."
        return Progress(False, "Deleting", next(iter(messages), held))
    for type_ in _awaited(obj, resource):
        condition = find_condition(obj, type_)
        if condition is None or not _is_current(condition, obj):
            return Progress(False, "Pending")
        if condition.get("status") != "True":
            reason = condition.get("reason") or f"Not {type_}"
            state = "Installing" if reason == "UnknownPackageRevisionHealth" else reason
            return Progress(False, state, condition.get("message", ""), failing=reason in INVALID)
    return Progress(True, "Ready")


def has_edit_outstanding(obj: Obj) -> bool:
    """Whether the object is Ready, but its spec has not been carried out: it is too new, or it was refused.

    Such an object leaves its XR Ready, so the XR's own conditions do not tell whether an edit has arrived.
    """
    synced = find_condition(obj, SYNCED)
    if not synced or not is_true(obj, READY) or is_paused(obj) or reports_pause(obj) or is_deleting(obj):
        return False
    return synced.get("status") != "True" or not _is_current(synced, obj)


def warnings_of(obj: Obj) -> list[Condition]:
    """Return the conditions that warn even when Ready, such as a vanished resource or an unenforced field."""
    alarms = {HAS_VANISHED: "True", HELD: "True", IS_UNFINISHED: "True", ENFORCED: "False"}
    found = ((find_condition(obj, type_), status) for type_, status in alarms.items())
    return [condition_from(each) for each, status in found if each and each.get("status") == status]


def _awaited(obj: Obj, resource: Resource) -> tuple[str, ...]:
    if RECONCILED.intersection(resource.categories):
        return READY, SYNCED
    if is_usage(obj):  # It protects nothing before it is Ready.
        return (READY,)
    if "pkg" in resource.categories:
        return "Installed", "Healthy"
    offered = ("Offered",) if dig(obj, "spec", "claimNames") else ()
    return _AWAITED.get(str(resource.gvk), (READY,) if find_condition(obj, READY) else ()) + offered


def _is_current(condition: Obj, obj: Obj) -> bool:
    return condition.get("observedGeneration") in (None, dig(obj, "metadata", "generation"))
