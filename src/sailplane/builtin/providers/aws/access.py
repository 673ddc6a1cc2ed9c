"""How to reach AWS for one ProviderConfig: its credentials and endpoints, as the plugin's configuration.

The plugin inherits no credentials from this process, its home folder or a metadata service.
"""

import base64
import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from sailplane.api.objects import SECRET, Obj, dig
from sailplane.api.reads import Reader
from sailplane.builtin.providers.aws.config_crd import PROVIDER_CONFIG, SWITCHES
from sailplane.builtin.providers.aws.credentials import Credentials, parse_credentials
from sailplane.errors import SailplaneError
from sailplane.terraform.pool import PluginConfig
from sailplane.terraform.schema import Block
from sailplane.terraform.values import Values

# By partition: how the names of its regions start, and the region that serves its global kinds.
_PARTITIONS = {
    "aws-cn": ("cn-", "cn-northwest-1"),
    "aws-us-gov": ("us-gov-", "us-gov-west-1"),
    "aws-iso": ("us-iso-", "us-iso-east-1"),
    "aws-iso-b": ("us-isob-", "us-isob-east-1"),
    "aws-iso-e": ("eu-isoe-", "eu-isoe-west-1"),
    "aws-iso-f": ("us-isof-", "us-isof-south-1"),
    "aws-eusc": ("eusc-", "eusc-de-east-1"),
    "aws": ("", "us-east-1"),
}
_UNSUPPORTED = ("assumeRoleChain", "reconciliationPolicy", "endpoint.signingMethod", "endpoint.signingName")
_NETWORK_VARIABLES = {
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "AWS_CA_BUNDLE",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
}
_ISOLATION = {
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "TF_LOG_AWS_BASE": "off",
}
_EMULATED: Values = {
    # Knowing the account, the plugin would look for a bucket's tags at a host named after it.
    "skip_credentials_validation": True,
    "skip_requesting_account_id": True,
    "s3_use_path_style": True,
    "max_retries": 3,
}


@dataclass(frozen=True, slots=True)
class Access:
    name: str
    """The ProviderConfig's."""
    credentials: Credentials
    partition: str
    switches: Values
    url: str = ""
    services: tuple[str, ...] = ()
    """Those that `url` serves; all of them if empty."""
    emulated: bool = False

    @property
    def home_region(self) -> str:
        return _PARTITIONS[self.partition][1]

    def environment(self) -> dict[str, str]:
        if self.emulated:
            # Should any call ignore the endpoint, the emulator as its proxy is still as far as it gets.
            network = {"HTTP_PROXY": self.url, "HTTPS_PROXY": self.url}
            network["NO_PROXY"] = urlsplit(self.url).hostname or ""
        else:
            network = {
                name: value for name, value in os.environ.items() if name.upper() in _NETWORK_VARIABLES
            }
        endpoint = {"AWS_ENDPOINT_URL": self.url} if self.url and not self.services else {}
        return network | endpoint | _ISOLATION

    def plugin_config(self, schema: Block) -> PluginConfig:
        values: Values = {
            "access_key": self.credentials.access_key,
            "secret_key": self.credentials.secret_key,
            "token": self.credentials.token or None,
            "region": self.home_region,
            **self.switches,
            "skip_metadata_api_check": "true",
        }
        if self.services:
            known = schema.blocks["endpoints"].block.attributes
            if unknown := [service for service in self.services if service not in known]:
                raise SailplaneError(
                    f"ProviderConfig {self.name}: spec.endpoint.services has {unknown[0]!r}, "
                    "which is not an AWS service such as ec2, iam or s3"
                )
            values["endpoints"] = [dict.fromkeys(self.services, self.url)]
        return PluginConfig(values, self.environment())


async def read_access(name: str, region: str, reader: Reader, emulator: str | None) -> Access:
    config = await reader.get(PROVIDER_CONFIG, name)
    if config is None:
        raise SailplaneError(
            f"ProviderConfig {name} does not exist. Create it (apiVersion {PROVIDER_CONFIG.api_version}), "
            "or name another in spec.providerConfigRef.name"
        )
    try:
        return await _access(name, config["spec"], region, reader, emulator)
    except _Mistake as error:
        raise SailplaneError(f"ProviderConfig {name}: {error}") from None


class _Mistake(SailplaneError):
    """A fault of the ProviderConfig, whose name the message still lacks."""


async def _access(name: str, spec: Obj, region: str, reader: Reader, emulator: str | None) -> Access:
    for path in _UNSUPPORTED:
        if dig(spec, *path.split(".")):
            raise _Mistake(f"spec.{path} is not supported yet. Remove it")
    credentials = await _credentials(spec["credentials"], reader)
    endpoint = spec.get("endpoint") or {}
    partition = _partition(region, endpoint)
    switches = {switch: True for switch in SWITCHES if spec.get(switch)}
    if emulator:
        return Access(name, credentials, partition, switches | _EMULATED, emulator, emulated=True)
    if endpoint.get("hostnameImmutable"):
        switches["s3_use_path_style"] = True
    url = _url(endpoint["url"]) if endpoint else ""
    return Access(
        name, credentials, partition, switches, url, tuple(endpoint.get("services", ())) if url else ()
    )


async def _credentials(spec: Obj, reader: Reader) -> Credentials:
    if spec["source"] != "Secret":
        raise _Mistake(f"spec.credentials.source {spec['source']} is not supported yet. Use Secret")
    ref = spec.get("secretRef")
    if not ref:
        raise _Mistake("spec.credentials.secretRef is missing. Give the Secret's namespace, name and key")
    where = f"Secret {ref['namespace']}/{ref['name']}"
    secret = await reader.get(SECRET, ref["name"], ref["namespace"])
    if secret is None:
        raise _Mistake(f"{where} does not exist. Create it, or correct spec.credentials.secretRef")
    data = secret.get("data") or {}
    if ref["key"] not in data:
        raise _Mistake(
            f"{where} has no key {ref['key']!r}. Its keys are: {', '.join(sorted(data)) or 'none'}"
        )
    try:
        return parse_credentials(base64.b64decode(data[ref["key"]] or ""))
    except SailplaneError as error:
        raise _Mistake(
            f"cannot use key {ref['key']!r} of {where}: {error}. Expected an AWS credentials file: "
            "a line [default], then aws_access_key_id = ... and aws_secret_access_key = ..."
        ) from None


def _partition(region: str, endpoint: Obj) -> str:
    stated = endpoint.get("partitionId")
    if stated and stated not in _PARTITIONS:
        raise _Mistake(f"spec.endpoint.partitionId {stated!r} is not one of {', '.join(sorted(_PARTITIONS))}")
    region = region or endpoint.get("signingRegion") or ""
    return stated or next(name for name, (prefix, _) in _PARTITIONS.items() if region.startswith(prefix))


def _url(spec: Obj) -> str:
    if spec["type"] == "Auto":
        return ""
    if spec["type"] != "Static":
        raise _Mistake(f"spec.endpoint.url.type {spec['type']} is not supported yet. Use Static or Auto")
    url: str = spec.get("static", "")
    if not url.startswith(("http://", "https://")) or not url.isprintable():
        raise _Mistake("spec.endpoint.url.static must be a URL that starts with http:// or https://")
    return url
