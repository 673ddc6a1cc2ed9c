import asyncio
import json

from sailplane.api.composites import children_of
from sailplane.api.conditions import NOT_THERE_YET
from tests.support import objects as k
from tests.support.aws import resource, with_aws
from tests.support.packages import install
from tests.workflows.test_plan import network


async def test_trace_and_why_lead_to_the_root_cause(plane, kube, unique):
    await asyncio.to_thread(with_aws, plane, "ec2")
    await install(kube, "function-patch-and-transform")
    xrd, composition, claim = network(group := f"{unique}.example.org", unique)
    composition["spec"]["pipeline"][0]["input"]["resources"][0]["base"]["spec"] = {
        "providerConfigRef": {"name": "missing"}
    }
    await k.apply(kube, xrd, composition, claim)
    await k.condition(kube, claim, "Ready", "False", "ProviderConfig missing does not exist")
    (xr,) = children_of(await k.read(kube, claim))
    for part in children_of(await k.read(kube, xr)):  # `why` would also name a child that has no status yet.
        await k.condition(kube, part, "Synced", "False")

    async def run(*arguments):
        return (await asyncio.to_thread(plane.sailplane, *arguments)).stdout

    subject = f"net.{group}/{unique}"
    wide, tree, dot, why, packages = await asyncio.gather(
        run("beta", "trace", subject, "-o", "wide"),
        run("trace", f"nets.v1.{group}", unique, "-o", "json"),
        run("trace", subject, "-o", "dot"),
        run("why", subject, "-o", "json"),
        run("trace", "provider.pkg/provider-aws-ec2"),
    )
    assert wide.split()[:5] == ["NAME", "RESOURCE", "SYNCED", "READY", "STATUS"] and "   └─ VPC/" in wide
    assert [each["object"]["kind"] for each in json.loads(tree)["children"][0]["children"]] == [
        "Subnet",
        "VPC",
    ]
    assert dot.count("--") == 3
    (cause,) = json.loads(why)["causes"]
    assert cause["path"][-1].startswith("VPC ") and cause["cause"] == "ProviderConfig missing does not exist."
    assert cause["cure"].startswith("Create it")
    assert "ProviderRevision/provider-aws-ec2-" in packages and "provider-family-aws" in packages
    assert "Did you mean Subnet?" in plane.sailplane("why", "subnte/a", check=False).stderr
    await k.delete(kube, claim)


async def test_why_names_objects_that_wait_for_each_other(plane, kube, unique):
    await asyncio.to_thread(with_aws, plane, "ec2")
    a, b = f"{unique}-a", f"{unique}-b"
    pools = [
        resource(
            "VPCIpamPool.ec2",
            name,
            addressFamily="ipv4",
            ipamScopeId="s",
            sourceIpamPoolIdRef={"name": other},
        )
        for name, other in ((a, b), (b, a))
    ]
    for each in await k.apply(kube, *pools):
        await k.condition(kube, each, "Synced", "False", NOT_THERE_YET)
    done = await asyncio.to_thread(plane.sailplane, "why", f"vpcipampool.ec2.aws.upbound.io/{a}")
    assert f"{a} > VPCIpamPool {b} > VPCIpamPool {a}\n  Cause: These wait for each other." in done.stdout
    await k.delete(kube, *pools)
