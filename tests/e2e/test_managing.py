"""What a user may and may not have done to a resource: policies, approvals, accounts and namespaces."""

import base64
import json
import re

import pytest

from sailplane.api.errors import Forbidden
from sailplane.api.objects import SECRET, dig
from sailplane.formats import yaml
from tests.support import objects as k
from tests.support.aws import NAMESPACE, account, last_call, polls, resource, with_aws, writes_about
from tests.support.shared import shared_path
from tests.support.waiting import eventually

EXTERNAL_NAME = "crossplane.io/external-name"
TRUST = {
    "Statement": [
        {"Effect": "Allow", "Action": ["sts:AssumeRole"], "Principal": {"Service": ["lambda.amazonaws.com"]}}
    ]
}


def vpc(name, namespace="", **rest):
    return resource("VPC.ec2", name, namespace, **{"cidrBlock": "10.0.0.0/16"} | rest)


def tags_of(plane, obj):
    found = plane.aws("ec2").describe_tags(
        Filters=[{"Name": "resource-id", "Values": [k.external_name(obj)]}]
    )
    return {tag["Key"]: tag["Value"] for tag in found["Tags"]}


def exists(plane, vpc_id):
    return bool(plane.aws("ec2").describe_vpcs(Filters=[{"Name": "vpc-id", "Values": [vpc_id]}])["Vpcs"])


async def created(kube, *objects):
    applied = [await k.apply(kube, obj) for obj in objects]
    return await k.ready(kube, applied[-1])


async def annotate(kube, obj, key, value):
    await k.patch(kube, obj, metadata={"annotations": {key: value}})


async def test_observing_changes_nothing_and_adopting_takes_over(aws_plane, kube, unique):
    vpc_id = aws_plane.aws("ec2").create_vpc(CidrBlock="10.7.0.0/16")["Vpc"]["VpcId"]
    named, start = {EXTERNAL_NAME: vpc_id}, last_call(aws_plane)
    watcher = resource("VPC.ec2", unique, annotations=named, spec={"managementPolicies": ["Observe"]})
    seen = await created(kube, watcher)
    assert seen["status"]["atProvider"]["cidrBlock"] == "10.7.0.0/16"
    assert seen["spec"]["forProvider"] == {"region": "us-east-1"}
    assert not writes_about(aws_plane.aws_calls(start), vpc_id)

    owner = await created(
        kube, vpc(f"{unique}-owner", annotations=named, cidrBlock="10.7.0.0/16", tags={"a": "b"})
    )
    await eventually(lambda: tags_of(aws_plane, owner)["a"] == "b")
    rival = await k.apply(kube, vpc(f"{unique}-rival", "default", annotations=named, cidrBlock="10.7.0.0/16"))
    await k.condition(kube, rival, "Synced", "False", f"is managed by VPC {unique}-owner")

    await k.delete(kube, rival)
    await k.gone(kube, rival)
    assert exists(aws_plane, vpc_id)
    await k.delete(kube, owner)
    await k.condition(kube, watcher, "Synced", "False", f"{vpc_id} does not exist")
    await k.delete(kube, watcher)


async def test_initial_and_ignored_fields_are_set_once(aws_plane, kube, unique):
    ignore = {"sailplane.dev/ignore-fields": "tags[owner]"}
    initial = {"initProvider": {"tags": {"phase": "new"}}}
    obj = await created(kube, vpc(unique, annotations=ignore, spec=initial, tags={"owner": "a", "team": "a"}))
    assert tags_of(aws_plane, obj).items() >= {"phase": "new", "owner": "a"}.items()
    changed = [{"Key": key, "Value": "b"} for key in ("phase", "owner", "team")]
    aws_plane.aws("ec2").create_tags(Resources=[k.external_name(obj)], Tags=changed)
    await eventually(lambda: tags_of(aws_plane, obj)["team"] == "a")
    assert tags_of(aws_plane, obj).items() >= {"phase": "b", "owner": "b"}.items()
    assert re.search(
        rf'action=update object="VPC {unique}".*cause="the cloud.*team.*b.*after=.*a',
        aws_plane.sailplane("logs").stdout,
    )

    await annotate(kube, obj, "sailplane.dev/ignore-fields", "tgs")
    await k.condition(kube, obj, "Synced", "False", "Did you mean tags?")
    await k.delete(kube, obj)
    await k.gone(kube, obj)


