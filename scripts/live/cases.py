"""What a run creates, which field of each it edits and removes, and how to read those from AWS.

A `read` finds the resource by the run's name or tag, with no help from Sailplane. It returns the fields under the
manifest's names, a tag being `tags.KEY`. For a resource that does not exist, it returns None or raises AWS's error.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from botocore.exceptions import ClientError

from scripts.live.account import Account, is_absent

Fields = dict[str, Any]
RUN_TAG = "sailplane-live"


@dataclass(frozen=True)
class Case:
    kind: str
    """Like `VPC.ec2`."""
    read: Callable[[Account, str], Fields | None]
    fields: Fields
    edit: Fields = field(default_factory=lambda: {"tags.stage": "edited"})
    reset: Fields = field(default_factory=lambda: {"tags.temporary": None})
    """The field to remove, and what AWS should have afterwards."""
    is_global: bool = False
    has_tags: bool = True

    def look(self, account: Account, name: str) -> Fields | None:
        try:
            return self.read(account, name)
        except ClientError as error:
            if is_absent(error):
                return None
            raise

    def manifest(self, name: str, region: str, *, edited: bool = False, removed: bool = False) -> Fields:
        tags = {f"tags.{RUN_TAG}": name, "tags.stage": "created", "tags.temporary": "yes"}
        fields = (
            ({} if self.is_global else {"region": region}) | (tags if self.has_tags else {}) | self.fields
        )
        parameters: Fields = {}
        for path, value in (fields | (self.edit if edited else {})).items():
            if not (removed and path in self.reset):
                parent, _, key = path.rpartition(".")
                (parameters.setdefault(parent, {}) if parent else parameters)[key] = value
        kind, _, service = self.kind.partition(".")
        return {
            "apiVersion": f"{service}.aws.upbound.io/v1beta1",
            "kind": kind,
            "metadata": {"name": name},
            "spec": {"forProvider": parameters},
        }


def _tags(listed: Iterable[dict[str, str]]) -> Fields:
    return {f"tags.{tag['Key']}": tag["Value"] for tag in listed}


def _of_run(name: str) -> list[Fields]:
    return [{"Name": f"tag:{RUN_TAG}", "Values": [name]}]


def _vpc(account: Account, name: str) -> Fields | None:
    ec2 = account.client("ec2")
    for vpc in ec2.describe_vpcs(Filters=_of_run(name))["Vpcs"]:
        dns = ec2.describe_vpc_attribute(VpcId=vpc["VpcId"], Attribute="enableDnsSupport")["EnableDnsSupport"]
        return _tags(vpc["Tags"]) | {"enableDnsSupport": dns["Value"]}
    return None


def _subnet(account: Account, name: str) -> Fields | None:
    found = account.client("ec2").describe_subnets(Filters=_of_run(name))["Subnets"]
    return (
        _tags(found[0]["Tags"]) | {"mapPublicIpOnLaunch": found[0]["MapPublicIpOnLaunch"]} if found else None
    )


def _security_group(account: Account, name: str) -> Fields | None:
    found = account.client("ec2").describe_security_groups(Filters=_of_run(name))["SecurityGroups"]
    return _tags(found[0]["Tags"]) if found else None


def _bucket(account: Account, name: str) -> Fields:
    account.client("s3").head_bucket(Bucket=name)
    try:
        return _tags(account.client("s3").get_bucket_tagging(Bucket=name)["TagSet"])
    except ClientError as error:
        if error.response["Error"]["Code"] == "NoSuchTagSet":
            return {}
        raise


def _role(account: Account, name: str) -> Fields:
    role = account.client("iam").get_role(RoleName=name)["Role"]
    return {"description": role.get("Description"), "maxSessionDuration": role["MaxSessionDuration"]}


def _policy(account: Account, name: str) -> Fields:
    iam, arn = account.client("iam"), account.arn("iam", "", f"policy/{name}")
    policy = iam.get_policy(PolicyArn=arn)["Policy"]
    version = iam.get_policy_version(PolicyArn=arn, VersionId=policy["DefaultVersionId"])["PolicyVersion"]
    return _tags(policy.get("Tags", ())) | {"policy": json.dumps(version["Document"], sort_keys=True)}


def _attachment(account: Account, name: str) -> Fields | None:
    attached = account.client("iam").list_attached_role_policies(RoleName=name)["AttachedPolicies"]
    return {} if name in [each["PolicyName"] for each in attached] else None


def _queue(account: Account, name: str) -> Fields:
    url = account.client("sqs").get_queue_url(QueueName=name)["QueueUrl"]
    found = account.client("sqs").get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    return {
        "visibilityTimeoutSeconds": int(found["VisibilityTimeout"]),
        "delaySeconds": int(found["DelaySeconds"]),
    }


def _topic(account: Account, name: str) -> Fields:
    sns, arn = account.client("sns"), account.arn("sns", account.region, name)
    shown = sns.get_topic_attributes(TopicArn=arn)["Attributes"].get("DisplayName")
    return _tags(sns.list_tags_for_resource(ResourceArn=arn)["Tags"]) | {"displayName": shown}


def _table(account: Account, name: str) -> Fields:
    dynamodb = account.client("dynamodb")
    arn = dynamodb.describe_table(TableName=name)["Table"]["TableArn"]
    return _tags(dynamodb.list_tags_of_resource(ResourceArn=arn)["Tags"])


def _log_group(account: Account, name: str) -> Fields | None:
    groups = account.client("logs").describe_log_groups(logGroupNamePrefix=name)["logGroups"]
    return {"retentionInDays": groups[0].get("retentionInDays")} if groups else None


def _parameter(account: Account, name: str) -> Fields:
    ssm = account.client("ssm")
    value = ssm.get_parameter(Name=name)["Parameter"]["Value"]
    tags = ssm.list_tags_for_resource(ResourceType="Parameter", ResourceId=name)["TagList"]
    return _tags(tags) | {"insecureValue": value}


def _denial(action: str, **subject: Any) -> str:
    """A policy document that only denies, so that nobody gains access through a run's policies."""
    statement = {"Effect": "Deny", "Action": action, **subject}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]}, sort_keys=True)


