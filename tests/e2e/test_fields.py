"""The four rules for a field, from the manifest to the cloud. `tests/managed/test_fields.py` has the edge cases."""

import asyncio
import base64
import json
import re
from contextlib import suppress

import pytest

from sailplane.api.conditions import find_condition
from sailplane.api.objects import SECRET, dig
from tests.support import objects as k
from tests.support.aws import last_call, polls, resource, with_aws, writes_about
from tests.support.lab import lab_on
from tests.support.planning import change_of, fields, planned
from tests.support.providers import EXAMPLES
from tests.support.waiting import eventually, inject_delay


def policy(action):
    return json.dumps(
        {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, "Resource": "*"}]}
    )


TRUST = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": [
            {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}
        ],
    }
)


async def created(kube, *objects):
    applied = [await k.apply(kube, obj) for obj in objects]
    return [await k.ready(kube, obj) for obj in applied][-1]


async def removed(kube, *objects):
    await k.delete(kube, *objects)
    await k.gone(kube, *objects)


async def approve(kube, obj, containing):
    held = await k.condition(kube, obj, "Synced", "False", containing)
    key, value = re.search(r"annotation (\S+)=(\w+)", k.message(held, "Synced")).groups()
    await k.patch(kube, obj, metadata={"annotations": {key: value}})


async def test_a_removed_field_is_planned_and_reset_and_does_not_come_back(aws_plane, kube, unique):
    iam = with_aws(aws_plane, "iam").aws("iam")
    boundary = iam.create_policy(PolicyName=unique, PolicyDocument=policy("s3:*"))["Policy"]["Arn"]
    bare = resource("Role.iam", unique, assumeRolePolicy=TRUST)
    full = resource(
        "Role.iam",
        unique,
        assumeRolePolicy=TRUST,
        description="old",
        permissionsBoundary=boundary,
        path="/a/",
    )
    aws_plane.kubectl("apply", "--validate=false", "-f", "-", stdin=json.dumps(full))
    await k.ready(kube, full)

    change = change_of(await planned(aws_plane, bare), "Role")
    assert (change["action"], fields(change)) == (
        "update",
        {"description": ("old", None), "permissionsBoundary": (boundary, None)},
    )
    assert 'spec.forProvider.path stays "/a/"' in change["notes"][0]

    aws_plane.apply(bare)
    await eventually(lambda: "PermissionsBoundary" not in iam.get_role(RoleName=unique)["Role"])
    await k.holds(kube, bare, lambda live: not dig(live, "status", "atProvider", "permissionsBoundary"))
    assert not writes_about(await polls(aws_plane, 1, unique, "GetRole"), unique)
    role, live = iam.get_role(RoleName=unique)["Role"], await k.ready(kube, bare)
    assert (role.get("Description") or None, role["Path"]) == (None, "/a/")
    assert not {"description", "permissionsBoundary", "path"} & live["spec"]["forProvider"].keys()
    await removed(kube, bare)


async def test_a_reset_that_lifts_a_protection_waits_while_other_edits_go_on(aws_plane, kube, unique):
    s3 = with_aws(aws_plane, "s3").aws("s3")
    s3.create_bucket(Bucket=unique)

    def blocking(**switches):
        return resource("BucketPublicAccessBlock.s3", unique, bucket=unique, **switches)

    def switches():
        found = s3.get_public_access_block(Bucket=unique)["PublicAccessBlockConfiguration"]
        return found["BlockPublicAcls"], found["BlockPublicPolicy"]

    await created(kube, blocking(blockPublicAcls=True, blockPublicPolicy=False))
    obj = await k.apply(kube, blocking(blockPublicPolicy=True))
    await eventually(lambda: switches() == (True, True))
    await approve(kube, obj, "spec.forProvider.blockPublicAcls from true")
    await eventually(lambda: switches() == (False, True))
    await k.ready(kube, obj)
    await removed(kube, obj)


async def test_a_list_with_a_reference_stays_its_appliers_and_can_be_removed(aws_plane, kube, unique):
    ec2 = aws_plane.aws("ec2")
    vpc_id = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    group = resource("SecurityGroup.ec2", unique, vpcId=vpc_id, description="d")
    interface = {"securityGroupRefs": [{"name": unique}]}
    template = resource("LaunchTemplate.ec2", unique, networkInterfaces=[interface])
    live = await created(kube, group, template)
    assert live["spec"]["forProvider"]["networkInterfaces"] == [interface]
    (seen,) = live["status"]["atProvider"]["networkInterfaces"]
    assert seen["securityGroups"] == [k.external_name(await k.read(kube, group))]

    await k.delete(kube, group)
    await k.condition(kube, group, "Ready", "False", f"LaunchTemplate {unique}")
    await k.apply(kube, resource("LaunchTemplate.ec2", unique))
    await k.holds(kube, template, lambda live: "networkInterfaces" not in live["status"]["atProvider"])
    await k.gone(kube, group)
    await removed(kube, template)


