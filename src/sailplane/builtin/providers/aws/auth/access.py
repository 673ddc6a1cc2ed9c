"""How to reach AWS for one ProviderConfig: its identity, endpoints and limits, as the plugin's configuration.

Unless it logs in with the user's profile, the plugin inherits no credentials from this process, its home folder or a
metadata service. Credentials that expire reach it through `sessions.py`.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from sailplane.api.objects import GVK, Obj, Ref, annotations_of, dig
from sailplane.api.reads import Reader
from sailplane.builtin.providers.aws.auth.config_crd import SWITCHES
from sailplane.builtin.providers.aws.auth.login import (
    NO_FILES,
    InvalidProviderConfig,
    Login,
    own_login,
    profile_login,
    read_login,
)
from sailplane.builtin.providers.aws.catalog import GROUPS
from sailplane.builtin.providers.aws.regions import PARTITIONS, is_region, partition_of
from sailplane.builtin.providers.catalog.default_tags import default_tags
from sailplane.builtin.providers.catalog.emulator_proxy import network_variables
from sailplane.errors import SailplaneError
from sailplane.managed.polling import pace_retries
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.provider_configs.configs import is_implied, missing_config
from sailplane.managed.provider_configs.limits import backoff_of, read_only_reason, requested_rate
from sailplane.terraform.plugin.pool import PluginConfig
from sailplane.terraform.plugin.schema import Block
from sailplane.terraform.plugin.values import Values

_DEFAULT_CONFIG = Ref(GVK(GROUPS.cluster, GROUPS.version, "ProviderConfig"), "", "default")
_UNSUPPORTED = ("endpoint.signingMethod", "endpoint.signingName")
# These variables affect which endpoint is called, so they are dropped when one URL replaces all endpoints.
_ENDPOINT_VARIABLES = ("AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT", "AWS_ENDPOINT_URL")
_NO_METADATA = {"AWS_EC2_METADATA_DISABLED": "true"}
_NO_LOGIN_HINT = (
    "For IRSA, annotate the controller's ServiceAccount with eks.amazonaws.com/role-arn. For PodIdentity, create "
    "a pod identity association for it. A node's instance profile needs a metadata hop limit of 2"
)
# The plugin's default of 25 retries would outlast a call's timeout, and hide throttling from the rate limiter.
_RETRIES = 5
_EMULATED: Values = {
    # Knowing the account ID, the plugin would read bucket tags from `<account>.<host>`, which misses the emulator.
    "skip_credentials_validation": True,
    "skip_requesting_account_id": True,
    "s3_use_path_style": True,
    "max_retries": 2,
}
_REFUSED_LOGIN = re.compile(
    r"ExpiredToken|InvalidClientTokenId|AuthFailure|SignatureDoesNotMatch|UnrecognizedClient|InvalidAccessKeyId"
    r"|\bSSO\b|(token|session) has expired|refresh cached|No valid credential",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Access:
    """Everything that one ProviderConfig says about calls for one region."""

    config: Ref
    login: Login
    region: str = "us-east-1"
    """The region whose STS is used to log in: the resource's, or else the controller's. It decides the partition."""
    api_region: str = ""
    """The region for SDK calls about a regional kind whose Terraform type has no `region` attribute."""
    switches: Values = field(default_factory=dict)
    endpoints: Mapping[str, str] = field(default_factory=dict)
    """Endpoint URLs by service. The empty key stands for all services."""

    emulated: bool = False
    knows_account: bool = True
    read_only: str = ""
    default_tags: Mapping[str, str] = field(default_factory=dict)
    budget: float | None = None
    user_agent: str = ""
    """What is added to the user agent of each call, and so to CloudTrail's record of it."""

    @property
    def partition(self) -> str:
        return partition_of(self.region)

    @property
    def home_region(self) -> str:
        return PARTITIONS[self.partition][1]

    @property
    def endpoint_key(self) -> str:
        """A key for the partition and the endpoints. Each distinct key needs its own session and plugin."""
        return f"{self.partition} {sorted(self.endpoints.items())}"

    def environment(self) -> dict[str, str]:
        """The environment of the SDK worker that logs in."""
        own = self._with_network(self.login.environment)
        if url := self.endpoints.get("sts"):  # The default chain makes its own client for STS.
            own["AWS_ENDPOINT_URL_STS"] = url
        return own if self.login.is_default_chain else own | _NO_METADATA

    def _with_network(self, variables: Mapping[str, str]) -> dict[str, str]:
        url = self.endpoints.get("", "")
        if self.emulated:
            # The emulator is also the proxy, so that a call which ignores the endpoint still cannot reach AWS.
            network = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": urlsplit(url).hostname or ""}
        else:
            network = network_variables() | {
                name: value
                for name, value in os.environ.items()
                if name.startswith(("AWS_CA_BUNDLE", *_ENDPOINT_VARIABLES))
            }
        merged = network | dict(variables)
        if not url:
            return merged
        others = {name: value for name, value in merged.items() if not name.startswith(_ENDPOINT_VARIABLES)}
        return others | {"AWS_ENDPOINT_URL": url}

    def plugin_config(self, schema: Block, region: str, session: Mapping[str, str]) -> PluginConfig:
        """The plugin's configuration. `session` has the credentials server's variables, unused in a direct login."""
        is_direct = self.login.is_direct
        values: Values = {
            **(self.login.values if is_direct else {}),
            "region": region,
            "max_retries": _RETRIES,
            **self.switches,
            "skip_metadata_api_check": "true",
            # The plugin's list of regions would lack a new one. `check_region` checks the name's form instead.
            "skip_region_validation": True,
        }
        if "" not in self.endpoints and self.endpoints:
            if unknown := sorted(self.endpoints.keys() - schema.blocks["endpoints"].block.attributes.keys()):
                raise SailplaneError(
                    f"{self.config}: spec.endpoint.services has {unknown[0]!r}, "
                    "which is not an AWS service such as ec2, iam or s3"
                )
            values["endpoints"] = [dict(self.endpoints)]
        environment = self._with_network(self.login.environment if is_direct else NO_FILES | dict(session))
        if self.user_agent:
            environment["TF_APPEND_USER_AGENT"] = self.user_agent
        return PluginConfig(values, environment | _NO_METADATA | {"TF_LOG_AWS_BASE": "off"})

    def for_listing(self, type_name: str) -> "Access":
        """A copy in which the plugin looks up the account ID, as it needs that to list some types."""
        if self.emulated and type_name.startswith("aws_s3_"):
            return self
        asks = {"skip_credentials_validation": False, "skip_requesting_account_id": False}
        return replace(self, switches=self.switches | asks)

    def with_hint(self, error: str) -> str:
        if self.login.is_default_chain and error.endswith("Unable to locate credentials"):
            return f"{error}. {_NO_LOGIN_HINT}"
        if "no restart is needed" in error or not _REFUSED_LOGIN.search(error):
            return error
        if profile := self.login.profile:
            return f"{error}. Log in again, as with `aws sso login --profile {profile}`; no restart is needed"
        if self.login.is_default_chain:
            return f"{error}. Renew the controller's own credentials; no restart is needed"
        return f"{error}. Renew the credentials of the {self.config}; no restart is needed"


