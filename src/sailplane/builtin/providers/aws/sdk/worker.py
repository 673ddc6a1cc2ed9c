"""The worker process that calls AWS through botocore.

Each request is a line of JSON on stdin. The answer is its length on one line, and then JSON with a `result` or an
`error`.
"""

import base64
import json
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from botocore.loaders import create_loader
from botocore.session import Session

from sailplane.programs.output import buffer_stdout

_CONFIG = Config(connect_timeout=10, read_timeout=20, retries={"mode": "standard", "total_max_attempts": 3})
# One loader is shared, or each botocore session would parse and keep its own copy of the service models.
_MODELS = create_loader()
# EC2 allows 200 values in all the filters of a call, and the tag's key is one of them.
_MOST_VALUES_IN_EC2 = 199
_MOST_VALUES_ELSEWHERE = 20
# A role is assumed again when it has fewer seconds left than this, so that a session's renewal gets fresh keys.
_SHORTEST_USEFUL_LOGIN = 1200
# Each login keeps its own clients, of a megabyte or two each.
_MOST_LOGINS = 32
# EKS accepts a token for this long after it was signed.
_TOKEN_SECONDS = 900
_NO_ANSWER = re.compile(r"AccessDenied|Unauthorized|NotAuthorized|Forbidden|NotFound")


class Clients:
    """The botocore clients of one login, which goes through the STS endpoint of one region."""

    def __init__(self, login: dict[str, Any], endpoints: dict[str, str], region: str) -> None:
        self._session = Session(profile=login.get("profile"))
        self._session.register_component("data_loader", _MODELS)
        # The default chain and a profile's role create their own STS client from these two settings.
        self._session.set_config_variable("region", region)
        self._session.set_config_variable("sts_regional_endpoints", "regional")
        self._endpoints = endpoints
        self.region = region
        """The region of the next calls."""
        self._clients: dict[tuple[str, str], Any] = {}
        self._role_expires_at: float | None = None
        if login.get("access_key"):
            self._session.set_credentials(login["access_key"], login["secret_key"], login.get("token"))
        for role in login.get("assume_role_with_web_identity", ()):
            token = (
                role.get("web_identity_token") or Path(role["web_identity_token_file"]).read_text().strip()
            )
            sts = self.new_client("sts", Config(signature_version=UNSIGNED))
            self._assume_role(sts.assume_role_with_web_identity, role, WebIdentityToken=token)
        for role in login.get("assume_role", ()):
            tags = [{"Key": key, "Value": value} for key, value in (role["tags"] or {}).items()]
            more = {
                "ExternalId": role["external_id"],
                "Tags": tags,
                "TransitiveTagKeys": role["transitive_tag_keys"],
            }
            given = {name: value for name, value in more.items() if value}
            self._assume_role(self.new_client("sts").assume_role, role, **given)

    def client(self, service: str) -> Any:
        if (service, self.region) not in self._clients:
            self._clients[service, self.region] = self.new_client(service)
        return self._clients[service, self.region]

    @property
    def is_stale(self) -> bool:
        return bool(self._role_expires_at and self._role_expires_at < time.time() + _SHORTEST_USEFUL_LOGIN)

    def credentials(self) -> dict[str, Any]:
        if (found := self._session.get_credentials()) is None:
            raise NoCredentialsError
        keys = found.get_frozen_credentials()
        # botocore has no public way to tell when the credentials of its default chain expire.
        expiry = getattr(found, "_expiry_time", None)
        return {
            "access_key": keys.access_key,
            "secret_key": keys.secret_key,
            "token": keys.token,
            "expires_at": expiry.timestamp() if expiry else self._role_expires_at,
        }

    def new_client(self, service: str, config: Config | None = None) -> Any:
        """An uncached client, for a caller that is about to change the credentials or add an event handler."""
        url = self._endpoints.get(service) or self._endpoints.get("")
        config = _CONFIG.merge(config or Config())
        if url:  # botocore refuses FIPS and dual-stack together with a custom endpoint.
            config = config.merge(Config(use_fips_endpoint=False, use_dualstack_endpoint=False))
        return self._session.create_client(service, self.region, endpoint_url=url, config=config)

    def _assume_role(self, assume: Callable[..., Any], role: dict[str, Any], **more: Any) -> None:
        given = assume(RoleArn=role["role_arn"], RoleSessionName=role["session_name"], **more)["Credentials"]
        self._session.set_credentials(given["AccessKeyId"], given["SecretAccessKey"], given["SessionToken"])
        self._role_expires_at = given["Expiration"].timestamp()


def account(aws: Clients) -> Any:
    return aws.client("sts").get_caller_identity()["Account"]