async def test_an_edited_reference_is_an_edit_of_its_field(aws_plane, kube, unique):
    iam = with_aws(aws_plane, "iam").aws("iam")
    iam.create_role(RoleName=unique, AssumeRolePolicyDocument=TRUST)
    wide, narrow = (
        resource("Policy.iam", f"{unique}-{name}", policy=policy(action))
        for name, action in (("wide", "s3:*"), ("narrow", "s3:GetObject"))
    )

    def attachment(name):
        return resource(
            "RolePolicyAttachment.iam", unique, role=unique, policyArnRef={"name": f"{unique}-{name}"}
        )

    def attached():
        return [
            each["PolicyName"]
            for each in iam.list_attached_role_policies(RoleName=unique)["AttachedPolicies"]
        ]

    await created(kube, wide, narrow, attachment("wide"))
    changes = (await planned(aws_plane, attachment("narrow")))["changes"]
    assert fields(changes[0])["policyArn"][1].endswith("-narrow")
    obj = await k.apply(kube, attachment("narrow"))
    await approve(kube, obj, "approve-replacement")
    await eventually(lambda: attached() == [f"{unique}-narrow"])
    await removed(kube, obj, wide, narrow)


async def test_children_keep_what_they_add_to_their_parent(aws_plane, kube, unique):
    parent = resource("ManagedPrefixList.ec2", unique, addressFamily="IPv4", maxEntries=5)
    parent["spec"]["forProvider"]["name"] = unique
    first, second = (
        resource(
            "ManagedPrefixListEntry.ec2",
            f"{unique}-{n}",
            prefixListIdRef={"name": unique},
            cidr=f"10.13.{n}.0/24",
        )
        for n in (0, 1)
    )
    start = last_call(aws_plane)
    await created(kube, parent, first)
    await k.holds(kube, parent, lambda live: dig(live, "status", "atProvider", "entry"))
    await created(kube, second)
    live = await k.holds(kube, parent, lambda live: len(live["status"]["atProvider"]["entry"]) == 2)
    await polls(aws_plane, 1, k.external_name(live))
    writes = writes_about(aws_plane.aws_calls(start), k.external_name(live))
    assert [each["parameters"].get("AddEntry.1.Cidr") for each in writes] == ["10.13.0.0/24", "10.13.1.0/24"]
    assert "entry" not in live["spec"]["forProvider"]
    await removed(kube, first, second, parent)


async def test_a_new_value_of_a_secret_reaches_its_version_unaided(aws_plane, kube, unique):
    secrets = with_aws(aws_plane, "secretsmanager").aws("secretsmanager")
    arn = secrets.create_secret(Name=unique)["ARN"]
    source = {"name": unique, "namespace": "default", "key": "v"}
    version = resource("SecretVersion.secretsmanager", unique, secretId=arn, secretStringSecretRef=source)

    def current():
        with suppress(secrets.exceptions.ResourceNotFoundException):
            return secrets.get_secret_value(SecretId=arn)["SecretString"]

    for value in ("first", "second", "third"):
        await k.apply(kube, k.make("v1", "Secret", unique, "default", stringData={"v": value}), version)
        await k.ready(kube, version)
        await eventually(lambda value=value: current() == value)
        await k.ready(kube, version)
    await removed(kube, version)


async def test_a_renamed_connection_secret_goes_once_the_new_one_has_every_key(aws_plane, kube, unique):
    with_aws(aws_plane, "iam").aws("iam").create_user(UserName=unique)

    def access_key(name):
        target = {"name": f"{unique}-{name}", "namespace": "default"}
        return resource("AccessKey.iam", unique, user=unique, spec={"writeConnectionSecretToRef": target})

    obj = await created(kube, access_key("old"))
    old = await kube.get(SECRET, f"{unique}-old", "default")
    old = await k.patch(kube, old, data={"earlier": base64.b64encode(b"key").decode()})
    await k.apply(kube, access_key("new"))
    await k.gone(kube, old)
    assert (await kube.get(SECRET, f"{unique}-new", "default"))["data"] == old["data"]

    async def reasons():
        return "MovedConnectionSecret" in [each["reason"] for each in await k.events(kube, obj)]

    await eventually(reasons)
    await removed(kube, obj)


async def test_tags_that_a_pattern_ignores_are_kept(aws_plane, kube, unique):
    ec2, ignore = aws_plane.aws("ec2"), {"sailplane.dev/ignore-fields": "tags[aws-*]"}
    obj = await created(
        kube, resource("VPC.ec2", unique, annotations=ignore, cidrBlock="10.0.0.0/16", tags={"a": "b"})
    )
    ec2.create_tags(
        Resources=[k.external_name(obj)], Tags=[{"Key": key, "Value": "x"} for key in ("aws-backup", "z")]
    )

    def keys():
        found = ec2.describe_tags(Filters=[{"Name": "resource-id", "Values": [k.external_name(obj)]}])["Tags"]
        return {each["Key"] for each in found} & {"a", "aws-backup", "z"}

    await eventually(lambda: keys() == {"a", "aws-backup"})
    await removed(kube, obj)


