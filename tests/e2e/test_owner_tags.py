"""Resources that already have an object's owner tag when that object's create begins."""

from tests.support import objects as k
from tests.support.aws import resource


def marked(plane, obj):
    tagged = [{"Name": "tag:sailplane-uid", "Values": [obj["metadata"]["uid"]]}]
    return {each["VpcId"] for each in plane.aws("ec2").describe_vpcs(Filters=tagged)["Vpcs"]}


async def test_a_forgotten_resource_is_taken_up_and_a_former_one_is_never_taken_for_a_copy(
    aws_plane, kube, unique
):
    paused = {"crossplane.io/paused": "true"}
    vpc = await k.apply(kube, resource("VPC.ec2", unique, annotations=paused, cidrBlock="10.0.0.0/16"))
    tags = [{"ResourceType": "vpc", "Tags": [{"Key": "sailplane-uid", "Value": vpc["metadata"]["uid"]}]}]
    old = aws_plane.aws("ec2").create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=tags)["Vpc"]["VpcId"]
    await k.patch(kube, vpc, metadata={"annotations": dict.fromkeys(paused)})
    assert k.external_name(await k.ready(kube, vpc)) == old and marked(aws_plane, vpc) == {old}

    typo = "vpc-0123456789abcdef0"
    await k.patch(kube, vpc, metadata={"annotations": {"crossplane.io/external-name": typo}})
    new = k.external_name(await k.holds(kube, vpc, lambda live: k.external_name(live) != typo, 120))
    assert marked(aws_plane, vpc) == {old, new} and new != old
    await k.delete(kube, vpc)
