"""Proof that the controller has reconciled, for tests that assert that something does not happen.

Most of it comes from the metrics, which count by controller. `controllers` is a text that their names contain.
"""

import asyncio
import uuid
from datetime import UTC, datetime

from sailplane.api.objects import GVK, dig, name_of
from sailplane.local.launch import url
from tests.support import objects as k
from tests.support.metrics import scrape
from tests.support.waiting import eventually

_RECONCILES = "controller_runtime_reconcile_total"


async def _metrics(plane):
    return await asyncio.to_thread(scrape, url(plane.folder.read_state().ports, "metrics"))


async def _count(plane, controllers):
    return (await _metrics(plane))(_RECONCILES, controllers)


async def until_idle(plane, controllers="", timeout=120):
    """Wait until these controllers have no reconcile in flight and none queued."""

    async def is_idle():
        total = await _metrics(plane)
        return not any(
            total(name, controllers) for name in ("controller_runtime_active_workers", "workqueue_depth")
        )

    await eventually(is_idle, timeout, 0.2)


async def reconcile_managed(kube, *objects):
    """Ask for a reconcile of each managed resource, and wait until its status says that it was handled."""
    token = uuid.uuid4().hex
    for obj in objects:
        await k.patch(kube, obj, metadata={"annotations": {"crossplane.io/reconcile-requested-at": token}})
    for obj in objects:
        await k.holds(kube, obj, lambda live: dig(live, "status", "lastHandledReconcileAt") == token)


async def reconcile_composite(plane, kube, obj):
    """Have an XR or a claim reconciled, and wait for the end. Returns the object as it was before the reconcile.

    The object's API group must belong to the test, so that no other test's objects are counted.
    """
    group = GVK.of(obj).group
    await until_idle(plane, group)
    before = await _count(plane, group)
    # A claim passes its annotations on to its XR, so each kind has its own key.
    trigger = {f"lab.example.org/reconcile-{obj['kind'].lower()}": uuid.uuid4().hex}
    triggered = await k.patch(kube, obj, metadata={"annotations": trigger})

    async def is_reconciled():
        return await _count(plane, group) > before

    await eventually(is_reconciled, interval=0.2)
    await until_idle(plane, group)
    return triggered


async def _until_polled(plane, kube, objects, polls):
    """Wait for as many reconciles as `polls` polls of all managed resources of these objects' kinds take."""

    async def wait_for(gvk):
        controller = f"managed/{str(gvk).lower()}"
        before = await _count(plane, controller)

        async def is_polled():
            return await _count(plane, controller) - before >= polls * len((await kube.list(gvk)).items)

        await eventually(is_polled, interval=0.5)

    await asyncio.gather(*map(wait_for, {GVK.of(each) for each in objects}))


async def assert_no_writes(plane, kube, *objects, also_named=()):
    """Three polls of these managed resources must write nothing to them, nor to objects with the other names."""
    names = {*map(name_of, objects), *also_named}

    async def statuses():
        return [(await k.read(kube, each)).get("status") for each in objects]

    async def events():
        return [
            event["message"] for each in objects for event in await k.events(kube, await k.read(kube, each))
        ]

    # The reconcile that made an object ready may still be writing.
    await _until_polled(plane, kube, objects, 1)
    # The audit log lags behind the writes, so they count by when they were sent.
    start, before = datetime.now(UTC), await statuses()
    await _until_polled(plane, kube, objects, 3)
    after = await statuses()
    assert after == before, f"{before} became {after}, with the events {await events()}"
    assert not [
        each
        for each in await asyncio.to_thread(plane.writes)
        if each["name"] in names and each["code"] != 409 and datetime.fromisoformat(each["time"]) > start
    ]
