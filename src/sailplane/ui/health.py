"""Whether an object is ready, waiting, failing or paused. The browser adds the failures of the objects beneath it."""

import re
from typing import Literal

import msgspec

from sailplane.api.conditions import RECONCILE_PAUSED, conditions_of
from sailplane.api.objects import Obj, Ref, Resource, dig, is_paused
from sailplane.clock import parse_timestamp
from sailplane.composition.root_causes import is_error, root_cause
from sailplane.workflows.objects.cures import FAILED_STATE
from sailplane.workflows.objects.readiness import RECONCILED, progress_of

PATIENCE = 60.0
"""For so many seconds after its creation, an object that misses something waits for it rather than fails.

Objects that are applied together arrive in any order, and a provider's kind is installed only on its first use.
"""
# This is how Kubernetes' own kinds and most operators say that they have stopped trying.
_GIVEN_UP = (("Failed", "True"), ("Stalled", "True"), ("ReplicaFailure", "True"))
_MISSING = re.compile(r"there is no |does not (exist|serve)|not installed|about to arrive", re.IGNORECASE)


class Health(msgspec.Struct, rename="camel", omit_defaults=True):
    level: Literal["ready", "waiting", "failing", "paused", "unreadable"]
    state: str
    """A word or two, such as a condition's reason."""
    message: str = ""
    waits_until: float = 0
    """Until this Unix time, a failing object counts as waiting."""
    failure_beneath: str = ""
    """The error from beneath that the conditions repeat. A user may be unable to read the object that has it."""


def health_of(obj: Obj, resource: Resource) -> Health:
    progress = progress_of(obj, resource)
    if RECONCILED.intersection(resource.categories) and (
        is_paused(obj) or progress.state == RECONCILE_PAUSED.reason
    ):
        return Health("paused", "Paused", RECONCILE_PAUSED.message)
    if progress.failing:
        return Health("failing", progress.state, progress.message, _waits_until(obj, progress.message))
    if "managed" in resource.categories and re.search(FAILED_STATE, progress.message):
        return Health("failing", progress.state, progress.message)
    for each in conditions_of(obj):
        if (each.get("type"), each.get("status")) in _GIVEN_UP or each.get(
            "reason"
        ) == "ProgressDeadlineExceeded":
            return Health("failing", str(each.get("reason") or each["type"]), str(each.get("message") or ""))
    level: Literal["ready", "waiting"] = "ready" if progress.ready else "waiting"
    health = Health(level, progress.state, progress.message)
    if {"claim", "composite"}.intersection(resource.categories):
        cause = root_cause(obj)
        if is_error(cause) and RECONCILE_PAUSED.message not in cause:
            health.failure_beneath = cause.removeprefix(f"{Ref.of(obj)}: ")
            health.waits_until = _waits_until(obj, cause)
    return health


def _waits_until(obj: Obj, message: str) -> float:
    created = parse_timestamp(dig(obj, "metadata", "creationTimestamp"))
    return created.timestamp() + PATIENCE if created and _MISSING.search(message) else 0
