"""The managed-resources scenario: a test for each thing that a user does with it."""

import asyncio
import base64
import json

import pytest

from sailplane.api.objects import SECRET
from tests.support import objects as k
from tests.support.aws import NAMESPACE, account, last_call, polls, provider, with_aws, writes_about
from tests.support.shared import shared_path
from tests.support.waiting import eventually

EC2 = "ec2.aws.upbound.io/v1beta1"


def vpc(name, labels=None, **spec):
    parameters = {"region": "us-east-1", "cidrBlock": "10.0.0.0/16", "tags": {"team": "platform"}}
    return k.make(EC2, "VPC", name, labels=labels, spec={"forProvider": parameters, **spec})


def subnet(name, **parameters):
    return k.make(
        EC2,
        "Subnet",
        name,
        spec={"forProvider": {"region": "us-east-1", "cidrBlock": "10.0.1.0/24", **parameters}},
    )


def found(plane, what, resource_id):
    name = {"vpcs": "vpc-id", "subnets": "subnet-id"}[what]
    answer = getattr(plane.aws("ec2"), f"describe_{what}")(Filters=[{"Name": name, "Values": [resource_id]}])
    return answer[what.capitalize()]


@pytest.fixture
async def network(aws_plane, kube, unique):
    both = await k.apply(kube, vpc(unique), subnet(unique, vpcIdRef={"name": unique}))
    yield [await k.ready(kube, each) for each in both]
    aws_plane.kubectl(
        "delete", "--ignore-not-found", "--wait=false", f"subnet.ec2/{unique}", f"vpc.ec2/{unique}"
    )


async def test_the_scenario_applied_at_once(aws_plane, kube):
    plane, folder = with_aws(aws_plane, "rds"), shared_path("scenarios/managed-resources")
    plane.sailplane("apply", "-f", folder, "-f", shared_path("scenarios/aws-account"), "--wait")

    table = plane.kubectl("get", "vpcs.ec2,subnets.ec2", "--no-headers=false").stdout
    assert table.split()[:4] == ["NAME", "SYNCED", "READY", "EXTERNAL-NAME"]
    # Retried, since `kubectl get managed` fails if another test removes a kind during the listing.
    await eventually(lambda: "vpc.ec2.aws.upbound.io/main" in plane.kubectl("get", "managed").stdout, 120, 1)
    assert "orders-custom-name" in plane.kubectl("get", "cluster.rds").stdout

    manifests = k.documents(folder / "network.yaml", folder / "database.yaml")
    by_name, by_label, main, _, orders, password = [await k.read(kube, each) for each in manifests]
    assert (
        by_name["spec"]["forProvider"]["vpcId"]
        == by_label["spec"]["forProvider"]["vpcId"]
        == k.external_name(main)
    )
    (in_aws,) = found(plane, "subnets", k.external_name(by_label))
    assert by_label["spec"]["forProvider"]["availabilityZone"] == in_aws["AvailabilityZone"]

    assert plane.aws("rds").describe_db_clusters(DBClusterIdentifier="orders-custom-name")["DBClusters"]
    annotations = orders["metadata"]["annotations"]
    assert {f"crossplane.io/external-create-{end}" for end in ("pending", "succeeded")} <= annotations.keys()
    data = (await kube.get(SECRET, "orders-connection", NAMESPACE))["data"]
    assert {"endpoint", "port", "master_username"} <= data.keys()
    assert data["attribute.master_password"] == password["data"]["password"]
    public = json.dumps([orders, await k.events(kube, orders)]) + plane.sailplane("logs").stdout
    assert base64.b64decode(password["data"]["password"]).decode() not in public
    await k.delete(kube, *manifests[:-1])


async def test_a_literal_id_works_and_holds_the_vpc(aws_plane, kube, network, unique):
    main, by_name = network
    literal = await k.apply(
        kube, subnet(f"{unique}-literal", vpcId=k.external_name(main), cidrBlock="10.0.2.0/24")
    )
    await k.ready(kube, literal)

    await k.delete(kube, main)
    waiting = await k.condition(kube, main, "Ready", "False", "Deletion waits")
    assert f"Subnet {unique}, Subnet {unique}-literal" in k.message(waiting, "Ready")
    assert found(aws_plane, "vpcs", k.external_name(main))

    await k.delete(kube, by_name, literal)
    await k.gone(kube, main)
    assert not found(aws_plane, "vpcs", k.external_name(main))