def user_agent_mark(settings: ProviderSettings) -> str:
    """What tells this control plane's calls from those of anyone else who has the same credentials."""
    return f"sailplane/{settings.control_plane}" if settings.control_plane else ""


def profile_access(profile: str, region: str = "") -> Access:
    login = profile_login(profile)
    return Access(_DEFAULT_CONFIG, login, _login_region(region, {}, login))


def own_access(settings: ProviderSettings, region: str, config: Ref = _DEFAULT_CONFIG) -> Access:
    """The controller's own identity, for calls to `region`."""
    login, emulator = own_login(settings), settings.cloud("aws").emulator
    # The controller logs in through its own region's STS if it can, since a private network may reach no other.
    partition = partition_of(region or login.own_region)
    regions = (login.own_region, region, PARTITIONS[partition][1])
    nearest = next(each for each in regions if is_region(each) and partition_of(each) == partition)
    return Access(
        config, login, nearest, endpoints={"": emulator} if emulator else {}, emulated=bool(emulator)
    )


async def read_access(ref: Ref, region: str, reader: Reader, settings: ProviderSettings) -> Access:
    if not re.fullmatch(r"[A-Za-z0-9-]*", region):
        # The region becomes part of a host's name, so any other text could send signed requests elsewhere.
        raise SailplaneError(
            f"spec.forProvider.region is {region!r}, but a region has only letters, digits and hyphens, "
            "as in eu-west-1"
        )
    config = await reader.get(ref.gvk, ref.name, ref.namespace)
    cloud = settings.cloud("aws")
    if config is None and is_implied(ref, bool(cloud.profile), bool(cloud.emulator)):
        config = {"metadata": {}, "spec": {"credentials": {"source": "None"}}}
    if config is None:
        raise missing_config(ref)
    try:
        pace_retries(backoff_of(config["spec"]))
        return _access(ref, config, await read_login(config, reader, settings), region, settings)
    except SailplaneError as error:
        raise SailplaneError(f"{ref}: {error}") from None