def cases(name: str) -> list[Case]:
    """The cases of the run `name`. Every object has that name, and so does every resource whose name users choose."""
    ours = {"name": name}
    nobody = _denial("sts:AssumeRole", Principal={"Service": "ec2.amazonaws.com"})
    return [
        Case(
            "VPC.ec2",
            _vpc,
            {"cidrBlock": "10.250.0.0/24", "enableDnsSupport": False},
            reset={"enableDnsSupport": True},
        ),
        Case(
            "Subnet.ec2",
            _subnet,
            {"cidrBlock": "10.250.0.0/28", "vpcIdRef": ours, "mapPublicIpOnLaunch": True},
            reset={"mapPublicIpOnLaunch": False},
        ),
        Case("SecurityGroup.ec2", _security_group, {"name": name, "description": name, "vpcIdRef": ours}),
        Case("Bucket.s3", _bucket, {}),
        Case(
            "Role.iam",
            _role,
            {"assumeRolePolicy": nobody, "description": "created", "maxSessionDuration": 7200},
            edit={"description": "edited"},
            reset={"maxSessionDuration": 3600},
            is_global=True,
        ),
        Case(
            "Policy.iam",
            _policy,
            {"policy": _denial("s3:*", Resource="*")},
            edit={"policy": _denial("sqs:*", Resource="*")},
            is_global=True,
        ),
        Case(
            "RolePolicyAttachment.iam",
            _attachment,
            {"roleRef": ours, "policyArnRef": ours},
            edit={},
            reset={},
            is_global=True,
            has_tags=False,
        ),
        Case(
            "Queue.sqs",
            _queue,
            {"name": name, "visibilityTimeoutSeconds": 60, "delaySeconds": 5},
            edit={"visibilityTimeoutSeconds": 90},
            reset={"delaySeconds": 0},
        ),
        Case("Topic.sns", _topic, {"displayName": "created"}, edit={"displayName": "edited"}),
        Case(
            "Table.dynamodb",
            _table,
            {"billingMode": "PAY_PER_REQUEST", "hashKey": "id", "attribute": [{"name": "id", "type": "S"}]},
        ),
        Case(
            "Group.cloudwatchlogs",
            _log_group,
            {"retentionInDays": 1},
            edit={"retentionInDays": 3},
            reset={"retentionInDays": None},
        ),
        Case(
            "Parameter.ssm",
            _parameter,
            {"type": "String", "insecureValue": "created"},
            edit={"insecureValue": "edited"},
        ),
    ]
