"""The engine on a real API server."""

import asyncio
import gc
import weakref

import pytest
from prometheus_client import generate_latest

from sailplane.api.errors import Conflict, NotFound
from sailplane.api.objects import CRD, GVK, name_of, uid_of
from sailplane.api.writes import Apply, Delete, Patch
from sailplane.engine.contract import DONE, Controller
from sailplane.engine.engine import Engine
from sailplane.engine.settings import EngineSettings
from tests.support import objects as k
from tests.support.kinds import define
from tests.support.waiting import eventually


@pytest.fixture
async def engine(kube):
    async with Engine(kube, EngineSettings()) as running:
        yield running


async def in_a_turn(engine, gvk, work):
    done = asyncio.get_running_loop().create_future()

    async def reconcile(key, ctx):
        if not done.done():
            await asyncio.wait([task := asyncio.create_task(work(ctx))])
            done.set_result(task)
        return DONE

    engine.start(Controller("once", gvk, reconcile))
    task = await done
    await engine.stop("once")
    return task.result()


async def test_a_read_subscribes_even_to_a_kind_that_does_not_exist_yet(kube, engine, unique):
    thing, seen = await define(kube, unique, "Thing"), []
    later = GVK(thing.group, "v1", "Later")

    async def reconcile(key, ctx):
        seen.append(None)
        seen.append([obj["metadata"]["name"] for obj in await ctx.select(later, {"pick": "me"})])
        return DONE

    engine.start(Controller("things", thing, reconcile))
    await k.apply(kube, k.make(thing.api_version, "Thing", "a"))
    await eventually(lambda: seen)
    await define(kube, unique, "Later")
    await k.apply(kube, k.make(later.api_version, "Later", "no"))
    await k.apply(kube, k.make(later.api_version, "Later", "yes", labels={"pick": "me"}))
    await eventually(lambda: seen[-1] == ["yes"])


async def test_a_controller_sees_a_field_that_its_kind_has_gained(kube, engine, unique):
    thing, seen = await define(kube, unique, "Thing"), []
    crd = k.make(CRD.api_version, CRD.kind, f"things.{thing.group}")

    async def declare(*names):
        schema = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
        version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
        await k.patch(kube, crd, spec={"versions": [version]})

    async def stores(**fields):
        written = await k.patch(kube, obj, **fields)
        return {name for name in fields if name in written}

    async def reconcile(key, ctx):
        await ctx.get(CRD, name_of(crd))
        seen.append(await ctx.get(thing, key.name))
        return DONE

    async def prunes():
        return await stores(old="a", new="b") == {"old"}

    obj = await k.apply(kube, k.make(thing.api_version, "Thing", "a"))
    await declare("old")
    await eventually(prunes)
    engine.start(Controller("things", thing, reconcile))
    await eventually(lambda: seen)
    await declare("old", "new")
    await eventually(lambda: stores(new="c"))
    await eventually(lambda: seen[-1].get("new") == "c", timeout=30)


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("ConfigMap", {"data": {"a": "1", "b": "2"}}, {"data": {"a": "1"}}),
        (
            "Service",
            {"spec": {"ports": [{"name": "a", "port": 1}, {"name": "b", "port": 2}]}},
            {"spec": {"ports": [{"name": "a", "port": 1}]}},
        ),
    ],
)
async def test_after_a_restart_only_an_apply_that_changes_something_is_sent(
    kube, engine, unique, kind, first, second
):
    thing = await define(kube, unique, "Thing")
    await k.apply(kube, k.make(thing.api_version, "Thing", "a"))
    await kube.apply(k.make("v1", kind, unique, "default", **first), "ours")

    async def work(ctx):
        cached = await ctx.get(GVK("", "v1", kind), unique, "default")
        same = await ctx.perform(Apply(k.make("v1", kind, unique, "default", **first), "ours"))
        less = await ctx.perform(Apply(k.make("v1", kind, unique, "default", **second), "ours"))
        return same is cached, less != cached, await ctx.get(GVK("", "v1", kind), unique, "default") == less

    assert await in_a_turn(engine, thing, work) == (True, True, True)


async def test_a_write_never_reaches_a_successor_of_the_same_name(kube, engine, unique):
    thing = await define(kube, unique, "Thing")
    manifest = k.make(thing.api_version, "Thing", "a")
    old = await k.apply(kube, manifest)
    await k.delete(kube, old)
    new = await k.apply(kube, manifest)

    async def work(ctx):
        await ctx.perform(Delete(old))
        with pytest.raises(Conflict):
            await ctx.perform(Patch(old, {"spec": {"x": 1}}, "ours", conditional=False))

    await in_a_turn(engine, thing, work)
    assert await k.read(kube, new) == new


async def test_a_change_does_not_bring_back_an_object_that_has_left_the_cache_since(kube, engine, unique):
    thing = await define(kube, unique, "Thing")
    await k.apply(kube, k.make(thing.api_version, "Thing", "a"))
    manifest = k.make("v1", "ConfigMap", unique, "default", data={"a": "1"})
    await k.apply(kube, manifest)

    async def work(ctx):
        seen = await ctx.get(GVK.of(manifest), unique, "default")
        await ctx.perform(Delete(seen))
        with pytest.raises((Conflict, NotFound)):
            await ctx.perform(Apply(manifest, "ours", uid=uid_of(seen)))
        return await ctx.get_live(GVK.of(manifest), unique, "default")

    assert await in_a_turn(engine, thing, work) is None


async def test_a_controller_that_has_stopped_leaves_no_metrics_and_no_memory(kube, engine, unique):
    thing = await define(kube, unique, "Thing")
    await k.apply(kube, k.make(thing.api_version, "Thing", "a"))

    async def reconcile(key, ctx):
        return DONE

    engine.start(Controller(unique, thing, reconcile))
    await eventually(lambda: unique in generate_latest().decode())
    await engine.stop(unique)
    kept = weakref.ref(reconcile)
    del reconcile
    gc.collect()
    assert unique not in generate_latest().decode()
    assert kept() is None


async def test_garbage_goes_however_few_its_objects_are(kube, no_automatic_collection):
    class Connection:
        def __init__(self):
            self.itself = self

    kept = weakref.ref(Connection())
    async with Engine(kube, EngineSettings(release_interval=0.1)):
        await eventually(lambda: kept() is None)
