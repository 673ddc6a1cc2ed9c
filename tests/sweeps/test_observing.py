"""The real plugin finds resources by the names that users give, and by their tag."""

import asyncio
import json

import pytest

from sailplane.api.objects import dig, uid_of
from sailplane.managed.annotations import EXTERNAL_NAME
from tests.support import objects as k
from tests.support.aws import resource, with_aws

pytestmark = [pytest.mark.sweep, pytest.mark.timeout(900)]

DOCUMENT = json.dumps(
    {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]}
)
TRUST = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": [
            {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}
        ],
    }
)


def observer(kind, name, external_name="", **parameters):
    annotations = {EXTERNAL_NAME: external_name} if external_name else None
    return resource(
        kind, name, annotations=annotations, spec={"managementPolicies": ["Observe"]}, **parameters
    )


async def seen(kube, obj):
    return dig(await k.ready(kube, await k.apply(kube, obj)), "status", "atProvider")


async def test_policies_and_their_attachments(plane, kube, unique):
    await asyncio.to_thread(with_aws, plane, "iam")
    iam = plane.aws("iam")
    own = iam.create_policy(PolicyName=unique, Path="/team/", PolicyDocument=DOCUMENT)["Policy"]["Arn"]
    provided = "arn:aws:iam::aws:policy/ReadOnlyAccess"
    cases = [
        ("ReadOnlyAccess", {}, provided),
        (provided, {}, provided),
        (own, {}, own),
        (unique, {"path": "/team/"}, own),
    ]
    for number, (name, parameters, arn) in enumerate(cases):
        assert (await seen(kube, observer("Policy.iam", f"{unique}-{number}", name, **parameters)))[
            "arn"
        ] == arn

    role = iam.create_role(RoleName=unique, Path="/team/", AssumeRolePolicyDocument=TRUST)["Role"]["Arn"]
    assert (await seen(kube, observer("Role.iam", unique, role)))["arn"] == role
    iam.create_user(UserName=unique)
    iam.attach_role_policy(RoleName=unique, PolicyArn=own)
    iam.attach_user_policy(UserName=unique, PolicyArn=own)
    for kind, field in (("RolePolicyAttachment.iam", "role"), ("UserPolicyAttachment.iam", "user")):
        first = await seen(kube, observer(kind, f"{unique}-spec", **{field: unique, "policyArn": own}))
        for number, name in enumerate((f"{unique}/{own}", first["id"])):
            again = await seen(kube, observer(kind, f"{unique}-{number}", name))
            assert (again[field], again["policyArn"]) == (unique, own)


async def test_a_file_system_that_is_found_by_its_tag_goes_by_its_id(plane, kube, unique):
    """An observe-only object without an external name makes the same search as one whose create was interrupted."""
    await asyncio.to_thread(with_aws, plane, "efs")
    obj = await k.apply(kube, observer("FileSystem.efs", unique))
    tags = [{"Key": "sailplane-uid", "Value": uid_of(obj)}]
    made = plane.aws("efs").create_file_system(CreationToken=unique, Tags=tags)["FileSystemId"]
    live = await k.ready(kube, obj)
    assert k.external_name(live) == made
    assert dig(live, "status", "atProvider", "dnsName") == f"{made}.efs.us-east-1.amazonaws.com"
