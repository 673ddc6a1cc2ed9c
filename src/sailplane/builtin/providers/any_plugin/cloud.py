"""The `Cloud` for a `terraform://` plugin. Its cloud is unknown, so all known ID and error formats are recognized."""

from dataclasses import dataclass, replace

from sailplane.builtin.providers.aws.conventions import ERRORS, IDS
from sailplane.managed.contract import Account
from sailplane.terraform.cloud import Cloud


@dataclass(frozen=True, slots=True)
class AnyCloud(Cloud):
    ids = IDS
    # Google's client and Vault's each write an HTTP status in their own way.
    errors = replace(ERRORS, before_status=("googleapi: (?:Error|got HTTP response code) ", "Code: "))

    object_name: str
    config_key: str
    """The ProviderConfig's key, which stands in for an account. It is empty for a local plugin, such as `random`."""
    access: Account
    secrets: tuple[str, ...] = ()

    @property
    def is_local(self) -> bool:
        return not self.config_key

    async def template_value(self, name: str) -> str | None:
        return self.object_name if name == "object" else None

    async def account(self) -> Account:
        return self.access

    def identity(self, within_account: str) -> str:
        return self.config_key and within_account and f"{self.config_key} {within_account}"
