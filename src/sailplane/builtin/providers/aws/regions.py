"""Regions: their names, their partitions, and the region that the plugin must be configured with for each kind.

Most types take a `region` attribute, so that one plugin serves all regions. The rest either call a global service,
for which any region of the partition will do, or fall back on the region that the plugin was configured with.
"""

import re
from dataclasses import dataclass

from sailplane.api.objects import Obj, dig
from sailplane.builtin.providers.catalog.kinds import service_of
from sailplane.errors import SailplaneError
from sailplane.managed.fields.paths import listed
from sailplane.managed.parameters import all_parameters
from sailplane.terraform.catalog.rows import Kind

# By partition: how the names of its regions start, and the region that serves its global kinds.
PARTITIONS = {
    "aws-cn": ("cn-", "cn-northwest-1"),
    "aws-us-gov": ("us-gov-", "us-gov-west-1"),
    "aws-iso": ("us-iso-", "us-iso-east-1"),
    "aws-iso-b": ("us-isob-", "us-isob-east-1"),
    "aws-iso-e": ("eu-isoe-", "eu-isoe-west-1"),
    "aws-iso-f": ("us-isof-", "us-isof-south-1"),
    "aws-eusc": ("eusc-", "eusc-de-east-1"),
    "aws": ("", "us-east-1"),
}
# Calls to these services go to one endpoint in each partition, whatever the region.
GLOBAL_SERVICES = frozenset(
    {
        "account",
        "budgets",
        "ce",
        "cloudfront",
        "cur",
        "globalaccelerator",
        "iam",
        "networkmanager",
        "organizations",
        "route53",
        "route53recoverycontrolconfig",
        "route53recoveryreadiness",
        "waf",
    }
)
# In these types, `region` says where a stack is deployed, and not where the call goes.
OTHER_MEANING = frozenset({"aws_cloudformation_stack_set_instance"})

# Regions are recognised by a pattern and not by a list, so that a new region needs no new release.
_REGION = re.compile(
    r"(us|eu|ap|sa|ca|me|af|il|mx|cn|us-gov|us-iso[bf]?|eu-isoe|eusc-de)-(central|(north|south)?(east|west)|north|south)-[1-9]"
)


@dataclass(frozen=True, slots=True)
class PluginRegion:
    """The region that an object's plugin must be configured with. An empty string allows any region."""

    for_all_calls: str = ""
    for_applies: str = ""


def is_region(text: str) -> bool:
    return bool(_REGION.fullmatch(text))


def check_region(region: str) -> None:
    if region and not is_region(region):
        zone = f" That is a zone; its region is {region[:-1]}." if is_region(region[:-1]) else ""
        raise SailplaneError(
            f"spec.forProvider.region is {region!r}, which is not an AWS region such as eu-west-1.{zone} "
            "For a private one, set skip_region_validation in the ProviderConfig."
        )


def partition_of(region: str) -> str:
    return next(name for name, (prefix, _) in PARTITIONS.items() if region.startswith(prefix))


def takes_region(kind: Kind) -> bool:
    """Whether each call can name its region, in the attribute `region` and after an `@` in an import's ID."""
    field = kind.row.fields.get("region")
    return bool(field and field.terraform) and kind.row.terraform_type not in OTHER_MEANING


def plugin_region(kind: Kind, obj: Obj, region: str, *, has_own_endpoints: bool) -> PluginRegion:
    """The regions that the plugin needs for this object. `region` is the object's, or else the controller's."""
    type_name, parameters = kind.row.terraform_type, all_parameters(obj)
    home = PARTITIONS[partition_of(region)][1]
    if takes_region(kind):
        return PluginRegion()
    if service_of(kind) not in GLOBAL_SERVICES:
        # Once the resource exists, its ARN's region is used. A read elsewhere would miss it and cause a duplicate.
        arn = str(dig(obj, "status", "atProvider", "arn") or "").split(":")
        return PluginRegion(arn[3] if len(arn) > 5 and is_region(arn[3]) else region)
    if type_name == "aws_cur_report_definition":  # The plugin builds the report's ARN from the region.
        return PluginRegion(home)
    if type_name == "aws_route53_zone_association" and not parameters.get("vpcRegion"):
        return PluginRegion(region)
    # With a custom endpoint, the SDK signs for the configured region, so that must be the service's home region.
    return PluginRegion(
        home if has_own_endpoints else "", region if _sends_region(type_name, parameters) else ""
    )


def _sends_region(type_name: str, parameters: Obj) -> bool:
    """Whether a create or an update of a global type would use the plugin's region as a value."""
    match type_name:
        case "aws_route53_zone":
            return any(not vpc.get("vpcRegion") for vpc in listed(parameters.get("vpc")))
        case "aws_route53_vpc_association_authorization":
            return not parameters.get("vpcRegion")
        case "aws_globalaccelerator_endpoint_group":
            return not parameters.get("endpointGroupRegion")
        case "aws_networkmanager_core_network":
            return bool(parameters.get("createBasePolicy"))
    return type_name == "aws_iam_access_key"  # The key's SES SMTP password depends on the region.
