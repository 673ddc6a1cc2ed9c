"""What the Azure and Azure AD families share: from a ProviderConfig to a plugin that is logged in."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from sailplane.api.objects import Ref
from sailplane.builtin.providers.azure.auth.access import EMULATED_LOGIN, Access, read_access, uses_profile
from sailplane.builtin.providers.azure.auth.cli import CliAccount, cli_account
from sailplane.builtin.providers.azure.auth.token_server import TokenServer
from sailplane.builtin.providers.azure.auth.tokens import Tokens
from sailplane.builtin.providers.azure.environments import environment_named
from sailplane.builtin.providers.azure.hints import with_hint
from sailplane.builtin.providers.catalog.emulator_proxy import EmulatorProxy, network_variables
from sailplane.builtin.providers.catalog.family import CatalogFamily, LoadSchemas
from sailplane.builtin.providers.catalog.rate_limits import Budgets
from sailplane.errors import SailplaneError
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.provider_configs.configs import Config, Configs
from sailplane.terraform.plugin.pool import PluginConfig


class MicrosoftFamily(CatalogFamily):
    activates_on_demand = True

    def __init__(self, settings: ProviderSettings, schemas: LoadSchemas) -> None:
        super().__init__(settings, schemas)
        cloud = settings.cloud("azure")
        self.emulator = EmulatorProxy(cloud.emulator, "Azure") if cloud.emulator else None
        self.tokens = Tokens(self.emulator)
        self.budgets = Budgets()
        self.configs = Configs(
            self.catalog.groups, settings, self._read_access, bool(cloud.profile), bool(cloud.emulator)
        )
        self._server = TokenServer(self.tokens)
        self._profile = None if cloud.emulator else cloud.profile
        self._account: CliAccount | None = None
        self._asking_cli = asyncio.Lock()

    @asynccontextmanager
    async def login(self, access: Access, api: str) -> AsyncIterator[PluginConfig]:
        """The part of a plugin's configuration that logs it in. `api` is the first that it needs a token for."""
        # Each way to log in is named, since the plugins run the Azure CLI by default.
        values = {
            "environment": access.environment.name,
            "tenant_id": access.credentials.tenant,
            "use_cli": False,
            "use_msi": not self.emulator,
            "use_oidc": False,
        }
        if self.emulator:
            if sys.platform == "darwin":
                raise SailplaneError(
                    "the Azure emulator needs Linux, because on macOS the plugin trusts only the Keychain's "
                    "certificates. Run Sailplane in a container or a virtual machine"
                )
            secret = {"client_id": EMULATED_LOGIN.client, "client_secret": EMULATED_LOGIN.secret}
            yield PluginConfig(values | secret, await self.emulator.environment())
            return
        async with AsyncExitStack() as stack:
            endpoint = self._server.endpoint(
                access.config, access.credentials.logins, access.environment, api
            )
            try:
                url = await stack.enter_async_context(endpoint)
            except SailplaneError as error:
                raise SailplaneError(with_hint(str(error), access)) from None
            yield PluginConfig(values | {"msi_endpoint": url}, network_variables())

    def forget(self, provider_config: Ref) -> None:
        self.configs.forget(provider_config)
        self.budgets.forget(provider_config)
        self._server.forget(provider_config)

    async def close(self) -> None:
        await self._server.close()

    async def check_login(self) -> str:
        account = await self._cli_account()
        environment = environment_named(account.environment_name, "the cloud of the Azure CLI")
        await self.tokens.get(account.login, environment, environment.resource_manager)
        return (
            f"The profile {self._profile} leads to the Azure subscription {account.name} ({account.id}). "
            "Resources there are real, and cost money."
        )

    async def _read_access(self, config: Config) -> Access:
        profile = await self._cli_account() if self._profile and uses_profile(config) else None
        return await read_access(config, profile, emulated=bool(self.emulator))

    async def _cli_account(self) -> CliAccount:
        """It is asked for once, so that a later `az account set` does not move resources to another subscription."""
        async with self._asking_cli:
            self._account = self._account or await cli_account(self._profile or "default")
        return self._account