def tagged(aws: Clients, service: str, key: str, values: list[str]) -> Any:
    """For each value, the IDs or ARNs of the resources with that tag. EC2 has its own search, which lags less."""
    search = _tagged_in_ec2 if service == "ec2" else _tagged_anywhere
    most = _MOST_VALUES_IN_EC2 if service == "ec2" else _MOST_VALUES_ELSEWHERE
    found: dict[str, list[str]] = {value: [] for value in values}
    for start in range(0, len(values), most):
        for value, name in search(aws, key, values[start : start + most]):
            found[value] += _queue_urls(aws, name) if service == "sqs" else [name]
    return found


def _queue_urls(aws: Clients, arn: str) -> list[str]:
    """The queue's URL, or nothing for a deleted queue, which the tag search still lists for a while."""
    return [url] if (url := queue_url(aws, arn.rpartition(":")[2])) else []


def queue_url(aws: Clients, name: str) -> Any:
    sqs = aws.client("sqs")
    try:
        return sqs.get_queue_url(QueueName=name)["QueueUrl"]
    except sqs.exceptions.QueueDoesNotExist:
        return ""


def vpc_ranges(aws: Clients, vpc: str) -> Any:
    (found,) = aws.client("ec2").describe_vpcs(VpcIds=[vpc])["Vpcs"]
    blocks = found.get("CidrBlockAssociationSet", ())
    return [each["CidrBlock"] for each in blocks if each["CidrBlockState"]["State"] == "associated"]


def bucket_created(aws: Clients, name: str) -> Any:
    """A bucket's creation time. Ask the partition's home region: others report the last change of settings instead."""
    listed = aws.client("s3").list_buckets(Prefix=name).get("Buckets", ())
    return next((each["CreationDate"].isoformat() for each in listed if each["Name"] == name), "")


def subscription(aws: Clients, topic: str, protocol: str, endpoint: str) -> Any:
    """The ARN of a matching confirmed subscription, or "". Also "" if another account's topic refuses the listing."""
    sns = aws.client("sns")
    with suppress(sns.exceptions.NotFoundException, sns.exceptions.AuthorizationErrorException):
        pages = sns.get_paginator("list_subscriptions_by_topic").paginate(TopicArn=topic)
        for each in pages.build_full_result().get("Subscriptions", ()):
            arn = each["SubscriptionArn"]
            if (each["Protocol"], each["Endpoint"]) == (protocol, endpoint) and arn.startswith("arn:"):
                return arn
    return ""


def listener(aws: Clients, balancer: str, port: int | None) -> Any:
    """The ARN of the listener on a port. A gateway load balancer's listener has no port."""
    elb = aws.client("elbv2")
    with suppress(elb.exceptions.LoadBalancerNotFoundException):
        pages = elb.get_paginator("describe_listeners").paginate(LoadBalancerArn=balancer)
        for each in pages.build_full_result().get("Listeners", ()):
            if each.get("Port") == port:
                return each["ListenerArn"]
    return ""


def _tagged_in_ec2(aws: Clients, key: str, values: list[str]) -> list[tuple[str, str]]:
    filters = [{"Name": "key", "Values": [key]}, {"Name": "value", "Values": values}]
    pages = aws.client("ec2").get_paginator("describe_tags").paginate(Filters=filters)
    return [(tag["Value"], tag["ResourceId"]) for tag in pages.build_full_result()["Tags"]]


def _tagged_anywhere(aws: Clients, key: str, values: list[str]) -> list[tuple[str, str]]:
    paginator = aws.client("resourcegroupstaggingapi").get_paginator("get_resources")
    pages = paginator.paginate(TagFilters=[{"Key": key, "Values": values}])
    found = pages.build_full_result()["ResourceTagMappingList"]
    return [
        (tag["Value"], each["ResourceARN"]) for each in found for tag in each["Tags"] if tag["Key"] == key
    ]


def addon_schema(aws: Clients, name: str, version: str, cluster: str) -> Any:
    """The schema of an add-on's values. The version defaults to EKS's choice for the cluster, or the latest."""
    eks = aws.client("eks")
    if not version:
        within = {}
        if cluster:
            with suppress(eks.exceptions.ResourceNotFoundException):  # A plan may be about to create it.
                within["kubernetesVersion"] = eks.describe_cluster(name=cluster)["cluster"]["version"]
        addons = eks.describe_addon_versions(addonName=name, **within)["addons"]
        versions = [each for addon in addons for each in addon["addonVersions"]]
        if not versions:
            raise ValueError(
                f"EKS has no add-on {name!r}" + (f" for the cluster {cluster}" if cluster else "")
            )
        defaults = [v for v in versions if any(c.get("defaultVersion") for c in v["compatibilities"])]
        version = (defaults or versions)[0]["addonVersion"]
    schema = eks.describe_addon_configuration(addonName=name, addonVersion=version).get("configurationSchema")
    return {"version": version, "schema": schema or "{}"}


