"""The conditions of packages and revisions, with Crossplane's types and reasons."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import version

from sailplane import clock
from sailplane.api.conditions import (
    RECONCILE_PAUSED,
    SYNCED,
    Condition,
    condition_from,
    conditions_of,
    find_condition,
    merge_conditions,
)
from sailplane.api.kinds import CONFIGURATION_REVISION
from sailplane.api.objects import Obj, dig, name_of
from sailplane.api.packages import is_active
from sailplane.api.writes import SetStatus
from sailplane.engine.contract import ReconcileContext
from sailplane.packages.types import MANAGER

INSTALLED = "Installed"
HEALTHY = "Healthy"
REVISION_HEALTHY = "RevisionHealthy"
RUNTIME_HEALTHY = "RuntimeHealthy"
RUNTIME_ACTIVE = "RuntimeActive"
SUPPORTED = "Supported"
AWAITING_ACTIVATION = "AwaitingActivation"
RUNNING = Condition(RUNTIME_ACTIVE, True, "ActiveRuntime")

# `report` removes the conditions of these types, unless it is given them again.
_TRANSIENT = (SYNCED, SUPPORTED)


def health(type_: str, healthy: bool, message: str = "") -> Condition:
    reason = "HealthyPackageRevision" if healthy else "UnhealthyPackageRevision"
    return Condition(type_, healthy, reason, message)


def with_summary(revision: Condition, runtime: Condition | None = None) -> list[Condition]:
    """The given conditions, which are Crossplane v2's, plus Healthy, which combines them for v1 clients."""
    decisive = runtime if runtime and revision.status else revision
    summary = health(HEALTHY, bool(decisive.status), decisive.message)
    return [revision, runtime, summary] if runtime else [revision, summary]


def unhealthy_revision(message: str) -> list[Condition]:
    return with_summary(health(REVISION_HEALTHY, False, message), health(RUNTIME_HEALTHY, False, message))


def inactive_revision() -> list[Condition]:
    """Its runtime is healthy, since it is meant to be stopped."""
    stopped = Condition(RUNTIME_ACTIVE, False, "InactivePackageRevision", "This revision is not active.")
    return [*with_summary(health(REVISION_HEALTHY, True), health(RUNTIME_HEALTHY, True)), stopped]


def running_builtin(*components: str) -> Condition:
    versions = " with ".join((_own_version(), *components))
    return health(
        RUNTIME_HEALTHY, True, f"Built in: served by {versions}, whichever version the image names."
    )


@cache
def _own_version() -> str:
    return f"Sailplane {version('sailplane')}"


def not_installed(reason: str, message: str) -> list[Condition]:
    return [Condition(INSTALLED, False, reason, message), health(HEALTHY, False, message)]


def deleting(message: str) -> list[Condition]:
    return [Condition(INSTALLED, False, "Deleting", message)]


def package_conditions(revision: Obj) -> list[Condition]:
    """The conditions of a package whose current revision is `revision`."""
    if not is_active(revision):
        message = f"Set spec.desiredState of the revision {name_of(revision)} to Active."
        return not_installed("InactivePackageRevision", message)
    installed = Condition(INSTALLED, True, "ActivePackageRevision")
    found = find_condition(revision, HEALTHY)
    if found is None or found.get("observedGeneration") != dig(revision, "metadata", "generation"):
        return [installed, Condition(HEALTHY, None, "UnknownPackageRevisionHealth")]
    healthy = health(HEALTHY, found["status"] == "True", found.get("message", ""))
    idle = find_condition(revision, RUNTIME_ACTIVE) or {}
    if healthy.status and idle.get("reason") == AWAITING_ACTIVATION:
        healthy = Condition(HEALTHY, True, AWAITING_ACTIVATION, idle["message"])
    unsupported = find_condition(revision, SUPPORTED)
    return [installed, healthy, *([condition_from(unsupported)] if unsupported else [])]


async def report(
    ctx: ReconcileContext, obj: Obj, conditions: Iterable[Condition], fields: Obj | None = None
) -> Obj:
    """Set these conditions and fields of the status, and keep the others. A field of None is removed."""
    has_runtime = obj["kind"] != CONFIGURATION_REVISION.kind
    updates = [
        each for each in conditions if has_runtime or each.type not in (RUNTIME_HEALTHY, RUNTIME_ACTIVE)
    ]
    stale = set(_TRANSIENT) - {update.type for update in updates}
    merged = [entry for entry in merge_conditions(obj, updates, clock.now()) if entry["type"] not in stale]
    if merged == conditions_of(obj) and all(dig(obj, "status", k) == v for k, v in (fields or {}).items()):
        return obj
    status = {**(obj.get("status") or {}), **(fields or {}), "conditions": merged}
    kept = {key: value for key, value in status.items() if value is not None}
    return await ctx.perform(SetStatus(obj, kept, MANAGER))


async def report_paused(ctx: ReconcileContext, obj: Obj) -> None:
    await report(ctx, obj, [RECONCILE_PAUSED])
