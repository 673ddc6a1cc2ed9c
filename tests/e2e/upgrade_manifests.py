"""The objects that the upgrade test creates under the old release: one for each way to get a resource."""

import json

from tests.composition import widgets
from tests.support import objects as k
from tests.support.aws import resource
from tests.support.providers import managed

PROTECT = "sailplane.dev/protect"
NEWER_GROUP = f"newer.{widgets.GROUP}"
# EFS and KMS supply kinds whose names the cloud chooses. EC2 would too, but its 208 CRDs slow each start by minutes.
SERVICES = ("s3", "dynamodb", "efs", "kms", "iam", "rds", "secretsmanager")
# These buckets exist before their objects do.
EXISTING_BUCKETS = (
    "adopted",
    "imported",
    "observed",
    "never-tagged",
    "dormant",
    "team-adopted",
    "team-imported",
)


def policy(sid):
    statement = {
        "Sid": sid,
        "Effect": "Allow",
        "Principal": {"AWS": "arn:aws:iam::123456789012:root"},
        "Action": "s3:GetObject",
        "Resource": "arn:aws:s3:::data/*",
    }
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def table(name, namespace="", **options):
    key = {"hashKey": "id", "attribute": [{"name": "id", "type": "S"}]}
    return resource("Table.dynamodb", name, namespace, billingMode="PAY_PER_REQUEST", **key, **options)


def named(external_name):
    return {"crossplane.io/external-name": external_name}


def composed_bucket(namespace=""):
    """The bucket's name is generated. The XR's `note` becomes a tag, and its `size` goes nowhere."""
    base = resource("Bucket.s3", "", namespace)
    del base["metadata"]
    patch = {"fromFieldPath": "spec.note", "toFieldPath": "spec.forProvider.tags.note"}
    return {"name": "bucket", "base": base, "patches": [patch]}


def composition_of_v1():
    composition = widgets.composition(widgets.GROUP, mode="Resources", resources=[composed_bucket()])
    del composition["spec"]["pipeline"]
    return composition


def composition_of_v2():
    given = {
        "apiVersion": "pt.fn.crossplane.io/v1beta1",
        "kind": "Resources",
        "resources": [composed_bucket("default")],
    }
    step = {"step": "a", "functionRef": {"name": "function-patch-and-transform"}, "input": given}
    return widgets.composition(NEWER_GROUP, NEWER_GROUP, pipeline=[step])


SHARED_CONFIG = {"providerConfigRef": {"kind": "ClusterProviderConfig", "name": "default"}}
CONFIG_MAP = k.make("v1", "ConfigMap", "settings", "default", data={"note": "old"})
CONNECTION = k.make("v1", "Secret", "data-connection", "default")
PASSWORD = k.make("v1", "Secret", "password", "default")
TOKEN = k.make("v1", "Secret", "token", "default", stringData={"value": "correct horse"})
TRUST = {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}
VERSIONING = resource(
    "BucketVersioning.s3", "data", bucketRef={"name": "data"}, versioningConfiguration={"status": "Enabled"}
)
POLICY = resource("BucketPolicy.s3", "data", bucketRef={"name": "data"}, policy=policy("Old"))
RESTING = resource("Bucket.s3", "paused")
# This one is paused before the upgrade, and stays so until it has been deleted.
DORMANT = resource("Bucket.s3", "dormant")
# The old release may not update this bucket, so it never gets an owner tag.
NEVER_TAGGED = resource("Bucket.s3", "never-tagged", spec={"managementPolicies": ["Observe", "Delete"]})
OBSERVED = resource("Bucket.s3", "observed", spec={"managementPolicies": ["Observe"]})
OBJECT = managed("kubernetes.crossplane.io/v1alpha2", "Object", "settings", manifest=CONFIG_MAP)
RESOURCES = [
    resource("Bucket.s3", "data", spec={"writeConnectionSecretToRef": CONNECTION["metadata"]}),
    VERSIONING,
    POLICY,
    resource("Bucket.s3", "adopted"),
    resource("Bucket.s3", "by-name", annotations=named("imported")),
    RESTING,
    DORMANT,
    NEVER_TAGGED,
    OBSERVED,
    resource("Bucket.s3", "orphan", spec={"deletionPolicy": "Orphan"}),
    table("orders"),
    resource("FileSystem.efs", "files"),
    resource("Key.kms", "key"),
    resource("Alias.kms", "alias", targetKeyIdRef={"name": "key"}),
    resource(
        "Role.iam", "worker", assumeRolePolicy=json.dumps({"Version": "2012-10-17", "Statement": [TRUST]})
    ),
    resource(
        "Secret.secretsmanager", "token", spec={"forProvider": {"region": "us-east-1", "name": "token"}}
    ),
    resource(
        "SecretVersion.secretsmanager",
        "token",
        secretIdRef={"name": "token"},
        secretStringSecretRef=TOKEN["metadata"] | {"key": "value"},
    ),
    resource(
        "Cluster.rds",
        "billing",
        engine="aurora-postgresql",
        masterUsername="ada",
        autoGeneratePassword=True,
        masterPasswordSecretRef=PASSWORD["metadata"] | {"key": "value"},
        skipFinalSnapshot=True,
    ),
    resource("Bucket.s3", "team-data", "default", spec=SHARED_CONFIG),
    resource("Bucket.s3", "team-adopted", "default", spec=SHARED_CONFIG),
    resource("Bucket.s3", "team-by-name", "default", annotations=named("team-imported"), spec=SHARED_CONFIG),
    table("team-orders", "default", spec=SHARED_CONFIG),
    resource("FileSystem.efs", "team-files", "default", spec=SHARED_CONFIG),
    OBJECT,
]
# Each of these objects points at a resource that an object in RESOURCES already manages. The old release refuses the
# two Buckets at once, and the BucketPolicy only after it has written the policy.
RIVALS = [
    resource("Bucket.s3", "rival", annotations=named("adopted"), forceDestroy=True),
    resource("Bucket.s3", "data", "default", spec=SHARED_CONFIG, forceDestroy=True),
    resource("BucketPolicy.s3", "rival", bucket="data", policy=policy("Old")),
]
CLAIM = k.make(f"{widgets.GROUP}/v1", "Gadget", "mine", "default", spec={"note": "old"})
PROTECTED = k.make(
    f"{NEWER_GROUP}/v1", "Widget", "kept", "default", annotations={PROTECT: "true"}, spec={"note": "old"}
)
PLATFORM = [
    k.make(
        "kubernetes.crossplane.io/v1alpha1",
        "ProviderConfig",
        "default",
        spec={"credentials": {"source": "InjectedIdentity"}},
    ),
    widgets.definition(claimNames={"kind": "Gadget", "plural": "gadgets"}),
    widgets.definition("Namespaced", NEWER_GROUP),
    composition_of_v1(),
    composition_of_v2(),
    TOKEN,
]
