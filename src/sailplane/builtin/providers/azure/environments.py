"""Azure's public and sovereign clouds, and the hosts of each."""

from dataclasses import dataclass, replace

from sailplane.errors import SailplaneError


@dataclass(frozen=True, slots=True)
class Environment:
    name: str
    """The name by which the plugins know it."""
    login: str
    resource_manager: str
    graph: str
    storage_suffix: str
    vault_suffix: str
    registry_suffix: str
    other_suffixes: tuple[str, ...]

    @property
    def data_suffixes(self) -> tuple[str, ...]:
        """The domains of the data planes to which the plugin sends tokens."""
        return self.storage_suffix, self.vault_suffix, *self.other_suffixes


PUBLIC = Environment(
    "public",
    "https://login.microsoftonline.com",
    "https://management.azure.com",
    "https://graph.microsoft.com",
    "core.windows.net",
    "vault.azure.net",
    "azurecr.io",
    ("managedhsm.azure.net", "azconfig.io", "dev.azuresynapse.net", "storage.azure.net"),
)
_US_GOVERNMENT = Environment(
    "usgovernment",
    "https://login.microsoftonline.us",
    "https://management.usgovcloudapi.net",
    "https://graph.microsoft.us",
    "core.usgovcloudapi.net",
    "vault.usgovcloudapi.net",
    "azurecr.us",
    ("managedhsm.usgovcloudapi.net", "azconfig.azure.us", "dev.azuresynapse.usgovcloudapi.net"),
)
_US_DEFENSE = replace(_US_GOVERNMENT, name="usgovernmentl5", graph="https://dod-graph.microsoft.us")
_CHINA = Environment(
    "china",
    "https://login.chinacloudapi.cn",
    "https://management.chinacloudapi.cn",
    "https://microsoftgraph.chinacloudapi.cn",
    "core.chinacloudapi.cn",
    "vault.azure.cn",
    "azurecr.cn",
    ("managedhsm.azure.cn", "azconfig.azure.cn", "dev.azuresynapse.azure.cn"),
)
# These are the plugins' names, and then those of the Azure CLI and of its SDK for Go.
_BY_NAME = {
    **dict.fromkeys(("", "public", "global", "azurecloud", "azurepubliccloud"), PUBLIC),
    **dict.fromkeys(
        ("usgovernment", "usgovernmentl4", "azureusgovernment", "azureusgovernmentcloud"), _US_GOVERNMENT
    ),
    **dict.fromkeys(("dod", "usgovernmentl5"), _US_DEFENSE),
    **dict.fromkeys(("china", "azurechinacloud"), _CHINA),
}


def environment_at(login: str) -> Environment | None:
    return next((each for each in _BY_NAME.values() if each.login == login), None)


def environment_named(name: str, source: str) -> Environment:
    if (found := _BY_NAME.get(name.lower())) is None:
        raise SailplaneError(f"{source} is {name!r}, but must be public, usgovernment, dod or china")
    return found