def cluster_login(aws: Clients, name: str) -> Any:
    """A cluster's endpoint, CA and bearer token."""
    cluster = aws.client("eks").describe_cluster(name=name)["cluster"]
    return {
        "endpoint": cluster.get("endpoint"),
        "authority": cluster.get("certificateAuthority", {}).get("data"),
        "token": cluster_token(aws, name)["token"],
    }


def cluster_token(aws: Clients, name: str) -> Any:
    """A presigned GetCallerIdentity that names the cluster. It expires early if the keys that sign it do."""
    sts, keys_expire_at = aws.new_client("sts"), aws.credentials()["expires_at"]

    def name_cluster(request: Any, **_: Any) -> None:
        request.headers["x-k8s-aws-id"] = name

    sts.meta.events.register("before-sign.sts.GetCallerIdentity", name_cluster)
    url = sts.generate_presigned_url("get_caller_identity", ExpiresIn=_TOKEN_SECONDS, HttpMethod="GET")
    return {
        "expires_at": min(time.time() + _TOKEN_SECONDS, keys_expire_at or float("inf")),
        "token": "k8s-aws-v1." + base64.urlsafe_b64encode(url.encode()).decode().rstrip("="),
    }


def registry_login(aws: Clients, fips: bool, dual_stack: bool) -> Any:
    """A login to every ECR registry of the region that the identity may pull from."""
    # Where these are not set, the SDK's variables decide.
    variant = {"use_fips_endpoint": fips or None, "use_dualstack_endpoint": dual_stack or None}
    for given in (
        aws.new_client("ecr", Config(**variant)).get_authorization_token().get("authorizationData", ())
    ):
        username, _, password = base64.b64decode(given["authorizationToken"]).decode().partition(":")
        return {"username": username, "password": password, "expires_at": given["expiresAt"].timestamp()}
    raise ValueError("GetAuthorizationToken gave no token")


def description(
    aws: Clients, service: str, operation: str, arguments: dict[str, Any], result: str, members: list[str]
) -> Any:
    """Makes a Describe call. Returns only the response's fields named in `members`: others may hold secrets."""
    try:
        answer = getattr(aws.client(service), operation)(**arguments)
    except ClientError as error:
        if _NO_ANSWER.search(error.response["Error"].get("Code", "")):
            return {}
        raise
    described = answer.get(result) if result else answer
    if isinstance(described, list):
        described = described[0] if described else None
    return _plain({name: value for name, value in (described or {}).items() if name in members})


def _plain(value: Any) -> Any:
    """Turns botocore's datetimes into strings, since JSON has no type for them."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)


_FUNCTIONS: list[Callable[..., Any]] = [
    Clients.credentials,
    account,
    tagged,
    queue_url,
    vpc_ranges,
    bucket_created,
    subscription,
    listener,
    addon_schema,
    cluster_login,
    cluster_token,
    registry_login,
    description,
]


def _answer(logins: dict[str, Clients], identity: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    """Run one request. `logins` is ordered by last use. A login that fails is dropped, so that a retry logs in anew."""
    function = next(each for each in _FUNCTIONS if each.__name__ == request["name"])
    key = json.dumps([identity, request["login_region"]])
    try:
        if (aws := logins.pop(key, None)) is None or aws.is_stale:
            aws = Clients(identity["login"], identity["endpoints"], request["login_region"])
        aws.region = request["region"]
        result = function(aws, **request["arguments"])
    except ClientError as error:
        said = error.response["Error"]
        # Only the first line is kept, because some messages go on to quote the signed request.
        message = str(said.get("Message")).partition("\n")[0].rstrip()
        return {"error": f"{error.operation_name}: {said.get('Code')}: {message}"}
    except (BotoCoreError, ValueError, OSError) as error:
        return {"error": " ".join(str(error).split())}
    logins[key] = aws
    if len(logins) > _MOST_LOGINS:
        del logins[next(iter(logins))]
    return {"result": result}


def _serve() -> None:
    logins: dict[str, Clients] = {}
    for identity, request in map(json.loads, sys.stdin):
        answer = json.dumps(_answer(logins, identity, request))
        sys.stdout.write(f"{len(answer)}\n{answer}")
        sys.stdout.flush()


if __name__ == "__main__":
    buffer_stdout()
    _serve()
