"""The login to ACR, which exchanges a Microsoft Entra token of the controller's own identity for one of its own."""

import os
import re
from dataclasses import replace

from sailplane.api.objects import dig
from sailplane.builtin.providers.azure.auth import credentials
from sailplane.builtin.providers.azure.auth.cli import cli_account
from sailplane.builtin.providers.azure.auth.credentials import (
    ClientSecret,
    FederatedToken,
    Login,
    ManagedIdentity,
    checked_tenant,
)
from sailplane.builtin.providers.azure.auth.tokens import Tokens
from sailplane.builtin.providers.azure.environments import Environment, environment_at, environment_named
from sailplane.builtin.providers.json_http import Service
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.formats.text import printable
from sailplane.managed.provider import ProviderSettings
from sailplane.oci import logins

_HOST = re.compile(r"[a-z0-9-]+(\.[a-z0-9]+\.geo)?\.(?P<suffix>azurecr\.(io|cn|us))")
# A token for this audience opens only registries, where one for Resource Manager would open the subscription.
_AUDIENCE = "https://containerregistry.azure.net"
# This user name tells ACR that the password is a refresh token.
_USER = "00000000-0000-0000-0000-000000000000"
# A refresh token lasts three hours, which the exchange's answer does not say. One hour is on the safe side.
_LIFETIME = 3600.0


class AcrLogin:
    def __init__(self, settings: ProviderSettings) -> None:
        self._profile = settings.cloud("azure").profile

    def serves(self, host: str) -> bool:
        return bool(_HOST.fullmatch(host))

    async def login(self, host: str) -> tuple[logins.Login, float]:
        if self._profile:
            account = await cli_account(self._profile)
            identity: Login = account.login
            environment = environment_named(account.environment_name, "the cloud of the Azure CLI")
        else:
            identity, environment = _own_identity(), _own_environment()
        if not host.endswith(f".{environment.registry_suffix}"):
            raise SailplaneError(
                f"the identity is in the {environment.name} cloud, and {host} is not. Check AZURE_ENVIRONMENT"
            )
        token = await Tokens().get(identity, environment, _AUDIENCE)
        form = {"grant_type": "access_token", "service": host, "access_token": token}
        form |= {"tenant": identity.tenant} if identity.tenant else {}
        answer = await Service("the registry", f"https://{host}", {}).post_form("/oauth2/exchange", form)
        if answer.status != 200 or not isinstance(refresh := dig(answer.body, "refresh_token"), str):
            said = Redactor([token])(str(dig(answer.body, "errors") or ""))
            raise SailplaneError(
                f"{host} answered the exchange with {answer.status} {printable(said)[:300]}".strip()
            )
        return logins.Login(_USER, refresh), _LIFETIME

    async def close(self) -> None:
        """Nothing stays open between logins."""


def _own_identity() -> Login:
    """As in Crossplane: a service principal's secret, or else workload identity, or else a managed identity."""
    client, tenant = os.environ.get("AZURE_CLIENT_ID", ""), os.environ.get("AZURE_TENANT_ID", "")
    secret, path = os.environ.get("AZURE_CLIENT_SECRET"), os.environ.get("AZURE_FEDERATED_TOKEN_FILE")
    if secret:
        return ClientSecret(checked_tenant(tenant, "AZURE_TENANT_ID"), client, secret)
    if path:
        return FederatedToken(checked_tenant(tenant, "AZURE_TENANT_ID"), client, path)
    return ManagedIdentity(tenant, client, credentials.METADATA_SERVICE)


def _own_environment() -> Environment:
    named = environment_named(os.environ.get("AZURE_ENVIRONMENT", ""), "AZURE_ENVIRONMENT")
    if not (authority := os.environ.get("AZURE_AUTHORITY_HOST", "").rstrip("/")):
        return named
    if not authority.startswith("https://"):
        raise SailplaneError(f"AZURE_AUTHORITY_HOST must be a URL such as {named.login}")
    return environment_at(authority) or replace(named, login=authority)
