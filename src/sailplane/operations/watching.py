"""WatchOperations. Each runs a controller on the kind that it watches."""

import asyncio
import hashlib
from contextlib import suppress

from sailplane import clock
from sailplane.api import conditions
from sailplane.api.conditions import Condition
from sailplane.api.errors import AlreadyExists, ApiError
from sailplane.api.kinds import WATCH_OPERATION
from sailplane.api.objects import (
    GVK,
    Key,
    Obj,
    Ref,
    dig,
    is_deleting,
    is_paused,
    labels_of,
    namespace_of,
    uid_of,
)
from sailplane.api.rbac_hints import with_rbac_hint
from sailplane.api.roles import READ
from sailplane.api.writes import SetStatus
from sailplane.engine.contract import DONE, Controller, Controllers, ReconcileContext, Result
from sailplane.operations.operation import MANAGER, reference_to, report_missing_spec
from sailplane.operations.recurring import History, operation_from

WATCHED = "ops.crossplane.io/watched-resource"
_DELETED = "ops.crossplane.io/synthetic-deleted"
_WATCHING = "Watching"
# Seconds between tries to start an Operation while `concurrencyPolicy: Forbid` makes it wait for a running one.
_RETRY_INTERVAL = 1.0


def operation_for(watch: Obj, ref: Ref, uid: str, version: str) -> Obj:
    """The Operation for one change. Its name is a hash of the object's version, so a change starts only one."""
    digest = hashlib.sha256(f"{ref.gvk}/{ref.key}/{uid}/{version}".encode()).hexdigest()
    operation = operation_from(watch, digest[:7])
    watched = reference_to(ref) | {"resourceVersion": version}
    for key, value in watched.items():
        operation["metadata"]["annotations"][f"{WATCHED}-{key.lower()}"] = value
    return with_watched(operation, ref)


def with_watched(operation: Obj, ref: Ref) -> Obj:
    pipeline = []
    for step in operation["spec"]["pipeline"]:
        given = step.get("requirements") or {}
        others = [each for each in given.get("requiredResources") or () if each["requirementName"] != WATCHED]
        required = [*others, {"requirementName": WATCHED, **reference_to(ref)}]
        pipeline.append(step | {"requirements": given | {"requiredResources": required}})
    return operation | {"spec": operation["spec"] | {"pipeline": pipeline}}


class WatchOperations:
    def __init__(self, controllers: Controllers) -> None:
        self._controllers = controllers
        self._running: dict[str, tuple[str, _Watcher]] = {}

    async def reconcile(self, key: Key, ctx: ReconcileContext) -> Result:
        watch, name = await ctx.get(WATCH_OPERATION, key.name), f"watch/{key.name}"
        if watch is None or not watch.get("spec") or is_deleting(watch):
            await self._controllers.stop(name)
            self._running.pop(name, None)
            if watch and not is_deleting(watch):
                return await report_missing_spec(ctx, watch, "a watch and an operationTemplate")
            return DONE
        wanted = watch["spec"]["watch"]
        selection = f"{uid_of(watch)} {wanted} {is_paused(watch)}"
        former, watcher = self._running.get(name, ("", None))
        if former != selection:
            # Restarting the controller reconciles every watched object, as is needed after a pause or a new selector.
            if watcher is None or watcher.uid != uid_of(watch):
                watcher = _Watcher(watch)
            self._controllers.start(
                Controller(name, GVK.of(wanted), watcher.reconcile, forget=watcher.forget)
            )
            self._running[name] = selection, watcher
        history = await History.of(watch, ctx)
        status = history.status()
        updates = [Condition(_WATCHING, True, "WatchActive"), conditions.RECONCILE_SUCCESS]
        try:
            labels, namespace = wanted.get("matchLabels"), wanted.get("namespace") or None
            status["watchingResources"] = len(await ctx.select(GVK.of(wanted), labels, namespace))
        except ApiError as error:
            message = f"spec.watch: {with_rbac_hint(error, READ)}"
            failed = Condition(_WATCHING, False, "WatchFailed", message)
            updates = [failed, conditions.reconcile_error(message)]
        if is_paused(watch):
            updates = [Condition(_WATCHING, False, "WatchPaused"), conditions.RECONCILE_PAUSED]
        status["conditions"] = conditions.merge_conditions(watch, updates, clock.now())
        await ctx.perform(SetStatus(watch, status, MANAGER))
        for delete in history.expired():
            await ctx.perform(delete)
        return DONE


class _Watcher:
    def __init__(self, watch: Obj) -> None:
        self.uid = uid_of(watch)
        self._name = Key.of(watch).name
        self._gvk = GVK.of(watch["spec"]["watch"])
        self._handled: dict[Key, tuple[str, str]] = {}
        self._starting = asyncio.Lock()

    def forget(self, key: Key) -> None:
        self._handled.pop(key, None)

    async def reconcile(self, key: Key, ctx: ReconcileContext) -> Result:
        watch = await ctx.untracked.get(WATCH_OPERATION, self._name)
        obj = await ctx.get(self._gvk, key.name, key.namespace)
        if watch is None or not watch.get("spec") or is_paused(watch):
            return DONE
        if obj and is_watched(watch["spec"]["watch"], obj):
            state = uid_of(obj), dig(obj, "metadata", "resourceVersion")
        elif obj is None and key in self._handled:
            state = self._handled[key][0], _DELETED
        else:
            self._handled.pop(key, None)
            return DONE
        if self._handled.get(key) != state:
            if not await self._start(watch, operation_for(watch, Ref(self._gvk, *key), *state), ctx):
                return Result(requeue_after=_RETRY_INTERVAL)
            self._handled[key] = state
        if obj is None:
            del self._handled[key]
        return DONE

    async def _start(self, watch: Obj, operation: Obj, ctx: ReconcileContext) -> bool:
        async with self._starting:
            writes = (await History.of(watch, ctx.untracked)).writes_to_start(operation)
            for write in writes or ():
                with suppress(AlreadyExists):
                    await ctx.perform(write)
            return writes is not None


def is_watched(wanted: Obj, obj: Obj) -> bool:
    is_there = wanted.get("namespace") in (None, "", namespace_of(obj)) or not namespace_of(obj)
    return is_there and (wanted.get("matchLabels") or {}).items() <= labels_of(obj).items()
