"""The real AWS plugin on the emulator, called as the managed reconciler calls it."""

import base64
import json
from contextlib import asynccontextmanager

import pytest

from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.builtin.table import catalog_provider
from sailplane.errors import SailplaneError
from sailplane.managed.contract import Desired, SavedState
from sailplane.managed.provider import CloudSettings, ProviderSettings
from tests.support.aws import account, resource
from tests.support.reader import Snapshot


@pytest.fixture
async def connected(plane):
    secret, config = account()
    secret["data"] = {"creds": base64.b64encode(secret.pop("stringData")["creds"].encode()).decode()}
    provider = catalog_provider("aws", ProviderSettings(clouds={"aws": CloudSettings(plane.emulator_url)}))

    @asynccontextmanager
    async def connect(kind, name, status=None, memory=None, /, **parameters):
        obj = resource(kind, "mine") | {"status": {"atProvider": status or {}}}
        obj["spec"]["forProvider"] |= parameters
        obj["metadata"]["uid"] = "uid-1"
        found = catalog.find(obj["apiVersion"].partition("/")[0], obj["kind"])
        async with provider.connect(found, obj, Snapshot([secret, config])) as external:
            yield (
                external,
                Desired(obj, obj["spec"]["forProvider"], name, memory or SavedState(), compare=False),
            )

    yield connect
    await provider.close()


async def test_the_only_database_of_a_region_is_not_taken_for_one_that_is_gone(plane, connected, unique):
    region, gone = "ap-northeast-3", "db-AAAAAAAAAAAAAAAAAAAAAAAAAA"  # No other test has a database there.
    rds = plane.aws("rds", region)
    theirs = rds.create_db_instance(
        DBInstanceIdentifier=unique, Engine="postgres", DBInstanceClass="db.m5.large", AllocatedStorage=100
    )["DBInstance"]["DbiResourceId"]
    try:
        for name, identifier in ((gone, "scratch"), (gone, unique)):
            async with connected("Instance.rds", name, region=region, identifier=identifier) as (
                aws,
                desired,
            ):
                assert await aws.observe(desired) is None
                assert await aws.fetch(desired) is None
        for name in (theirs, unique):
            async with connected("Instance.rds", name, region=region) as (aws, desired):
                assert (await aws.observe(desired)).state.external_name == theirs
                assert (await aws.fetch(desired))["id"] == theirs
    finally:
        rds.delete_db_instance(DBInstanceIdentifier=unique, SkipFinalSnapshot=True)


async def test_a_deletion_has_the_plugins_defaults_whatever_the_status_says(plane, connected, unique):
    secrets, s3 = plane.aws("secretsmanager"), plane.aws("s3")
    arn = secrets.create_secret(Name=unique, SecretString="kept")["ARN"]
    async with connected("Secret.secretsmanager", arn) as (aws, desired):
        await aws.observe(desired)
        await aws.delete(desired)
    secrets.restore_secret(SecretId=arn)
    assert secrets.get_secret_value(SecretId=arn)["SecretString"] == "kept"

    s3.create_bucket(Bucket=unique)
    s3.put_object(Bucket=unique, Key="report", Body=b"kept")
    async with connected("Bucket.s3", unique, forceDestroy=True) as (aws, desired):
        facts = (await aws.observe(desired)).state
    assert facts.at_provider["forceDestroy"]
    async with connected("Bucket.s3", unique, facts.at_provider, facts.saved_state) as (aws, desired):
        await aws.observe(desired)
        with pytest.raises(SailplaneError, match="BucketNotEmpty"):
            await aws.delete(desired)
    assert s3.get_object(Bucket=unique, Key="report")["Body"].read() == b"kept"


async def test_a_policy_and_a_queue_that_a_create_would_take_are_found(plane, connected, unique):
    async def occupant(kind, **parameters):
        async with connected(kind, "", **parameters) as (aws, desired):
            return await aws.occupant(desired)

    def policy(action):
        statement = {"Effect": "Allow", "Principal": "*", "Action": action, "Resource": "*"}
        return json.dumps({"Version": "2012-10-17", "Statement": [statement]})

    plane.aws("s3").create_bucket(Bucket=unique)
    assert not await occupant("BucketPolicy.s3", bucket=unique, policy=policy("s3:*"))
    assert not await occupant("Queue.sqs", name=unique)
    found = []
    for action in ("s3:GetObject", "s3:PutObject"):
        plane.aws("s3").put_bucket_policy(Bucket=unique, Policy=policy(action))
        found.append(await occupant("BucketPolicy.s3", bucket=unique, policy=policy("s3:*")))
    assert found[0].identity == found[1].identity and found[0].former_identity != found[1].former_identity
    url = plane.aws("sqs").create_queue(QueueName=unique)["QueueUrl"]
    assert (await occupant("Queue.sqs", name=unique)).external_name == url
