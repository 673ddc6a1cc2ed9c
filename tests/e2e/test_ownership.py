"""Accidents that must cost no data: names that collide, owners that pause, resources and Secrets that vanish."""

import json
import re

import pytest

from sailplane.api.conditions import find_condition
from sailplane.api.objects import SECRET, dig
from sailplane.clock import now, timestamp
from tests.support import objects as k
from tests.support.aws import account, last_call, polls, resource, with_aws, writes_about
from tests.support.planning import actions, planned
from tests.support.waiting import eventually

ADOPT, PROTECT = {"sailplane.dev/adopt": "true"}, {"sailplane.dev/protect": "true"}


@pytest.fixture
def s3(aws_plane):
    return with_aws(aws_plane, "s3").aws("s3")


def contents(s3, bucket):
    return [each["Key"] for each in s3.list_objects_v2(Bucket=bucket).get("Contents", ())]


def exists(s3, bucket):
    return bucket in [each["Name"] for each in s3.list_buckets()["Buckets"]]


async def annotate(kube, obj, annotations):
    return await k.patch(kube, obj, metadata={"annotations": annotations})


async def event(kube, obj, reason):
    async def found():
        return next((each for each in await k.events(kube, obj) if each["reason"] == reason), None)

    return await eventually(found)


async def test_a_cluster_whose_name_is_taken_is_left_as_it_is(aws_plane, kube, unique):
    rds = with_aws(aws_plane, "rds").aws("rds")
    rds.create_db_cluster(
        DBClusterIdentifier=unique,
        Engine="aurora-postgresql",
        MasterUsername="theirs",
        MasterUserPassword="their password",
        DeletionProtection=True,
        Tags=[{"Key": "tool", "Value": "another"}],
    )
    start = last_call(aws_plane)
    cluster = resource(
        "Cluster.rds",
        unique,
        "default",
        engine="aurora-postgresql",
        masterUsername="app",
        autoGeneratePassword=True,
        masterPasswordSecretRef={"name": unique, "key": "password"},
        deletionProtection=False,
        skipFinalSnapshot=True,
    )
    refused = await k.condition(
        kube, await k.apply(kube, cluster), "Synced", "False", f"{unique} exists already"
    )
    assert 'sailplane.dev/adopt: "true"' in k.message(refused, "Synced") and not dig(
        refused, "status", "atProvider"
    )
    await k.delete(kube, cluster)
    await k.gone(kube, cluster)
    assert not writes_about(aws_plane.aws_calls(start), unique)
    assert rds.describe_db_clusters(DBClusterIdentifier=unique)["DBClusters"][0]["DeletionProtection"]


async def test_an_orphan_stays_and_is_adopted_only_on_request(aws_plane, s3, kube, unique):
    orphaning = {"deletionPolicy": "Orphan", "managementPolicies": ["Observe", "Create", "Update", "Delete"]}
    first = await k.ready(kube, await k.apply(kube, resource("Bucket.s3", unique, spec=orphaning)))
    s3.put_object(Bucket=unique, Key="data", Body=b"")
    await k.delete(kube, first)
    await k.gone(kube, first)
    assert contents(s3, unique) == ["data"]

    second = resource("Bucket.s3", unique, forceDestroy=True)
    assert actions(await planned(aws_plane, second)) == [("Bucket", "blocked")]
    await k.condition(kube, await k.apply(kube, second), "Synced", "False", "made for another object")
    asking = resource("Bucket.s3", unique, annotations=ADOPT, forceDestroy=True)
    assert actions(await planned(aws_plane, asking)) == [("Bucket", "adopt")]
    adopter = await k.ready(kube, await k.apply(kube, asking))
    await event(kube, adopter, "AdoptedExternalResource")
    await k.delete(kube, adopter)
    await eventually(lambda: not exists(s3, unique))


async def test_a_tenant_adopts_from_a_shared_account_once_an_administrator_allows_it(s3, kube, unique):
    s3.create_bucket(Bucket=unique)
    _, config = await k.apply(kube, *account(unique, unique, kind="ClusterProviderConfig"))
    shared = {"providerConfigRef": {"kind": "ClusterProviderConfig", "name": unique}}
    bucket = await k.apply(kube, resource("Bucket.s3", unique, "default", annotations=ADOPT, spec=shared))
    await k.condition(
        kube, bucket, "Synced", "False", f"allow-adoption of the ClusterProviderConfig {unique}"
    )
    await annotate(kube, config, {"sailplane.dev/allow-adoption": "default"})
    await k.ready(kube, bucket)
    await k.delete(kube, bucket, config)


async def test_a_paused_owner_still_owns(s3, kube, unique):
    owner = await k.ready(
        kube, await k.apply(kube, resource("Bucket.s3", unique, "default", annotations=PROTECT))
    )
    s3.put_object(Bucket=unique, Key="data", Body=b"")
    await k.condition(kube, await annotate(kube, owner, {"crossplane.io/paused": "true"}), "Synced", "False")
    second = await k.apply(kube, resource("Bucket.s3", unique, annotations=ADOPT, forceDestroy=True))
    await k.condition(kube, second, "Synced", "False", f"is managed by Bucket default/{unique}")
    await k.delete(kube, second)
    await k.gone(kube, second)
    assert contents(s3, unique) == ["data"]


