"""Rollouts on a control plane, driven by the commands that users run."""

import asyncio
import json
import os
import signal
import time
from functools import partial

import pytest

from sailplane.api.conditions import HELD, is_true
from sailplane.api.errors import Invalid
from sailplane.api.kinds import COMPOSITION_REVISION, CONFIG_MAP
from sailplane.api.objects import GVK, dig, name_of, uid_of
from tests.composition.widgets import composition, definition
from tests.e2e.test_sharding import EVERYONE, covered_by
from tests.support import objects as k
from tests.support.aws import last_call, resource, with_aws
from tests.support.lab import lab_on
from tests.support.metrics import scrape
from tests.support.packages import install
from tests.support.planning import planned
from tests.support.sampling import sample_step
from tests.support.waiting import eventually

CLAIMS = {"claimNames": {"kind": "Request", "plural": "requests"}}


def composing(name, group, resources, **annotations):
    templates = [
        {"name": role, "base": base | {"metadata": {}}, **more} for role, (base, more) in resources.items()
    ]
    given = {"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources", "resources": templates}
    step = {"step": "only", "functionRef": {"name": "function-patch-and-transform"}, "input": given}
    obj = composition(name, group, pipeline=[step])
    obj["metadata"]["annotations"] = {
        f"sailplane.dev/rollout-{key}": text for key, text in annotations.items()
    }
    return obj


def coloured(name, group, colour, **annotations):
    config = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"colour": colour}}
    place = {"fromFieldPath": "spec.claimRef.namespace", "toFieldPath": "metadata.namespace"}
    more = {"patches": [place], "readinessChecks": [{"type": "None"}]}
    return composing(name, group, {"config": (config, more)}, **annotations)


