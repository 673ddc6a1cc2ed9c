"""`spec.identity` for AKS, which takes a Microsoft Entra token for the cluster's server application."""

import asyncio
import base64
import os
import re
from dataclasses import replace
from functools import partial

import msgspec

from sailplane.builtin.providers.azure.auth.access import EMULATED_LOGIN
from sailplane.builtin.providers.azure.auth.cli import CliAccount, cli_account
from sailplane.builtin.providers.azure.auth.credentials import (
    ClientCertificate,
    FederatedToken,
    Login,
    parse_credentials,
)
from sailplane.builtin.providers.azure.auth.tokens import Tokens
from sailplane.builtin.providers.azure.environments import PUBLIC, Environment, environment_named
from sailplane.builtin.providers.catalog.emulator_proxy import EmulatorProxy
from sailplane.builtin.providers.cluster_identity import ClusterLogin, IdentityRequest
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import read_credentials_file
from sailplane.managed.provider import ProviderSettings

# The application behind every cluster with AKS-managed Entra integration, in all of Azure's clouds.
_AKS_SERVER = "6dae42f8-4368-4678-94ff-3960e28e3630"
_WORKLOAD_IDENTITY = "AzureWorkloadIdentityCredentials"
_ADVICE = "Check that the cluster has Microsoft Entra integration, in the tenant of spec.identity"


class _Workload(msgspec.Struct, frozen=True, rename="camel"):
    tenant_id: str = ""
    client_id: str = ""
    server_id: str = ""
    federated_token_file: str = ""
    authority_host: str = ""


class AksIdentity:
    def __init__(self, settings: ProviderSettings) -> None:
        cloud = settings.cloud("azure")
        self._emulator = EmulatorProxy(cloud.emulator, "Azure") if cloud.emulator else None
        self._profile = cloud.profile
        self._account: CliAccount | None = None
        self._asking_cli = asyncio.Lock()

    async def login(self, request: IdentityRequest) -> ClusterLogin:
        key = login, environment, server = await self._read(request)
        return ClusterLogin(
            key, lambda: partial(Tokens(self._emulator).get, login, environment, server), _ADVICE
        )

    async def close(self) -> None:
        """Nothing stays open between logins."""

    async def _read(self, request: IdentityRequest) -> tuple[Login, Environment, str]:
        """Who logs in, where, and for which application."""
        hints, is_workload = request.hints, request.type == _WORKLOAD_IDENTITY
        if is_workload:
            request.require_trust(f"spec.identity.type {_WORKLOAD_IDENTITY}")
        elif request.source in ("InjectedIdentity", "None"):
            raise SailplaneError(
                f"spec.identity.source {request.source} names no service principal. Use a Secret, or the type "
                f"{_WORKLOAD_IDENTITY}"
            )
        server = hints.option("--server-id", "apiserver-id") or _AKS_SERVER
        if self._emulator:
            return EMULATED_LOGIN, PUBLIC, server
        if is_workload and self._profile:
            account = await self._cli_account(self._profile)
            environment = environment_named(account.environment_name, "the cloud of the Azure CLI")
            return account.login, environment, server
        name = hints.option("--environment", "-e", "environment")
        environment = environment_named(name, "--environment in the kubeconfig")
        if not is_workload:
            return await _service_principal(request), environment, server
        given = await _workload(request)
        return _federated(given), _with_authority(environment, given), given.server_id or server

    async def _cli_account(self, profile: str) -> CliAccount:
        async with self._asking_cli:
            self._account = self._account or await cli_account(profile)
        return self._account


async def _service_principal(request: IdentityRequest) -> Login:
    text = await request.credentials()
    try:
        login = parse_credentials(text, {}).logins[0]
    except SailplaneError as error:
        # This ProviderConfig has no fields for the IDs, as the Azure family's has.
        raise SailplaneError(f"spec.identity: {str(error).partition(', or set spec.')[0]}") from None
    # Upstream takes a certificate's path here. Neither PEM nor PKCS #12 in base64 starts with a slash.
    if isinstance(login, ClientCertificate) and login.bundle.startswith("/"):
        request.require_trust("a path as clientCertificate in spec.identity")
        data = read_credentials_file(login.bundle, "the file that clientCertificate in spec.identity names")
        bundle = data if b"-----BEGIN" in data else base64.b64encode(data)
        return replace(login, bundle=bundle.decode(errors="replace"))
    return login


async def _workload(request: IdentityRequest) -> _Workload:
    if request.source in ("InjectedIdentity", "None"):
        return _Workload()
    try:
        return msgspec.json.decode(await request.credentials(), type=_Workload)
    except (msgspec.DecodeError, RecursionError):
        raise SailplaneError(
            "the credentials of spec.identity must be a JSON object with the strings tenantId and clientId"
        ) from None


def _federated(given: _Workload) -> FederatedToken:
    def required(value: str, key: str, variable: str) -> str:
        if found := value.strip() or os.environ.get(variable):
            return found
        raise SailplaneError(
            f"the credentials of spec.identity have no {key}, and the controller has no {variable}. Add the key, "
            "or set up workload identity for the controller's pod"
        )

    tenant = required(given.tenant_id, "tenantId", "AZURE_TENANT_ID").lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", tenant):
        raise SailplaneError("tenantId in the credentials of spec.identity must be a GUID or a domain")
    return FederatedToken(
        tenant,
        required(given.client_id, "clientId", "AZURE_CLIENT_ID"),
        required(given.federated_token_file, "federatedTokenFile", "AZURE_FEDERATED_TOKEN_FILE"),
    )


def _with_authority(environment: Environment, given: _Workload) -> Environment:
    host = given.authority_host.strip() or os.environ.get("AZURE_AUTHORITY_HOST") or environment.login
    if not host.startswith("https://"):
        raise SailplaneError(
            f"authorityHost in the credentials of spec.identity must be a URL such as {PUBLIC.login}"
        )
    return replace(environment, login=host.rstrip("/"))
