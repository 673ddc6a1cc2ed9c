"""`sailplane uninstall`: deletes everything in stages, such as managed resources before their ProviderConfigs."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from sailplane.api import kinds
from sailplane.api.conditions import reports_pause
from sailplane.api.errors import Conflict, KindNotServed, NotFound
from sailplane.api.objects import (
    GVK,
    PAUSED,
    Obj,
    Ref,
    controller_of,
    dig,
    finalizers_of,
    is_deleting,
    is_paused,
)
from sailplane.api.packages import PACKAGE_KINDS
from sailplane.api.policies import Policies
from sailplane.api.safety.protection import PROTECT, is_protected
from sailplane.api.usages import IN_USE, USAGE_KINDS
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.managed.annotations import external_name_of
from sailplane.workflows.objects.listing import ObjectLister
from sailplane.workflows.objects.readiness import progress_of
from sailplane.workflows.objects.wait import Deadline, Display

_MANAGER = "sailplane-uninstall"
# A Configuration would recreate its XRDs, so it is deleted in the same stage.
_STAGES: dict[str, tuple[str | GVK, ...]] = {
    "Operations": (kinds.CRON_OPERATION, kinds.WATCH_OPERATION, kinds.OPERATION),
    "claims and composite resources": ("claim", "composite"),
    "definitions": (kinds.CONFIGURATION, kinds.XRD, kinds.COMPOSITION),
    "managed resources": ("managed",),
    "provider configurations": ("providerconfig",),
    "packages": tuple(PACKAGE_KINDS.values()),
}


async def uninstall(
    client: Client, orphan: bool, timeout: float, agrees: Callable[[], bool], display: Display
) -> None:
    lister = ObjectLister(client)
    found = {stage: await _list(lister, members) for stage, members in _STAGES.items()}
    usages = await lister.of_kinds(*USAGE_KINDS)
    everything = list({Ref.of(obj): obj for objects in (*found.values(), usages) for obj in objects}.values())
    _refuse_obstacles(everything, orphan)
    for obj in everything:
        display.result(_describe_removal(obj, orphan))
    if not everything:
        display.say("There is nothing to remove.")
        return
    if not agrees():
        raise SailplaneError("nothing was removed")
    deadline = Deadline.starting_now(timeout)
    # Usages with `spec.by` stay for now, since they order the deletions that follow.
    await _remove(client, lambda: _protecting_usages(lister), "Usages that protect", deadline, display)
    if orphan:
        await _orphan(client, lister, deadline)
    for stage, members in _STAGES.items():
        await _remove(client, partial(_list, lister, members), stage, deadline, display)
    display.say("The control plane is empty. `helm uninstall` or `sailplane down` removes the controllers.")


def _refuse_obstacles(everything: list[Obj], orphan: bool) -> None:
    if protected := [str(Ref.of(obj)) for obj in everything if is_protected(obj)]:
        raise SailplaneError(
            f"nothing was removed: the annotation {PROTECT} protects {some_of(protected, 10)}"
        )
    stuck = (obj for obj in everything if is_paused(obj) and not (orphan and _is_composite(obj)))
    if paused := [str(Ref.of(obj)) for obj in stuck]:
        raise SailplaneError(
            f"nothing was removed: {some_of(paused, 10)} would never go. Remove the annotation {PAUSED}"
        )


def _is_composite(obj: Obj) -> bool:
    return any(each.endswith(".apiextensions.crossplane.io") for each in finalizers_of(obj))


def _describe_removal(obj: Obj, orphan: bool) -> str:
    if dig(obj, "spec", "forProvider") is None:
        return f"delete {Ref.of(obj)}"
    name = external_name_of(obj) or "its resource"
    if orphan or not Policies.of(obj).delete:
        return f"orphan {Ref.of(obj)}: {name} stays in the cloud"
    return f"delete {Ref.of(obj)}, and {name} in the cloud"


async def _list(lister: ObjectLister, members: tuple[str | GVK, ...]) -> list[Obj]:
    found = []
    for each in members:
        found += await (lister.of_category(each) if isinstance(each, str) else lister.of_kinds(each))
    return found


async def _protecting_usages(lister: ObjectLister) -> list[Obj]:
    """Return the Usages that block deletion outright. Composed ones are left out, as their XR would recreate them."""
    usages = await lister.of_kinds(*USAGE_KINDS)
    return [each for each in usages if not (dig(each, "spec", "by") or controller_of(each))]


async def _orphan(client: Client, lister: ObjectLister, deadline: Deadline) -> None:
    """Make every managed resource orphan its external resource. XRs are paused first, or they would undo that."""
    for obj in await _list(lister, ("claim", "composite")):
        await _patch(client, obj, {"metadata": {"annotations": {PAUSED: "true"}}})
    while busy := [obj for obj in await _list(lister, ("claim", "composite")) if not _has_paused(obj)]:
        if deadline.has_passed:
            raise SailplaneError(
                f"nothing was removed: {Ref.of(busy[0])} did not pause. Are the controllers running?"
            )
        for obj in busy:
            await _patch(client, obj, {"metadata": {"annotations": {PAUSED: "true"}}})
        await asyncio.sleep(deadline.interval)
    for obj in await lister.of_category("managed"):
        manages_all = dig(obj, "spec", "managementPolicies") in (None, ["*"])
        has_policy = "deletionPolicy" in obj["spec"] and manages_all
        spec: Obj = {"deletionPolicy": "Orphan"} if has_policy else {"managementPolicies": ["Observe"]}
        await _patch(client, obj, {"spec": spec})
    if unsafe := [str(Ref.of(obj)) for obj in await lister.of_category("managed") if Policies.of(obj).delete]:
        raise SailplaneError(
            f"nothing was removed: something sets the policy of {some_of(unsafe)} back. Stop that first"
        )
    # Each XR is deleted while still paused, and then unpaused. A deleting XR no longer composes, so it cannot revert
    # the orphan policies set above.
    for obj in await _list(lister, ("claim", "composite")):
        if dig(obj, "metadata", "labels", IN_USE):
            await _patch(client, obj, {"metadata": {"labels": {IN_USE: None}}})
        if refusal := await _delete(client, obj):
            raise SailplaneError(f"{refusal}. Delete that Usage, and run this again with --orphan")
    for obj in await _list(lister, ("claim", "composite")):
        await _patch(client, obj, {"metadata": {"annotations": {PAUSED: None}}})


def _has_paused(obj: Obj) -> bool:
    return reports_pause(obj) and is_paused(obj)


async def _remove(
    client: Client,
    remaining: Callable[[], Awaitable[list[Obj]]],
    stage: str,
    deadline: Deadline,
    display: Display,
) -> None:
    is_announced = False
    while objects := await remaining():
        if not is_announced:
            display.say(f"Removing {len(objects)} {stage}.")
        is_announced, present = True, {obj["metadata"]["uid"] for obj in objects}
        refusals = [
            await _delete(client, obj)
            for obj in objects
            if not is_deleting(obj) and dig(controller_of(obj), "uid") not in present
        ]
        if deadline.has_passed:
            held = [
                f"{Ref.of(obj)}: {progress_of(obj, await client.resource(GVK.of(obj))).message}"
                for obj in objects[:10]
            ]
            heading = f"after {deadline}, these {stage} are left:"
            raise SailplaneError("\n  ".join([heading, *filter(None, refusals), *held]))
        await asyncio.sleep(4 * deadline.interval)


async def _delete(client: Client, obj: Obj) -> str:
    """Delete the object. Return "", or the reason for a refusal, such as a Usage whose user still exists."""
    ref = Ref.of(obj)
    try:
        with suppress(NotFound, KindNotServed):
            await client.delete(ref.gvk, ref.name, ref.namespace)
    except Conflict as error:
        return f"{ref}: {error}"
    return ""


async def _patch(client: Client, obj: Obj, changes: Obj) -> None:
    ref = Ref.of(obj)
    with suppress(NotFound):
        await client.patch(ref.gvk, ref.name, ref.namespace, changes, _MANAGER)