async def test_a_bucket_that_vanishes_is_asked_about_if_protected_and_leaves_a_warning(
    aws_plane, s3, kube, unique
):
    bucket = await k.ready(kube, await k.apply(kube, resource("Bucket.s3", unique, annotations=PROTECT)))
    # The plugin retries for minutes if a bucket goes in the middle of a read.
    await k.condition(kube, await annotate(kube, bucket, {"crossplane.io/paused": "true"}), "Synced", "False")
    s3.delete_bucket(Bucket=unique)
    await annotate(kube, bucket, {"crossplane.io/paused": None})
    asked = await k.condition(kube, bucket, "Synced", "False", "no empty one is created")
    assert (await event(kube, bucket, "ExternalResourceVanished"))["type"] == "Warning"
    assert not exists(s3, unique)

    await annotate(
        kube, bucket, dict(re.findall(r"(\S+approve-replacement)=(\w+)", k.message(asked, "Synced")))
    )
    await k.ready(kube, bucket)
    await k.condition(kube, bucket, "Vanished", "True", "without its data")
    assert (
        "without its data"
        in aws_plane.sailplane("why", f"bucket.s3.aws.upbound.io/{unique}", check=False).stdout
    )
    await annotate(kube, bucket, {"sailplane.dev/vanished": None, "sailplane.dev/protect": None})
    await k.holds(kube, bucket, lambda live: not find_condition(live, "Vanished"))
    await k.delete(kube, bucket)


async def test_a_deleted_secret_costs_a_database_no_password(aws_plane, kube, unique):
    with_aws(aws_plane, "rds")
    cluster = resource(
        "Cluster.rds",
        unique,
        "default",
        engine="aurora-postgresql",
        masterUsername="app",
        autoGeneratePassword=True,
        masterPasswordSecretRef={"name": unique, "key": "password"},
        skipFinalSnapshot=True,
    )
    cluster = await k.ready(kube, await k.apply(kube, cluster))
    secret, start = await kube.get(SECRET, unique, "default"), last_call(aws_plane)
    await k.delete(kube, secret)
    await event(kube, cluster, "RestoredPassword")
    assert (await kube.get(SECRET, unique, "default"))["data"] == secret["data"]
    await polls(aws_plane, 1, unique)
    assert "MasterUserPassword" not in str(writes_about(aws_plane.aws_calls(start), unique))
    await k.delete(kube, cluster)


async def test_wiped_tags_are_drift_and_a_later_bucket_of_the_name_is_a_strangers(s3, kube, unique):
    def tags():
        return {tag["Key"] for tag in s3.get_bucket_tagging(Bucket=unique)["TagSet"]}

    def tag_as_anothers():
        s3.put_bucket_tagging(Bucket=unique, Tagging={"TagSet": [{"Key": "owner", "Value": "another"}]})

    bucket = await k.ready(kube, await k.apply(kube, resource("Bucket.s3", unique, forceDestroy=True)))
    tag_as_anothers()
    await eventually(lambda: "crossplane-name" in tags())
    await k.holds(kube, bucket, lambda live: "crossplane-name" in live["status"]["atProvider"]["tagsAll"])

    paused = await k.condition(
        kube, await annotate(kube, bucket, {"crossplane.io/paused": "true"}), "Synced", "False"
    )
    await eventually(lambda: timestamp(now()) > find_condition(paused, "Synced")["lastTransitionTime"])
    s3.delete_bucket(Bucket=unique)
    s3.create_bucket(Bucket=unique)
    tag_as_anothers()
    await annotate(kube, bucket, {"crossplane.io/paused": None})
    await k.condition(kube, bucket, "Owned", "False")
    await k.delete(kube, bucket)
    await k.gone(kube, bucket)
    assert tags() == {"owner"}


async def test_a_second_policy_for_a_bucket_stays_refused_when_the_first_is_edited(
    aws_plane, s3, kube, unique
):
    def policy(name, sid):
        statement = {"Sid": sid, "Effect": "Deny", "Principal": "*", "Action": "s3:DeleteBucket"}
        text = json.dumps(
            {"Version": "2012-10-17", "Statement": [statement | {"Resource": f"arn:aws:s3:::{unique}"}]}
        )
        return resource("BucketPolicy.s3", f"{unique}-{name}", bucket=unique, policy=text)

    s3.create_bucket(Bucket=unique)
    first = await k.ready(kube, await k.apply(kube, policy("first", "One")))
    start, second = last_call(aws_plane), await k.apply(kube, policy("second", "Theirs"))
    await k.condition(kube, second, "Synced", "False", f"is managed by BucketPolicy {unique}-first")
    await k.ready(kube, await k.apply(kube, policy("first", "Edited")))
    await polls(aws_plane, 2, unique)
    await k.delete(kube, second)
    await k.gone(kube, second)
    assert "Edited" in s3.get_bucket_policy(Bucket=unique)["Policy"]
    assert [call["action"] for call in writes_about(aws_plane.aws_calls(start), unique)] == [
        "PutBucketPolicy"
    ]
    await k.delete(kube, first)