async def test_an_approval_is_for_one_replacement_and_protection_overrules_it(aws_plane, kube, unique):
    old = await created(kube, vpc(unique, annotations={"sailplane.dev/protect": "true"}))
    with pytest.raises(Forbidden, match=r"sailplane\.dev/protect"):
        await k.delete(kube, old)
    await k.patch(kube, old, spec={"forProvider": {"cidrBlock": "10.1.0.0/16"}})
    await k.condition(kube, old, "Synced", "False", "It is protected")

    await annotate(kube, old, "sailplane.dev/protect", None)
    refused = await k.condition(kube, old, "Synced", "False", "approve-replacement")
    await annotate(kube, old, *re.search(r"annotation (\S+)=(\w+)", k.message(refused, "Synced")).groups())
    new = await k.holds(
        kube, old, lambda live: dig(live, "status", "atProvider", "cidrBlock") == "10.1.0.0/16"
    )
    assert not exists(aws_plane, k.external_name(old))

    await k.patch(kube, old, spec={"forProvider": {"cidrBlock": "10.2.0.0/16"}})
    await k.condition(kube, old, "Synced", "False", "approve-replacement")
    assert exists(aws_plane, k.external_name(new))
    await k.delete(kube, old)


async def test_a_config_gives_tags_counts_users_and_can_be_read_only(aws_plane, kube, unique):
    secret, config = account(
        unique, unique, annotations={"sailplane.dev/default-tags": '{"cost": "7", "a": "no"}'}
    )
    obj = await created(
        kube, secret, config, vpc(unique, spec={"providerConfigRef": {"name": unique}}, tags={"a": "b"})
    )
    assert (
        tags_of(aws_plane, obj).items()
        >= {"cost": "7", "a": "b", "crossplane-providerconfig": unique}.items()
    )
    await k.holds(kube, config, lambda live: dig(live, "status", "users") == 1)

    await annotate(kube, config, "sailplane.dev/read-only", "true")
    await k.condition(
        kube,
        await k.patch(kube, obj, spec={"forProvider": {"tags": {"a": "c"}}}),
        "Synced",
        "False",
        "would be updated",
    )
    await k.delete(kube, config, obj)
    await k.condition(kube, obj, "Synced", "False", "would be deleted")
    await k.condition(kube, config, "Terminating", "True", f"VPC {unique}")
    assert tags_of(aws_plane, obj)["a"] == "b"

    await annotate(kube, config, "sailplane.dev/read-only", None)
    await k.gone(kube, obj, config)
    assert not exists(aws_plane, k.external_name(obj))


async def test_an_object_stays_with_its_account_through_roles_and_rotations(aws_plane, kube, unique):
    def chain(*accounts):
        return [{"roleARN": f"arn:aws:iam::{each}:role/ops"} for each in accounts]

    token = {"source": "Secret", "secretRef": {"namespace": NAMESPACE, "name": unique, "key": "creds"}}
    secret, config = account(unique, unique, assumeRoleChain=chain("111111111111", "222222222222"))
    obj = await created(kube, secret, config, vpc(unique, spec={"providerConfigRef": {"name": unique}}))
    assert (
        obj["status"]["atProvider"]["ownerId"]
        == obj["metadata"]["annotations"]["sailplane.dev/account"]
        == "222222222222"
    )

    await k.patch(kube, config, spec={"assumeRoleChain": chain("333333333333")})
    await k.condition(kube, obj, "Synced", "False", "in the account 222222222222, but the ProviderConfig")
    web = {"source": "WebIdentity", "webIdentity": chain("222222222222")[0] | {"tokenConfig": token}}
    await k.patch(kube, config, spec={"assumeRoleChain": None, "credentials": web})
    assert k.external_name(await k.ready(kube, obj)) == k.external_name(obj)
    await k.delete(kube, obj, config)
    await k.gone(kube, obj, config)


async def test_a_namespace_reaches_nothing_of_another(aws_plane, kube, unique):
    await k.apply(kube, k.make("v1", "Namespace", unique))
    own = {"providerConfigRef": {"kind": "ProviderConfig", "name": "own"}}
    _, config = account("own", "aws-secret", kind="ProviderConfig", namespace=unique)
    config["spec"]["credentials"]["secretRef"]["namespace"] = NAMESPACE
    elsewhere = {"name": "main", "namespace": "default"}
    subnet = resource("Subnet.ec2", "a", unique, cidrBlock="10.0.0.0/24", vpcIdRef=elsewhere)
    _, obj, _ = await k.apply(kube, config, vpc("a", unique, spec=own), subnet)
    await k.condition(kube, subnet, "Synced", "False", "can reach only its own")
    await k.condition(kube, obj, "Synced", "False", f"Secret {unique}/aws-secret does not exist")
    await k.patch(kube, config, spec={"credentials": {"source": "IRSA"}})
    await k.condition(kube, obj, "Synced", "False", f"--trusted-namespace {unique}")