async def test_a_selector_resolves_when_its_label_arrives(kube, network, unique):
    selector = {"matchLabels": {"picked": unique}}
    waiting = await k.apply(kube, subnet(f"{unique}-late", vpcIdSelector=selector, cidrBlock="10.0.3.0/24"))
    await k.condition(kube, waiting, "Synced", "False", f"picked={unique}")
    # An object that waits is neither polled nor retried, so only the label can wake it.
    await k.patch(kube, network[0], metadata={"labels": {"picked": unique}})
    assert (await k.ready(kube, waiting))["spec"]["forProvider"]["vpcId"] == k.external_name(network[0])
    await k.delete(kube, waiting)


async def test_drift_is_repaired(aws_plane, kube, network):
    main, part = network
    ec2 = aws_plane.aws("ec2")
    ec2.create_tags(Resources=[k.external_name(main)], Tags=[{"Key": "team", "Value": "oops"}])
    ec2.delete_subnet(SubnetId=k.external_name(part))

    tag = {"Key": "team", "Value": "platform"}
    await eventually(lambda: tag in found(aws_plane, "vpcs", k.external_name(main))[0]["Tags"])
    again = await k.holds(kube, part, lambda live: k.external_name(live) != k.external_name(part))
    assert found(aws_plane, "subnets", k.external_name(again))


@pytest.mark.parametrize(
    ("field", "old", "new"),
    [("cidrBlock", "10.0.1.0/24", "10.0.9.0/24"), ("region", "us-east-1", "eu-west-1")],
)
async def test_an_immutable_change_is_refused(aws_plane, kube, network, field, old, new):
    main, part = network
    start = last_call(aws_plane)
    await k.patch(kube, part, spec={"forProvider": {field: new}})
    refused = await k.condition(kube, part, "Synced", "False", f"spec.forProvider.{field}")
    assert old in k.message(refused, "Synced") and new in k.message(refused, "Synced")

    await k.patch(kube, part, spec={"forProvider": {field: old}})
    assert k.external_name(await k.ready(kube, part)) == k.external_name(part)
    assert not writes_about(aws_plane.aws_calls(start), k.external_name(part), k.external_name(main))


async def test_a_paused_object_is_left_alone(aws_plane, kube, network):
    main, part = network
    await k.patch(kube, part, metadata={"annotations": {"crossplane.io/paused": "true"}})
    await k.condition(kube, part, "Synced", "False", "crossplane.io/paused")
    calls = await polls(aws_plane, 3, k.external_name(main))
    assert k.external_name(part) not in str(calls)

    await k.patch(kube, part, metadata={"annotations": {"crossplane.io/paused": None}})
    await polls(aws_plane, 1, k.external_name(part))


async def test_an_orphan_stays_in_aws(aws_plane, kube, unique):
    orphan = await k.ready(kube, await k.apply(kube, vpc(unique, deletionPolicy="Orphan")))
    await k.delete(kube, orphan)
    await k.gone(kube, orphan)
    assert found(aws_plane, "vpcs", k.external_name(orphan))


async def test_a_second_provider_config_is_awaited_and_used_alone(aws_plane, kube, network, unique):
    other = await k.apply(kube, vpc(f"{unique}-other", providerConfigRef={"name": unique}))
    await k.condition(kube, other, "Synced", "False", f"ProviderConfig {unique} does not exist")
    secret, config = account(unique, unique, "second-key")
    await k.apply(kube, config)
    await k.condition(kube, other, "Synced", "False", f"Secret {NAMESPACE}/{unique} does not exist")
    await k.apply(kube, secret)
    other = await k.ready(kube, other)

    for obj, key in ((other, "second-key"), (network[0], "testing")):
        calls = await polls(aws_plane, 1, k.external_name(obj))
        assert {c["access_key"] for c in calls if k.external_name(obj) in str(c["parameters"])} == {key}
    await k.delete(kube, other)


@pytest.mark.fault
async def test_a_provider_waits_for_its_resources_which_outlive_every_crash(own_plane):
    own_plane.up()
    plane = with_aws(own_plane, "iam")
    group = k.make("iam.aws.upbound.io/v1beta1", "Group", "staff", spec={"forProvider": {}})
    async with plane.client() as kube:
        await k.ready(kube, await k.apply(kube, group))

    await asyncio.to_thread(plane.kill)
    plane.up()
    # The emulator has forgotten the group, which is created again like any that vanishes.
    await eventually(lambda: plane.aws("iam").list_groups()["Groups"])

    async with plane.client() as kube:
        await k.delete(kube, provider("iam"))
        await k.condition(kube, provider("iam"), "Installed", "False", "Group staff")
        await k.delete(kube, group)
        await k.gone(kube, group, provider("iam"))
    assert not plane.aws("iam").list_groups()["Groups"]
    assert "groups.iam" not in plane.kubectl("get", "crds").stdout
