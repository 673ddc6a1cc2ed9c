"""Objects that the last release stored keep working under the working tree's code, with no help from their users."""

import asyncio
import uuid

import pytest

from sailplane.api.conditions import SYNCED, find_condition
from sailplane.api.errors import Forbidden
from sailplane.api.objects import Ref, dig, is_deleting, name_of, uid_of
from sailplane.workflows.objects.listing import ObjectLister
from tests.e2e.upgrade_manifests import (
    CLAIM,
    CONFIG_MAP,
    CONNECTION,
    DORMANT,
    EXISTING_BUCKETS,
    NEVER_TAGGED,
    OBJECT,
    OBSERVED,
    PASSWORD,
    PLATFORM,
    POLICY,
    PROTECT,
    PROTECTED,
    RESOURCES,
    RESTING,
    RIVALS,
    SERVICES,
    VERSIONING,
    policy,
)
from tests.support import objects as k
from tests.support.aws import last_call, with_aws, writes_about
from tests.support.packages import install
from tests.support.released import WORKING_TREE, released_source, upgradable_plane
from tests.support.waiting import eventually

pytestmark = [pytest.mark.upgrade, pytest.mark.integration, pytest.mark.timeout(1800)]

PAUSED = "crossplane.io/paused"
DATA = {"Key": "ledger", "Body": b"irreplaceable"}
# These have no tags for an edit to change.
UNTAGGED = ("Alias", "BucketPolicy", "BucketVersioning", "Object", "SecretVersion")


def without(objects, *others):
    return [each for each in objects if Ref.of(each) not in map(Ref.of, others)]


async def of_categories(kube, *categories):
    lister = ObjectLister(kube)
    return [obj for category in categories for obj in await lister.of_category(category)]


async def everything(kube):
    return without(await of_categories(kube, "claim", "composite", "managed"), *RIVALS)


async def identities(kube):
    others = [await k.read(kube, each) for each in (*PLATFORM, CONFIG_MAP, CONNECTION, PASSWORD)]
    found = [*await everything(kube), *others]
    assert not [Ref.of(each) for each in found if is_deleting(each)]
    return {Ref.of(each): (uid_of(each), k.external_name(each)) for each in found}


async def secret_values(kube):
    return [(await k.read(kube, each))["data"] for each in (CONNECTION, PASSWORD)]


async def annotate(kube, obj, key, value):
    await k.patch(kube, obj, metadata={"annotations": {key: value}})


async def reconciled(kube, obj):
    """The object after a reconcile that began after this call. Until then, its conditions may be the old release's."""
    if "forProvider" in obj["spec"]:
        await annotate(kube, obj, "crossplane.io/reconcile-requested-at", token := uuid.uuid4().hex)
        return await k.holds(
            kube, obj, lambda live: dig(live, "status", "lastHandledReconcileAt") == token, 120, 0.5
        )
    # A claim passes its spec to its XR, so that XR is reconciled without an edit of its own.
    if "claimRef" not in obj["spec"]:
        await k.patch(kube, obj, spec={"size": obj["spec"].get("size", 0) + 1})

    def is_current(live):
        seen = dig(find_condition(live, SYNCED), "observedGeneration")
        return live["spec"].get("size") != obj["spec"].get("size") and seen == live["metadata"]["generation"]

    return await k.holds(kube, obj, is_current, 120, 0.5)


async def all_work(kube, but=()):
    objects = without(await everything(kube), *but)
    await asyncio.gather(*(reconciled(kube, each) for each in objects))
    for each in objects:
        await k.ready(kube, each)


async def rivals_are_refused(kube):
    for each in RIVALS:
        await reconciled(kube, each)
        await k.condition(kube, each, SYNCED, "False", "is managed by")


def names_in_the_cloud(plane):
    kms = plane.aws("kms")
    keys = [kms.describe_key(KeyId=each["KeyId"])["KeyMetadata"] for each in kms.list_keys()["Keys"]]
    return {
        *(each["Name"] for each in plane.aws("s3").list_buckets()["Buckets"]),
        *plane.aws("dynamodb").list_tables()["TableNames"],
        *(each["FileSystemId"] for each in plane.aws("efs").describe_file_systems()["FileSystems"]),
        *(each["RoleName"] for each in plane.aws("iam").list_roles()["Roles"]),
        *(each["DbClusterResourceId"] for each in plane.aws("rds").describe_db_clusters()["DBClusters"]),
        *(each["ARN"] for each in plane.aws("secretsmanager").list_secrets()["SecretList"]),
        # A key cannot be deleted at once, so one that is scheduled for it counts as gone.
        *(each["KeyId"] for each in keys if each["KeyState"] != "PendingDeletion"),
        *(each["AliasName"] for each in kms.list_aliases()["Aliases"] if "/aws/" not in each["AliasName"]),
    }


def tags_in_the_cloud(plane, obj):
    name = k.external_name(obj)
    match obj["kind"]:
        case "Bucket":
            tags = plane.aws("s3").get_bucket_tagging(Bucket=name)["TagSet"]
        case "Table":
            arn = obj["status"]["atProvider"]["arn"]
            tags = plane.aws("dynamodb").list_tags_of_resource(ResourceArn=arn)["Tags"]
        case "Role":
            tags = plane.aws("iam").list_role_tags(RoleName=name)["Tags"]
        case "Cluster":
            tags = plane.aws("rds").describe_db_clusters(DBClusterIdentifier=name)["DBClusters"][0]["TagList"]
        case "Secret":
            tags = plane.aws("secretsmanager").describe_secret(SecretId=name)["Tags"]
        case "Key":
            tags = plane.aws("kms").list_resource_tags(KeyId=name)["Tags"]
            return {each["TagKey"]: each["TagValue"] for each in tags}
        case "FileSystem":
            tags = plane.aws("efs").describe_file_systems(FileSystemId=name)["FileSystems"][0]["Tags"]
    return {each["Key"]: each["Value"] for each in tags}