async def rollout(plane, *args, code=0):
    done = await asyncio.to_thread(plane.sailplane, "rollout", *args, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


async def test_claims_take_a_revision_in_waves_once_its_plan_is_approved(plane, kube, unique):
    group = f"{unique}.example.org"
    with_colour = partial(coloured, unique, group)

    async def have(*colours):
        return sorted(each["data"]["colour"] for each in await composed()) == sorted(colours)

    async def composed():
        return (await kube.list(CONFIG_MAP, unique, "crossplane.io/composite")).items

    await install(kube, "function-patch-and-transform")
    await k.apply(
        kube, k.make("v1", "Namespace", unique), definition(group=group, **CLAIMS), with_colour("red")
    )
    for name in "abc":
        claim = k.make(f"{group}/v1", "Request", name, unique, labels={"team": name}, spec={})
        await k.ready(kube, await k.apply(kube, claim))
    with pytest.raises(Invalid, match="'team' is not a wave"):
        await kube.apply(with_colour("blue", waves="team"), "test")

    blue = with_colour("blue", waves="team=b", pause="1h", approval="true")
    changes = (await planned(plane, blue))["changes"]
    assert [each["action"] for each in changes if each["kind"] == "ConfigMap"] == ["update"] * 3
    await k.apply(kube, blue)
    said = await rollout(plane, "status", unique, "--wait")
    assert all(text in said for text in ("AwaitingApproval", "3 to update", '"red" => "blue"')), said
    assert await have("red", "red", "red")

    await rollout(plane, "approve", unique)
    await eventually(lambda: have("red", "blue", "red"))
    await rollout(plane, "undo", unique)
    await eventually(lambda: have("red", "red", "red"))
    await k.apply(kube, with_colour("green", waves="1", pause="0s"))
    assert "Complete" in await rollout(plane, "status", unique, "--wait")
    assert await have("green", "green", "green")


@pytest.mark.fault
@pytest.mark.timeout(1800)
async def test_a_bad_revision_touches_five_of_100_xrs_through_kills_and_undo_loses_no_data(own_plane):
    plane, group, waves = own_plane, "rollouts.example.org", {"waves": "5, 50%", "pause": "1s"}
    widgets = GVK(group, "v1", "Widget")

    def part(kind, **parameters):
        named = {"fromFieldPath": "metadata.name", "toFieldPath": "spec.forProvider.name"}
        return resource(kind, "", **parameters), {"patches": [named]}

    setting = resource("Parameter.ssm", "", type="String", insecureValue="kept"), {}
    good = composing("shop", group, {"jobs": part("Queue.sqs"), "setting": setting}, **waves)
    # The queue would need a replacement, which is refused. The XR itself stays Ready and Synced.
    bad = composing("shop", group, {"jobs": part("Queue.sqs", fifoQueue=True)}, **waves)

    async def latest():
        return max((await kube.list(COMPOSITION_REVISION)).items, key=lambda each: each["spec"]["revision"])

    async def has(field):
        revision = await latest()
        return revision["spec"]["revision"] == 2 and dig(revision, "status", "rollout", field)

    async def resources():
        kinds = (GVK.of(each) for each in (part("Queue.sqs")[0], setting[0]))
        return [each for kind in kinds for each in (await kube.list(kind)).items]

    async def all_are_well():
        objects = [*(await kube.list(widgets)).items, *await resources()]
        assert len(objects) == 300
        return all(
            is_true(each, "Ready") and is_true(each, "Synced") and not is_true(each, HELD) for each in objects
        )

    def touched(objects, before):
        return [name_of(each) for each in objects if each["metadata"]["generation"] != before[uid_of(each)]]

    async with lab_on(plane, "--poll-interval=1h") as lab, plane.client() as kube:
        await asyncio.to_thread(with_aws, plane, "sqs", "ssm")
        await install(kube, "function-patch-and-transform")
        await k.apply(kube, definition(group=group), good)
        await k.apply(kube, *(k.make(widgets.api_version, "Widget", f"w{n:03}", spec={}) for n in range(100)))
        await eventually(all_are_well, 900, 2)
        sqs, five = plane.aws("sqs"), [f"w{n:03}" for n in range(5)]
        urls = [sqs.get_queue_url(QueueName=name)["QueueUrl"] for name in five]
        for url in urls:
            sqs.send_message(QueueUrl=url, MessageBody="an order")
        objects = [*(await kube.list(widgets)).items, *await resources()]
        before, first_call = (
            {uid_of(each): each["metadata"]["generation"] for each in objects},
            last_call(plane),
        )

        await k.apply(kube, bad)
        # The kills come as the wave is admitted, as it is first seen to fail, and once it has halted.
        for field in ("admitted", "failingSince", "halts"):
            await eventually(partial(has, field), 300, 0.02)
            await asyncio.to_thread(lab.restart)
        late = await k.apply(kube, k.make(widgets.api_version, "Widget", "late", spec={}))
        await k.ready(kube, late, 300)  # So the restarted controller has been at work.
        await k.delete(kube, late)
        await k.gone(kube, late, timeout=300)

        said = await rollout(plane, "status", "shop", code=1)
        assert "Wave 1 of 3 has broken w000, w001, w002, w003, w004." in said
        assert touched((await kube.list(widgets)).items, before) == five
        assert len(touched(await resources(), before)) == 5

        await rollout(plane, "undo", "shop")
        await asyncio.to_thread(lab.restart)
        report = json.loads(await rollout(plane, "status", "shop", "--wait", "-o", "json"))
        assert report["rollouts"][0]["rollout"]["phase"] == "Undone"
        await eventually(all_are_well, 300, 2)
        xrs = (await kube.list(widgets)).items
        assert {dig(each, "spec", "compositionRevisionRef", "name") for each in xrs} == {
            report["rollouts"][0]["lastGood"]
        }
        assert touched(xrs, before) == five
        assert set(map(uid_of, [*xrs, *await resources()])) == set(before)
        assert [sqs.receive_message(QueueUrl=url)["Messages"][0]["Body"] for url in urls] == ["an order"] * 5
        deletes = [each for each in plane.aws_calls(first_call) if each["action"].startswith("Delete")]
        assert all("late" in str(each["parameters"]) for each in deletes)
        assert (await k.read(kube, bad))["spec"]["pipeline"] == bad["spec"]["pipeline"]


@pytest.mark.fault
@pytest.mark.timeout(1800)
async def test_three_replicas_roll_out_to_many_xrs_and_reconcile_each_only_a_few_times(own_plane):
    plane, group, count = own_plane, "many.example.org", max(1000 // sample_step(), 100)
    widgets = GVK(group, "v1", "Widget")

    async def have(colour):
        found = (await kube.list(CONFIG_MAP, "default", "crossplane.io/composite")).items
        return sum(each["data"]["colour"] == colour for each in found)

    async def until(number, colour):
        async def check():
            return await have(colour) == number

        await eventually(check, 900, 1)

    def reconciles():
        urls = plane.status()["metrics"].values()
        return sum(scrape(url)("controller_runtime_reconcile_total", group) for url in urls)

    plane.up("--workers", "3")
    async with plane.client() as kube:
        await install(kube, "function-patch-and-transform")
        await k.apply(kube, definition("Namespaced", group), coloured("many", group, "red"))
        await k.apply(
            kube, *(k.make(widgets.api_version, "Widget", f"w{n}", "default", spec={}) for n in range(count))
        )
        await until(count, "red")
        began, asked = time.monotonic(), {"waves": "5, 25%, 50%", "approval": "true"}
        await k.apply(kube, coloured("many", group, "blue", **asked, pause="1h"))
        assert f"{count} to update" in await rollout(plane, "status", "many", "--wait")
        print(f"The plan for {count} XRs was there after {time.monotonic() - began:.0f} s.")
        await rollout(plane, "approve", "many")
        for name in EVERYONE:
            os.kill(old := plane.pid(name), signal.SIGKILL)
            await eventually(lambda name=name, old=old: plane.pid(name) not in (old, None), 120, 1)
        await eventually(lambda: plane.status()["healthy"], 120, 1)
        await eventually(lambda: covered_by(kube, *EVERYONE))
        await until(5, "blue")

        async def is_at_rest():
            before = reconciles()
            return "Pausing" in await rollout(plane, "status", "many") and reconciles() == before

        await eventually(is_at_rest, 600)
        assert await have("blue") == 5
        began, before = time.monotonic(), reconciles()
        await k.apply(kube, coloured("many", group, "blue", **asked, pause="0s"))
        assert "Complete" in await rollout(plane, "status", "many", "--wait")
        await until(count, "blue")
        each = (reconciles() - before) / count
        print(
            f"The other waves took {time.monotonic() - began:.0f} s, and {each:.1f} reconciles for each XR."
        )
        # An XR is woken by the edit of the pause, by its move, and by the release, but by no write of the progress.
        assert each < 5