async def test_a_resource_that_waits_has_an_empty_observation(aws_plane, kube, unique):
    obj = await k.apply(
        kube, resource("RouteTable.ec2", unique, "default", vpcIdRef={"name": f"{unique}-typo"})
    )
    assert (await k.condition(kube, obj, "Synced", "False"))["status"]["atProvider"] == {}
    await removed(kube, obj)


async def test_references_follow_a_target_that_is_created_again(aws_plane, kube, unique):
    ec2, into = aws_plane.aws("ec2"), {"vpcIdRef": {"name": unique}}
    vpc = resource("VPC.ec2", unique, cidrBlock="10.0.0.0/16")
    gateway = resource("InternetGateway.ec2", unique, **into)
    old_gateway = k.external_name(await created(kube, vpc, gateway))
    old_vpc, start = k.external_name(await k.read(kube, vpc)), last_call(aws_plane)
    # The VPC stays paused for longer, so that the gateway is certain to notice the loss first.
    for obj in (vpc, gateway):
        await k.patch(kube, obj, metadata={"annotations": {"crossplane.io/paused": "true"}})
        await k.condition(kube, obj, "Synced", "False")
    ec2.detach_internet_gateway(InternetGatewayId=old_gateway, VpcId=old_vpc)
    ec2.delete_internet_gateway(InternetGatewayId=old_gateway)
    ec2.delete_vpc(VpcId=old_vpc)
    await k.patch(kube, gateway, metadata={"annotations": {"crossplane.io/paused": None}})

    await k.condition(kube, gateway, "Synced", "False", f"the resource of VPC {unique} is gone as well")
    await k.patch(kube, vpc, metadata={"annotations": {"crossplane.io/paused": None}})
    await k.holds(
        kube, gateway, lambda live: dig(live, "status", "atProvider", "vpcId") not in (None, old_vpc)
    )
    live = await k.ready(kube, gateway)
    assert live["spec"]["forProvider"]["vpcId"] == k.external_name(await k.read(kube, vpc))
    assert not writes_about(aws_plane.aws_calls(start), old_vpc) and not find_condition(live, "Enforced")
    await removed(kube, gateway, vpc)


@pytest.mark.fault
async def test_the_last_error_of_a_create_stays_during_the_next_try(own_plane):
    async with lab_on(own_plane) as lab, own_plane.client() as kube:
        await asyncio.to_thread(with_aws, own_plane, "ec2")
        vpc_id = own_plane.aws("ec2").create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        subnet = await k.apply(kube, resource("Subnet.ec2", "outside", vpcId=vpc_id, cidrBlock="10.9.0.0/24"))
        await k.condition(kube, subnet, "Synced", "False", "InvalidSubnet.Range")
        during = []

        async def slowly(call):
            if "CreateSubnet" in call.text:
                await inject_delay(2)  # A call shows in the status once it has taken a second.
                during.append(k.message(await k.read(kube, subnet), "Synced"))
            return await call.forward()

        lab.meddle = slowly
        await eventually(lambda: len(during) > 1)
        assert all("InvalidSubnet.Range" in each for each in during)
        await k.ready(kube, await k.patch(kube, subnet, spec={"forProvider": {"cidrBlock": "10.0.1.0/24"}}))


@pytest.mark.fault
async def test_the_example_network_recovers_when_its_cloud_is_lost(own_plane):
    folder = EXAMPLES / "network"
    own_plane.up("-f", folder / "platform")
    own_plane.sailplane("apply", "-f", folder / "network.yaml", "--wait")
    own_plane.down()
    own_plane.up()
    ec2 = own_plane.aws("ec2", "eu-west-1")

    def is_whole():
        ours = [{"Name": "tag:network", "Values": ["shop"]}]
        (vpc,), (table,) = (
            ec2.describe_vpcs(Filters=ours)["Vpcs"] or [{}],
            ec2.describe_route_tables(Filters=ours)["RouteTables"] or [{}],
        )
        (gateway,) = ec2.describe_internet_gateways(Filters=ours)["InternetGateways"] or [{}]
        assert vpc and table and gateway
        assert [each["VpcId"] for each in gateway["Attachments"]] == [vpc["VpcId"]]
        assert gateway["InternetGatewayId"] in [each.get("GatewayId") for each in table["Routes"]]
        return len(table["Associations"]) == 2

    await eventually(is_whole, timeout=240, interval=1)
    own_plane.sailplane("apply", "-f", folder / "network.yaml", "--wait")