async def fill(plane, kube):
    """Create the objects under the old release. Returns the buckets, each of which then holds data."""
    s3 = plane.aws("s3")
    for name in EXISTING_BUCKETS:
        s3.create_bucket(Bucket=name)
    await asyncio.to_thread(with_aws, plane, *SERVICES)
    await install(kube, "provider-kubernetes", "function-patch-and-transform")
    await k.apply(kube, *PLATFORM, *RESOURCES, CLAIM, PROTECTED)
    for each in (*RESOURCES, CLAIM, PROTECTED):
        await k.ready(kube, each)
    await all_work(kube)
    await k.apply(kube, *RIVALS)
    await rivals_are_refused(kube)
    for each in (RESTING, DORMANT):
        await annotate(kube, each, PAUSED, "true")
        await k.condition(kube, each, SYNCED, "False", PAUSED)
    buckets = [each["Name"] for each in s3.list_buckets()["Buckets"]]
    assert len(buckets) == 2 + sum(each["kind"] == "Bucket" for each in RESOURCES), buckets
    for name in buckets:
        s3.put_object(Bucket=name, **DATA)
    return buckets


async def edits_reach_the_cloud(plane, kube):
    s3 = plane.aws("s3")
    edits = [
        *((each, {"tags": {"note": "new"}}) for each in RESOURCES if each["kind"] not in UNTAGGED),
        (VERSIONING, {"versioningConfiguration": {"status": "Suspended"}}),
        (POLICY, {"policy": policy("New")}),
        (OBJECT, {"manifest": {"data": {"note": "new"}}}),
    ]
    for obj, parameters in edits:
        await k.patch(kube, obj, spec={"forProvider": parameters})
    for obj in (CLAIM, PROTECTED):
        await k.patch(kube, obj, spec={"note": "new"})

    for obj in without(await of_categories(kube, "managed"), OBSERVED, NEVER_TAGGED, DORMANT):
        if obj["kind"] not in UNTAGGED:

            async def is_tagged(obj=obj):
                why = Ref.of(obj), k.message(await k.read(kube, obj), SYNCED)
                assert tags_in_the_cloud(plane, obj).get("note") == "new", why
                return True

            await eventually(is_tagged, 120, 0.5)
    await eventually(lambda: s3.get_bucket_versioning(Bucket="data")["Status"] == "Suspended", 120, 0.5)
    await eventually(lambda: '"New"' in s3.get_bucket_policy(Bucket="data")["Policy"], 120, 0.5)
    await k.holds(kube, CONFIG_MAP, lambda live: live["data"] == {"note": "new"})


async def deletions_reach_the_cloud(plane, kube, buckets):
    s3, staying = plane.aws("s3"), {"orphan", "observed"}
    # AWS deletes only a bucket that is empty.
    for name in set(buckets) - staying:
        for each in s3.list_object_versions(Bucket=name)["Versions"]:
            s3.delete_object(Bucket=name, Key=each["Key"], VersionId=each["VersionId"])
    with pytest.raises(Forbidden, match=PROTECT):
        await k.delete(kube, PROTECTED)
    await annotate(kube, PROTECTED, PROTECT, None)
    objects = await everything(kube)
    await k.delete(kube, *RESOURCES, CLAIM, PROTECTED)
    await annotate(kube, DORMANT, PAUSED, None)
    await k.gone(kube, *objects, CONFIG_MAP, timeout=180)
    assert names_in_the_cloud(plane) == staying
    assert_data_is_in(plane, staying)


def assert_data_is_in(plane, buckets):
    s3 = plane.aws("s3")
    found = {name: s3.get_object(Bucket=name, Key=DATA["Key"])["Body"].read() for name in buckets}
    assert found == dict.fromkeys(buckets, DATA["Body"])


async def test_an_upgrade_from_the_release_changes_nothing_and_keeps_control(tmp_path):
    release = released_source(tmp_path / "release")
    with upgradable_plane(tmp_path / "plane") as plane:
        await asyncio.to_thread(plane.up_from, release)
        async with plane.client() as kube:
            buckets = await fill(plane, kube)
            before, names = await identities(kube), names_in_the_cloud(plane)
            secrets = await secret_values(kube)
        await asyncio.to_thread(plane.down)
        # The call log has the old release's writes, so it would also show any that the new code makes.
        assert writes_about(plane.aws_calls(), "")
        start = last_call(plane)

        await asyncio.to_thread(plane.up_from, WORKING_TREE)
        async with plane.client() as kube:
            await all_work(kube, but=(RESTING, DORMANT))
            assert PAUSED in k.message(await reconciled(kube, RESTING), SYNCED)
            await annotate(kube, RESTING, PAUSED, None)
            # Twice, since what one reconcile stores on an object could make the next reconcile write.
            for _ in range(2):
                await rivals_are_refused(kube)
                await all_work(kube, but=(DORMANT,))
            await k.delete(kube, *RIVALS)
            await k.gone(kube, *RIVALS)
            assert not writes_about(plane.aws_calls(start), "")
            assert await identities(kube) == before
            assert names_in_the_cloud(plane) == names
            assert_data_is_in(plane, buckets)

            await edits_reach_the_cloud(plane, kube)
            assert await identities(kube) == before
            assert await secret_values(kube) == secrets
            await deletions_reach_the_cloud(plane, kube, buckets)
        assert not writes_about(plane.aws_calls(start), name_of(OBSERVED))
