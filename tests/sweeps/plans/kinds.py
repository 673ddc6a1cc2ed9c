"""The managed kinds of the stories, and what the emulators really hold of them.

Each cloud has a kind with data and one without. The plugins create and delete all of them without waiting.
"""

from dataclasses import dataclass, field

from tests.support.clouds import AWS, AZURE, GCP, Cloud

RESOURCE_GROUP = "plans"
_REGION, _GROUP = {"region": "us-east-1"}, {"resourceGroupName": RESOURCE_GROUP}
_LOCATIONS = {"location": ("westeurope", "northeurope")}


@dataclass(frozen=True, eq=False)
class Kind:
    cloud: Cloud
    service: str
    version: str
    name: str
    required: dict
    settings: dict = field(default_factory=dict)
    """The values of each optional field that can be changed in place."""
    fixed: dict = field(default_factory=dict)
    """The values of each required field that only a replacement can change."""
    defaults: dict = field(default_factory=dict)
    """What the cloud has where the manifest sets nothing."""
    holds_data: bool = False
    is_named: bool = True
    """Whether the user chooses the external name."""

    def api_version(self, is_namespaced):
        group = f"{self.service}.{self.cloud.name}{'.m' if is_namespaced else ''}.upbound.io"
        return f"{group}/{'v1beta1' if is_namespaced else self.version}"

    def __deepcopy__(self, _):
        return self


VPC = Kind(
    AWS,
    "ec2",
    "v1beta1",
    "VPC",
    _REGION,
    settings={"enableDnsHostnames": (True, False)},
    fixed={"cidrBlock": ("10.0.0.0/16", "10.0.0.0/17")},
    is_named=False,
)
SUBNET = Kind(
    AWS,
    "ec2",
    "v1beta1",
    "Subnet",
    _REGION,
    fixed={"cidrBlock": ("10.0.1.0/24", "10.0.2.0/24")},
    is_named=False,
)
LOG_GROUP = Kind(
    AWS, "cloudwatchlogs", "v1beta1", "Group", _REGION, {"retentionInDays": (1, 7, 30)}, holds_data=True
)
PARAMETER = Kind(AWS, "ssm", "v1beta1", "Parameter", _REGION | {"type": "SecureString"}, holds_data=True)
CERTIFICATE_MAP = Kind(
    GCP, "certificatemanager", "v1beta1", "CertificateMap", {}, {"description": ("one", "two")}
)
BUCKET = Kind(
    GCP,
    "storage",
    "v1beta2",
    "Bucket",
    {},
    settings={"storageClass": ("NEARLINE", "COLDLINE")},
    fixed={"location": ("EU", "US")},
    defaults={"storageClass": "STANDARD"},
    holds_data=True,
)
PLACEMENT_GROUP = Kind(AZURE, "compute", "v1beta1", "ProximityPlacementGroup", _GROUP, fixed=_LOCATIONS)
QUERY_PACK = Kind(
    AZURE,
    "operationalinsights",
    "v1beta1",
    "LogAnalyticsQueryPack",
    _GROUP,
    fixed=_LOCATIONS,
    holds_data=True,
)

WITHOUT_DATA = (VPC, CERTIFICATE_MAP, PLACEMENT_GROUP)
WITH_DATA = (LOG_GROUP, BUCKET, QUERY_PACK)
KINDS = {each.name: each for each in (*WITHOUT_DATA, *WITH_DATA, SUBNET, PARAMETER)}


@dataclass(frozen=True)
class Resource:
    fields: dict
    """By their paths below `spec.forProvider`. Each tag is a field."""
    birth: object = None
    """What tells it from an earlier resource of the same name, if the cloud has such a thing."""


class Clouds:
    """Reads the emulators directly, so that no code of the providers stands between a test and the truth."""

    def __init__(self, plane):
        self._plane = plane
        self._ec2, self._logs, self._ssm = map(plane.aws, ("ec2", "logs", "ssm"))

    def resources(self):
        """By the kind's name and the external name."""
        found = {}
        for kind, name, fields, tags, birth in (*self._aws(), *self._gcp(), *self._azure()):
            pairs = {each["Key"]: each["Value"] for each in tags} if isinstance(tags, list) else tags or {}
            own = {
                key: value for key, value in pairs.items() if not key.startswith(("crossplane", "sailplane"))
            }
            tagged = {f"{kind.cloud.tags}.{key}": value for key, value in own.items()}
            found[kind.name, name] = Resource(fields | tagged, birth)
        return found

    def _aws(self):
        for vpc in self._ec2.describe_vpcs()["Vpcs"]:
            said = self._ec2.describe_vpc_attribute(VpcId=vpc["VpcId"], Attribute="enableDnsHostnames")
            fields = {
                "cidrBlock": vpc["CidrBlock"],
                "enableDnsHostnames": said["EnableDnsHostnames"]["Value"],
            }
            yield VPC, vpc["VpcId"], fields, vpc.get("Tags"), None
        for subnet in self._ec2.describe_subnets()["Subnets"]:
            fields = {"cidrBlock": subnet["CidrBlock"], "vpcId": subnet["VpcId"]}
            yield SUBNET, subnet["SubnetId"], fields, subnet.get("Tags"), None
        for group in self._logs.describe_log_groups()["logGroups"]:
            tags = self._logs.list_tags_for_resource(resourceArn=group["arn"].removesuffix(":*"))["tags"]
            fields = {"retentionInDays": group.get("retentionInDays")}
            yield LOG_GROUP, group["logGroupName"], fields, tags, group["creationTime"]
        for name in (each["Name"] for each in self._ssm.describe_parameters(MaxResults=50)["Parameters"]):
            value = self._ssm.get_parameter(Name=name, WithDecryption=True)["Parameter"]["Value"]
            tags = self._ssm.list_tags_for_resource(ResourceType="Parameter", ResourceId=name)["TagList"]
            yield PARAMETER, name, {"valueSecretRef": value}, tags, None

    def _gcp(self):
        for id_, stored in self._plane.event("gcp", "list").items():
            name, labels = id_.rpartition("/")[2], stored.get("labels")
            if stored.get("kind") == "storage#bucket":
                fields = {key: stored[key] for key in ("location", "storageClass")}
                yield BUCKET, name, fields, labels, stored["timeCreated"]
            elif "/certificateMaps/" in id_:
                fields = {"description": stored.get("description")}
                yield CERTIFICATE_MAP, name, fields, labels, stored["createTime"]

    def _azure(self):
        kinds = {"proximityPlacementGroups": PLACEMENT_GROUP, "queryPacks": QUERY_PACK}
        for stored in self._plane.event("azure", "list").values():
            if kind := kinds.get(stored.get("type", "").rpartition("/")[2]):
                birth = stored["properties"].get("queryPackId")
                yield kind, stored["name"], {"location": stored["location"]}, stored.get("tags"), birth
