"""Reads the credentials that a ProviderConfig names. It makes no call: `tokens.py` logs in with them."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import msgspec

from sailplane.errors import SailplaneError
from sailplane.managed.provider_configs.configs import Config

_WORKLOAD_TOKEN = "/var/run/secrets/azure/tokens/azure-identity-token"
_UPBOUND_TOKEN = "/var/run/secrets/upbound.io/provider/token"
METADATA_SERVICE = "http://169.254.169.254/metadata/identity/oauth2/token"
_MOST_PRINCIPALS = 100
_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TENANT = re.compile(r"[a-z0-9][a-z0-9.-]{0,252}")
# The Azure CLI prints these to stderr, which people often save along with its output.
_WARNINGS = re.compile(r"^WARNING: .*$", re.MULTILINE)
_EXAMPLE = "Save the output of `az ad sp create-for-rbac` there"


@dataclass(frozen=True, slots=True)
class ClientSecret:
    tenant: str
    client: str
    secret: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class ClientCertificate:
    tenant: str
    client: str
    bundle: str = field(repr=False)
    """The certificate and its key: PKCS #12 in base64, or PEM."""
    password: str = field(default="", repr=False)


@dataclass(frozen=True, slots=True)
class FederatedToken:
    tenant: str
    client: str
    path: str
    """A file with another issuer's token. It is replaced from time to time."""


@dataclass(frozen=True, slots=True)
class ManagedIdentity:
    tenant: str
    client: str
    """Empty for the machine's system-assigned identity."""
    endpoint: str


@dataclass(frozen=True, slots=True)
class CliLogin:
    tenant: str
    client: str
    """The name of the user who has run `az login`."""
    subscription: str


Login: TypeAlias = ClientSecret | ClientCertificate | FederatedToken | ManagedIdentity | CliLogin


@dataclass(frozen=True, slots=True)
class Credentials:
    logins: tuple[Login, ...]
    """One or more identities in one tenant, to be used in turn."""
    subscription: str = ""

    @property
    def tenant(self) -> str:
        return self.logins[0].tenant


async def read_credentials(config: Config) -> Credentials:
    """The credentials of a ProviderConfig. Those of an untrusted namespace are always a secret or a certificate."""
    spec, source = config.spec, config.spec["credentials"].get("source")
    for name in ("msiEndpoint", "oidcTokenFilePath"):
        if spec.get(name):
            config.require_trust(f"spec.{name}")
    if source in ("Secret", "Filesystem", "Environment"):
        return parse_credentials(await config.credentials(spec["credentials"]), spec)
    if source in ("None", "InjectedIdentity"):
        raise SailplaneError(
            f"spec.credentials.source {source} names no credentials. Use Secret, OIDCTokenFile or a managed "
            "identity, or start Sailplane with --azure-profile to use your own login"
        )
    config.require_trust(f"spec.credentials.source {source}")
    is_federated = source in ("OIDCTokenFile", "Upbound")
    for name in ("tenantID", "clientID") if is_federated else ("tenantID",):
        if not spec.get(name):
            raise SailplaneError(f"spec.{name} is required with the source {source}")
    tenant, client = checked_tenant(spec["tenantID"], "spec.tenantID"), spec.get("clientID", "").strip()
    login: Login
    if is_federated:
        path = (
            spec.get("oidcTokenFilePath") or os.environ.get("AZURE_FEDERATED_TOKEN_FILE") or _WORKLOAD_TOKEN
        )
        login = FederatedToken(tenant, client, _UPBOUND_TOKEN if source == "Upbound" else path)
    else:
        login = ManagedIdentity(tenant, client, spec.get("msiEndpoint") or METADATA_SERVICE)
    return Credentials((login,), subscription_in(spec))


def parse_credentials(text: str, spec: Mapping[str, str]) -> Credentials:
    """One service principal in JSON, or a list of them. The IDs in `spec` win. No error quotes the text."""
    if not (text := _WARNINGS.sub("", text).strip()):
        raise SailplaneError(f"the credentials are empty. {_EXAMPLE}")
    try:
        parsed = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        raise SailplaneError(f"the credentials are not JSON. {_EXAMPLE}, with `--output json`") from None
    items = parsed if isinstance(parsed, list) else [parsed]
    if not (0 < len(items) <= _MOST_PRINCIPALS and all(isinstance(item, dict) for item in items)):
        raise SailplaneError(
            f"the credentials must be a JSON object, or a list of 1 to {_MOST_PRINCIPALS} objects. {_EXAMPLE}"
        )
    principals = [
        _principal(item, spec, "the credentials" if len(items) == 1 else f"item {number} of the credentials")
        for number, item in enumerate(items, 1)
    ]
    if len({(login.tenant, subscription) for login, subscription in principals}) > 1:
        raise SailplaneError(
            "the items of the credentials differ in tenantId or subscriptionId, so that a resource would be looked "
            "for in another place each time. Give each subscription its own ProviderConfig"
        )
    return Credentials(tuple(login for login, _ in principals), principals[0][1])


def subscription_in(spec: Mapping[str, str]) -> str:
    return _subscription(spec.get("subscriptionID") or "", "spec.subscriptionID")


def _principal(item: Mapping[str, object], spec: Mapping[str, str], title: str) -> tuple[Login, str]:
    texts = {key.strip().lower(): value for key, value in item.items() if isinstance(value, str)}

    def value(*keys: str) -> str:
        return next(filter(None, (texts.get(key.lower(), "").strip() for key in keys)), "")

    # The second names are those of `az ad sp create-for-rbac` without --sdk-auth.
    client = spec.get("clientID", "").strip() or value("clientId", "appId")
    tenant = spec.get("tenantID") or value("tenantId", "tenant")
    for found, key, in_spec in ((client, "clientId", "clientID"), (tenant, "tenantId", "tenantID")):
        if not found:
            raise SailplaneError(f"there is no {key} in {title}. Add it, or set spec.{in_spec}")
    tenant = checked_tenant(tenant, "spec.tenantID" if spec.get("tenantID") else f"tenantId in {title}")
    subscription = subscription_in(spec) or _subscription(
        value("subscriptionId"), f"subscriptionId in {title}"
    )
    if bundle := value("clientCertificate"):
        password = texts.get("clientcertificatepassword", "")
        return ClientCertificate(tenant, client, bundle, password), subscription
    if secret := value("clientSecret", "password"):
        return ClientSecret(tenant, client, secret), subscription
    cure = "Put the file's content into clientCertificate" if value("fileWithCertAndPrivateKey") else _EXAMPLE
    raise SailplaneError(f"there is neither a clientSecret nor a clientCertificate in {title}. {cure}")


def checked_tenant(text: str, title: str) -> str:
    if not _TENANT.fullmatch(tenant := text.strip().lower()):
        raise SailplaneError(
            f"{title} must be a GUID or a domain, as `az account show --query tenantId` prints"
        )
    return tenant


def _subscription(text: str, title: str) -> str:
    if (subscription := text.strip().lower()) and not _GUID.fullmatch(subscription):
        raise SailplaneError(f"{title} must be a GUID, as `az account show --query id` prints")
    return subscription