def _access(ref: Ref, config: Obj, login: Login, region: str, settings: ProviderSettings) -> Access:
    spec, annotations, emulator = config["spec"], annotations_of(config), settings.cloud("aws").emulator
    for path in _UNSUPPORTED:
        if dig(spec, *path.split(".")):
            raise InvalidProviderConfig(f"spec.{path} is not supported yet. Remove it")
    endpoint = spec.get("endpoint") or {}
    login_region = _login_region(region, endpoint, login)
    switches: Values = {switch: True for switch in SWITCHES if spec.get(switch)}
    if endpoint.get("hostnameImmutable"):
        switches["s3_use_path_style"] = True
    return Access(
        config=ref,
        login=login,
        region=login_region,
        switches=switches | (_EMULATED if emulator else {}),
        endpoints={"": emulator} if emulator else _endpoints(endpoint, region or login_region),
        emulated=bool(emulator),
        knows_account=not (spec.get("skip_requesting_account_id") or spec.get("skip_credentials_validation")),
        read_only=read_only_reason(ref, annotations, settings),
        default_tags=default_tags(annotations),
        budget=requested_rate(annotations),
        user_agent=user_agent_mark(settings),
    )


def _login_region(region: str, endpoint: Obj, login: Login) -> str:
    stated = endpoint.get("partitionId")
    if stated and stated not in PARTITIONS:
        raise InvalidProviderConfig(
            f"spec.endpoint.partitionId {stated!r} is not one of {', '.join(sorted(PARTITIONS))}"
        )
    if stated and is_region(region) and partition_of(region) != stated:
        raise InvalidProviderConfig(
            f"spec.endpoint.partitionId is {stated}, but the region {region} is in the partition "
            f"{partition_of(region)}. Correct one of them"
        )
    named = region or endpoint.get("signingRegion") or ""
    of_role = login.role_partition if login.role_partition in PARTITIONS else ""
    partition = stated or (partition_of(named) if named else of_role or partition_of(login.own_region))
    candidates = (named, login.own_region, PARTITIONS[partition][1])
    return next(each for each in candidates if is_region(each) and partition_of(each) == partition)


def _endpoints(endpoint: Obj, region: str) -> dict[str, str]:
    url, services = endpoint.get("url") or {"type": "Auto"}, endpoint.get("services") or ()
    if url["type"] == "Auto":
        return {}
    if url["type"] == "Static":
        static = url.get("static", "")
        if not static.startswith(("http://", "https://")) or not static.isprintable():
            raise InvalidProviderConfig(
                "spec.endpoint.url.static must be a URL that starts with http:// or https://"
            )
        return dict.fromkeys(services or [""], static)
    if not (services and (dynamic := url.get("dynamic"))):
        raise InvalidProviderConfig(
            "spec.endpoint.url.type Dynamic needs spec.endpoint.url.dynamic and spec.endpoint.services"
        )
    hosts = {service: service if service == "iam" else f"{service}.{region}" for service in services}
    return {service: f"{dynamic['protocol']}://{host}.{dynamic['host']}" for service, host in hosts.items()}