@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ({"region": "us-east-1a"}, "spec.forProvider.region is 'us-east-1a'"),
        (
            {"instanceTenancy": "shared"},
            "spec.forProvider.instanceTenancy: expected instanceTenancy to be one of",
        ),
        ({"ipv4NetmaskLength": 20}, "conflicts with ipv4NetmaskLength"),
    ],
)
async def test_a_mistake_is_told_in_the_manifests_words(aws_plane, kube, unique, parameters, said):
    obj = await k.condition(kube, await k.apply(kube, vpc(unique, **parameters)), "Synced", "False", said)
    assert not re.search("[a-z]_[a-z]+_?", k.message(obj, "Synced").replace("skip_region_validation", ""))
    await k.delete(kube, obj)
    await k.gone(kube, obj)


async def test_an_equivalent_policy_is_no_drift(aws_plane, kube, unique):
    iam = with_aws(aws_plane, "iam").aws("iam")
    role = await created(kube, resource("Role.iam", unique, "default", assumeRolePolicy=json.dumps(TRUST)))
    statement = {"Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"}
    for effect, updates in (("Allow", 0), ("Deny", 1)):
        stored = {"Version": "2008-10-17", "Statement": [statement | {"Effect": effect}]}
        start = last_call(aws_plane)
        iam.update_assume_role_policy(RoleName=unique, PolicyDocument=json.dumps(stored))
        await polls(aws_plane, 5, unique)
        assert len(writes_about(aws_plane.aws_calls(start), unique)) == updates
    assert (await k.ready(kube, role))["metadata"]["generation"] == role["metadata"]["generation"]
    await k.delete(kube, role)


async def test_a_generated_password_and_the_order_of_a_set(aws_plane, kube, unique):
    rds = with_aws(aws_plane, "rds").aws("rds")
    logs = ["slowquery", "audit", "error"]
    database = resource(
        "Instance.rds",
        unique,
        "default",
        spec={"writeConnectionSecretToRef": {"name": f"{unique}-out"}},
        identifier=unique,
        engine="mysql",
        instanceClass="db.t3.micro",
        allocatedStorage=20,
        username="admin",
        autoGeneratePassword=True,
        passwordSecretRef={"name": unique, "key": "password"},
        enabledCloudwatchLogsExports=logs,
        skipFinalSnapshot=True,
    )
    database = await created(kube, database)
    password = (await kube.get(SECRET, unique, "default"))["data"]["password"]
    published = (await kube.get(SECRET, f"{unique}-out", "default"))["data"]
    assert (
        published["password"] == password
        and {"host", "address", "endpoint", "port", "username"} <= published.keys()
    )
    assert base64.b64decode(password).decode() not in aws_plane.sailplane("logs").stdout

    for change, names in (("DisableLogTypes", logs), ("EnableLogTypes", sorted(logs))):
        await annotate(kube, database, "crossplane.io/paused", "true")
        await k.condition(kube, database, "Synced", "False")
        rds.modify_db_instance(DBInstanceIdentifier=unique, CloudwatchLogsExportConfiguration={change: names})
    await annotate(kube, database, "crossplane.io/paused", None)
    assert not writes_about(await polls(aws_plane, 5, k.external_name(database)), unique)
    assert (await k.ready(kube, database))["spec"] == database["spec"]

    start = last_call(aws_plane)
    await k.patch(
        kube, database, spec={"forProvider": {"enabledCloudwatchLogsExports": ["slowquery", "error"]}}
    )
    (call,) = await eventually(lambda: writes_about(aws_plane.aws_calls(start), unique))
    assert call["action"] == "ModifyDBInstance" and "audit" in call["parameters"].values()
    await k.delete(kube, database)


