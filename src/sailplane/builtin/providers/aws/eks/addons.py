"""Checks an EKS add-on's `configurationValues` against its schema, since AWS reports mistakes late and vaguely."""

import json

import structlog

from sailplane.api.objects import Obj, dig
from sailplane.builtin.providers.aws.auth.access import Access
from sailplane.builtin.providers.aws.sdk.client import Sdk
from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.formats.unknown import is_unknown
from sailplane.terraform.plugin.values import Values

log = structlog.get_logger()

_FIELD = "spec.forProvider.configurationValues"


async def check_addon(config: Values, access: Access, sdk: Sdk) -> None:
    if not (text := config.get("configuration_values")) or is_unknown(config["addon_name"]):
        return
    from sailplane.formats.json_schema import violations

    values, name = yaml.load(text, _FIELD), config["addon_name"]
    version = config.get("addon_version") or ""
    cluster = "" if version or is_unknown(config["cluster_name"]) else config["cluster_name"]
    try:
        found = await sdk.ask_cached(
            access, "addon_schema", config["region"], name=name, version=version, cluster=cluster
        )
    except SailplaneError as error:
        if "AccessDenied" not in str(error):
            raise SailplaneError(f"cannot check {_FIELD}: {error}") from None
        # A role that was made for upstream's provider may lack this permission, and must keep working.
        log.warning("An add-on's values go unchecked", addon=name, error=str(error))
        return
    if problems := violations({} if values is None else values, json.loads(found["schema"])):
        raise SailplaneError(
            f"{_FIELD} does not fit {name} {found['version']}: {'; '.join(problems)}. "
            f"`sailplane explain addon {name}` shows the whole schema"
        )


def addon_effects(config: Values) -> list[Obj]:
    """The ENIConfigs that vpc-cni will create, for `plan` to show. Each is named after its key in `subnets`."""
    eni = dig(yaml.load(config.get("configuration_values") or "", _FIELD), "eniConfig")
    subnets = dig(eni, "subnets")
    if config.get("addon_name") != "vpc-cni" or not (dig(eni, "create") and isinstance(subnets, dict)):
        return []
    return [
        {
            "apiVersion": "crd.k8s.amazonaws.com/v1alpha1",
            "kind": "ENIConfig",
            "metadata": {"name": name},
            "spec": {"subnet": dig(subnet, "id"), "securityGroups": dig(subnet, "securityGroups") or []},
        }
        for name, subnet in subnets.items()
    ]
