import asyncio
import json

import pytest

from sailplane.api.objects import Ref, dig, labels_of
from sailplane.workflows.objects.listing import ObjectLister
from tests.composition import widgets
from tests.support import objects as k
from tests.support.aws import last_call, polls, resource, writes_about
from tests.support.crossplane import Crossplane
from tests.support.peers import real_packages
from tests.support.registry import image_config, installing
from tests.support.waiting import eventually


async def test_an_aws_object_as_upstream_stores_it_is_adopted_with_no_write(aws_plane, kube, unique):
    tags = {
        "crossplane-kind": "vpc.ec2.aws.upbound.io",
        "crossplane-name": unique,
        "crossplane-providerconfig": "default",
    }
    specification = [
        {"ResourceType": "vpc", "Tags": [{"Key": key, "Value": value} for key, value in tags.items()]}
    ]
    vpc = aws_plane.aws("ec2").create_vpc(CidrBlock="10.77.0.0/16", TagSpecifications=specification)["Vpc"][
        "VpcId"
    ]
    notes = {
        f"crossplane.io/external-create-{each}": "2025-01-01T00:00:00Z" for each in ("pending", "succeeded")
    }
    notes |= {
        "crossplane.io/external-name": vpc,
        "upjet.crossplane.io/provider-meta": '{"schema_version":"1"}',
    }
    obj = resource(
        "VPC.ec2",
        unique,
        annotations=notes,
        cidrBlock="10.77.0.0/16",
        instanceTenancy="default",
        enableDnsSupport=True,
        tags=tags,
    )
    obj["metadata"]["finalizers"] = ["finalizer.managedresource.crossplane.io"]
    start = last_call(aws_plane)
    await k.ready(kube, await kube.create(obj, "provider"))
    await polls(aws_plane, 1, vpc)
    assert not writes_about(aws_plane.aws_calls(start), vpc, "10.77.0.0")
    await k.delete(kube, obj)


async def identities(kube):
    lister = ObjectLister(kube)
    found = [
        obj for category in ("claim", "composite", "managed") for obj in await lister.of_category(category)
    ]
    return {
        Ref.of(obj): (obj["metadata"]["uid"], obj["kind"] == "NopResource" and k.external_name(obj))
        for obj in found
    }


@pytest.mark.peer
@pytest.mark.timeout(1200)
async def test_a_cluster_is_taken_over_and_handed_back(own_plane, registry, tmp_path):
    plane, peer = (
        own_plane,
        Crossplane(own_plane, tmp_path, "function-patch-and-transform", "--poll-interval=5s", with_nop=True),
    )
    await real_packages(registry, tmp_path, webhooks=False)
    part = {
        "name": "part",
        "base": {
            "apiVersion": "nop.crossplane.io/v1alpha1",
            "kind": "NopResource",
            "spec": {
                "forProvider": {
                    "conditionAfter": [{"conditionType": "Ready", "conditionStatus": "True", "time": "0s"}]
                }
            },
        },
        "patches": [{"fromFieldPath": "spec.note", "toFieldPath": "metadata.labels.note"}],
    }
    given = {"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources", "resources": [part]}
    platform = [
        image_config("mirror", "xpkg.crossplane.io", rewriteImage={"prefix": registry.host}),
        installing("Provider", "nop", "xpkg.crossplane.io/crossplane-contrib/provider-nop:v0.4.0"),
        installing(
            "Function", "f", "xpkg.crossplane.io/crossplane-contrib/function-patch-and-transform:v0.9.0"
        ),
        widgets.definition(claimNames={"kind": "Gadget", "plural": "gadgets"}),
        widgets.composition(pipeline=[{"step": "a", "functionRef": {"name": "f"}, "input": given}]),
    ]
    del platform[3]["spec"]["scope"]

    async def edit(kube, note):
        for number in range(3):
            await k.apply(
                kube, k.make(f"{widgets.GROUP}/v1", "Gadget", f"g{number}", "default", spec={"note": note})
            )

    async def shows(kube, note):
        notes = [labels_of(each).get("note") for each in await ObjectLister(kube).of_category("managed")]
        assert notes == [note] * 3, [
            k.message(each, "Synced") for each in await ObjectLister(kube).of_category("composite")
        ]
        return True

    async def follows(kube, note):
        await edit(kube, note)
        await eventually(lambda: shows(kube, note), 90, 2)
        await asyncio.gather(*(k.ready(kube, ref) for ref in await identities(kube)))
        for package in platform[1:3]:
            current = (await k.holds(kube, package, lambda live: dig(live, "status", "currentRevision")))[
                "status"
            ]["currentRevision"]
            await k.condition(
                kube, k.make(package["apiVersion"], f"{package['kind']}Revision", current), "RevisionHealthy"
            )
        return await identities(kube)

    def restart(*flags):
        plane.sailplane("down", check=False)
        plane.sailplane("up", "--detach", *flags)

    restart("--no-controller")
    async with plane.client() as kube, peer.running(kube, *platform):
        before = await follows(kube, "theirs")
        assert json.loads(plane.sailplane("takeover", "check", "-o", "json").stdout) == {"findings": []}

    restart("--read-only")
    async with plane.client() as kube:
        await edit(kube, "withheld")
        for ref in (ref for ref in before if ref.gvk.kind == "Widget"):
            await k.condition(kube, ref, "Synced", "False", "(metadata.labels.note).", timeout=60)
        assert await shows(kube, "theirs")
    restart()
    async with plane.client() as kube:
        assert await follows(kube, "ours") == before

    restart("--no-controller")
    plane.sailplane("takeover", "release")
    async with plane.client() as kube, peer.running(kube):
        assert await follows(kube, "theirs-again") == before