@pytest.mark.parametrize("config_is_inside", [False, True])
async def test_a_deleted_namespace_takes_its_resources_along(aws_plane, kube, unique, config_is_inside):
    # The plugin waits over two minutes for a queue's deletion, so queues are left to the sweep. Topics go at once.
    sns = with_aws(aws_plane, "sns").aws("sns")
    namespace, spec = await k.apply(kube, k.make("v1", "Namespace", unique)), {}
    if config_is_inside:
        await k.apply(kube, *account("own", kind="ProviderConfig", namespace=unique))
        spec = {"providerConfigRef": {"kind": "ProviderConfig", "name": "own"}}
    for topic in await k.apply(
        kube, *(resource("Topic.sns", f"{unique}-{n}", unique, spec=spec) for n in range(3))
    ):
        await k.ready(kube, topic)
    await k.delete(kube, namespace)
    await k.gone(kube, namespace, timeout=240)
    assert unique not in str(sns.list_topics())


async def test_an_update_that_does_not_converge_is_named_and_slowed(aws_plane, kube, unique):
    # The emulator accepts this setting, and never shows it.
    topic = resource("Topic.sns", unique, sqsSuccessFeedbackSampleRate=50)
    with_aws(aws_plane, "sns")
    said = "spec.forProvider.sqsSuccessFeedbackSampleRate is 0 in the cloud and 50 here"
    await k.condition(kube, await k.apply(kube, topic), "Synced", "False", said)
    assert len(writes_about(await polls(aws_plane, 4, unique), unique)) <= 2
    await k.delete(kube, topic)


async def test_the_eks_addon_scenario(aws_plane, kube):
    plane, folder = with_aws(aws_plane, "iam", "eks"), shared_path("scenarios/eks-addon")
    plane.sailplane("apply", "-f", folder / "cluster.yaml", "-f", folder / "addon-wrong.yaml")
    (addon,) = k.documents(folder / "addon.yaml")
    wrong = await k.condition(
        kube, addon, "Synced", "False", "eniConfig.subnets is a list and must be a map", 240
    )
    assert '{"<key>": {"id": "<string>", "securityGroups": ["<string>"]}}' in k.message(wrong, "Synced")
    assert not [call for call in plane.aws_calls() if call["action"] == "CreateAddon"]

    plane.sailplane("apply", "-f", folder / "addon.yaml", "--wait")
    values = addon["spec"]["forProvider"]["configurationValues"]
    stored = plane.aws("eks", "ap-northeast-1").describe_addon(clusterName="dev-cluster", addonName="vpc-cni")
    assert stored["addon"]["configurationValues"] == values
    start = last_call(plane)
    await k.ready(
        kube,
        await k.patch(
            kube, addon, spec={"forProvider": {"configurationValues": yaml.dump(json.loads(values))}}
        ),
    )
    await k.patch(kube, addon, spec={"forProvider": {"configurationValues": "eniConfig: {create: 1}"}})
    await k.condition(
        kube, addon, "Synced", "False", "eniConfig.create is a number and must be true or false"
    )
    assert not writes_about(plane.aws_calls(start), "vpc-cni")

    tree = plane.sailplane("explain", "addon", "vpc-cni").stdout
    assert (
        "  subnets: object (required)\n    <key>: object\n      id: string (required)" in tree
        and "Example:" in tree
    )

    out = {"writeConnectionSecretToRef": {"name": "dev-kubeconfig"}}
    auth = resource(
        "ClusterAuth.eks",
        "dev",
        "default",
        spec=out,
        region="ap-northeast-1",
        clusterName="dev-cluster",
        refreshPeriod="2s",
    )
    await created(kube, auth)
    first = (await kube.get(SECRET, "dev-kubeconfig", "default"))["data"]
    assert first.keys() == {"endpoint", "clusterCA", "kubeconfig"}
    assert yaml.load(base64.b64decode(first["kubeconfig"]))["users"][0]["user"]["token"].startswith(
        "k8s-aws-v1."
    )
    await k.holds(
        kube, k.make("v1", "Secret", "dev-kubeconfig", "default"), lambda live: live["data"] != first
    )
    await k.delete(kube, auth, addon)
    await k.gone(kube, auth, addon)


async def test_a_setting_that_the_cloud_only_resets_is_deleted(aws_plane, kube, unique):
    with_aws(aws_plane, "s3")
    enabled = {"bucketRef": {"name": unique}, "versioningConfiguration": {"status": "Enabled"}}
    bucket, versioning = resource("Bucket.s3", unique), resource("BucketVersioning.s3", unique, **enabled)
    await created(kube, bucket, versioning)
    await k.delete(kube, versioning)
    await k.gone(kube, versioning)
    assert aws_plane.aws("s3").get_bucket_versioning(Bucket=unique)["Status"] == "Suspended"
    await k.delete(kube, bucket)
