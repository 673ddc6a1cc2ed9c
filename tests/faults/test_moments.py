"""Faults that the seeded runs hit only now and then, each injected at exactly the critical moment."""

import asyncio

import pytest

from sailplane.api.objects import SECRET
from tests.faults.cloud import xml_refusal
from tests.faults.users import Operator
from tests.faults.weather import hang_up
from tests.support import objects as k
from tests.support.aws import account, resource
from tests.support.waiting import eventually

pytestmark = [pytest.mark.fault, pytest.mark.asyncio(loop_scope="session")]


def vpc_named(name, **spec):
    return resource("VPC.ec2", name, cidrBlock="10.0.0.0/16", tags={"Name": name}, spec=spec)


def after_the_first(bench, action, then):
    """Let the first call of `action` take effect, and have `then(call, response)` supply the response to it."""

    async def meddle(call):
        if f"Action={action}&" not in call.text:
            return await bench.cloud.answer(call)
        bench.lab.meddle = bench.cloud.answer
        return await then(call, await bench.cloud.answer(call))

    bench.lab.meddle = meddle


async def ids_of(bench, name):
    return [each.id for each in await asyncio.to_thread(bench.account.resources) if each.name == name]


async def lose(call, _):
    return hang_up(call.request)


async def test_a_resent_create_leaves_one_resource_whether_or_not_it_is_refused(bench):
    vpc = vpc_named("resent")
    subnet = resource(
        "Subnet.ec2",
        "refused",
        cidrBlock="10.0.0.0/24",
        vpcIdRef={"name": "resent"},
        tags={"Name": "refused"},
    )
    for obj, action in ((vpc, "CreateVpc"), (subnet, "CreateSubnet")):
        after_the_first(bench, action, lose)
        live = await k.ready(bench.kube, await k.apply(bench.kube, obj))
        assert await ids_of(bench, obj["metadata"]["name"]) == [k.external_name(live)]
    await k.delete(bench.kube, vpc, subnet)
    await k.gone(bench.kube, vpc, subnet)


@pytest.mark.parametrize("refusals", [2, 3])
async def test_a_failed_search_for_copies_is_tried_again_and_then_told(bench, refusals):
    vpc, left = vpc_named(name := f"unsearched-{refusals}"), [xml_refusal(0, None) for _ in range(refusals)]

    async def refuse_searches(call):
        return left.pop() if left and "Action=DescribeTags&" in call.text else await bench.cloud.answer(call)

    async def lose_and_refuse(call, answer):
        bench.lab.meddle = refuse_searches
        return await lose(call, answer)

    after_the_first(bench, "CreateVpc", lose_and_refuse)
    live = await k.ready(bench.kube, await k.apply(bench.kube, vpc))
    copies = set(await ids_of(bench, name)) - {k.external_name(live)}
    assert not left and len(copies) == (refusals == 3)

    async def is_told():
        return any("Look for a copy" in each["message"] for each in await k.events(bench.kube, live))

    for copy in copies:
        await eventually(is_told)
        await asyncio.to_thread(bench.account.delete, copy)
    await k.delete(bench.kube, vpc)
    await k.gone(bench.kube, vpc)


async def test_a_mark_that_outlives_its_resource_stops_the_object_until_its_cure_is_followed(bench):
    vpc = vpc_named("outlived")

    async def break_off(call, answer):
        await asyncio.to_thread(bench.account.delete, *await ids_of(bench, "outlived"))
        bench.lab.kill_plugins()
        return await lose(call, answer)

    async def has_stopped():
        live = await k.read(bench.kube, vpc)
        return "which has gone or cannot be read" in k.message(live, "Synced") and live

    after_the_first(bench, "CreateVpc", break_off)
    await k.apply(bench.kube, vpc)
    await Operator(bench, None).settle_doubt(await eventually(has_stopped))
    live = await k.ready(bench.kube, vpc)
    assert await ids_of(bench, "outlived") == [k.external_name(live)]
    await k.delete(bench.kube, vpc)
    await k.gone(bench.kube, vpc)


@pytest.mark.parametrize(
    ("policy", "word", "left"), [("Delete", "action=delete", 0), ("Orphan", "Orphaned", 1)]
)
async def test_an_object_that_vanishes_during_its_create_has_its_policy_kept(bench, policy, word, left):
    vpc = vpc_named(name := f"vanishing-{policy.lower()}", deletionPolicy=policy)

    async def remove(_, answer):
        await k.delete(bench.kube, vpc)
        await k.patch(bench.kube, vpc, metadata={"finalizers": []})
        return answer

    async def is_settled():
        has_decided = any(word in line and name in line for line in bench.lab.log.read_text().splitlines())
        return has_decided and len(await ids_of(bench, name)) == left

    after_the_first(bench, "CreateVpc", remove)
    await k.apply(bench.kube, vpc)
    await eventually(is_settled, interval=0.5)


async def test_a_namespace_goes_although_the_controller_restarts_after_its_secrets_have(bench):
    namespace, s3 = await k.apply(bench.kube, k.make("v1", "Namespace", "team")), bench.plane.aws("s3")
    secret, _ = await k.apply(bench.kube, *account("own", kind="ProviderConfig", namespace="team"))
    own = {"providerConfigRef": {"kind": "ProviderConfig", "name": "own"}}
    bucket = await k.ready(
        bench.kube, await k.apply(bench.kube, resource("Bucket.s3", "team-data", "team", spec=own))
    )
    s3.put_object(Bucket="team-data", Key="data", Body=b"")
    await k.delete(bench.kube, namespace)
    await k.gone(bench.kube, secret)
    await k.condition(bench.kube, bucket, "Synced", "False", "BucketNotEmpty")
    bench.lab.stop()
    s3.delete_object(Bucket="team-data", Key="data")
    await bench.restart()
    await k.gone(bench.kube, namespace, timeout=240)
    assert "team-data" not in str(s3.list_buckets())
    assert "sailplane-credentials" not in str(await bench.listed(SECRET))
