"""What the bridge cannot learn from a plugin's schema. A provider overrides what it needs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sailplane.api.objects import Obj
from sailplane.managed.contract import Account, Desired, OwnerTagState
from sailplane.terraform.error_patterns import ErrorPatterns
from sailplane.terraform.ids import IdScheme
from sailplane.terraform.plugin.values import Values


@dataclass(frozen=True, slots=True)
class TagSearch:
    """The resources that carry an object's mark."""

    hits: Sequence[list[str]] = ()
    """For each, the strings of which one may be its external name."""

    doubt: str = ""
    """Why there may be others."""


class Cloud:
    """The particulars of one kind in one account. All values are by Terraform's attribute names."""

    ids = IdScheme()
    errors = ErrorPatterns()

    secrets: Sequence[str] = ()
    """Those of the provider's configuration, which no message may show."""

    finds_duplicates = False
    """Whether `find_tagged` is sure and cheap enough to be asked before and after each create."""

    addressed_by: Collection[str] = ()
    """Those attributes of `pending` by which an update names the resource."""

    @property
    def is_local(self) -> bool:
        """Whether resources exist only in their state, as those of the `random` plugin do."""
        return False

    def identity(self, within_account: str) -> str:
        """Empty for a resource that two objects cannot share."""
        return within_account

    async def template_value(self, name: str) -> str | None:
        """A value for naming templates that is not an attribute, such as `account`."""
        return None

    def qualify(self, import_id: str, config: Values) -> str:
        """The ID to import by, with whatever says where to look, such as a location."""
        return import_id

    async def complete_config(self, desired: Desired, config: Values) -> Values:
        """The configuration to use: `config`, plus what the provider adds of its own, such as tags."""
        return config

    def normalize(self, config: Values, state: Values) -> Values:
        """The configuration to compare: `config`, with the state's values where they mean the same."""
        return config

    def downgrades(self, config: Values, state: Values) -> Mapping[str, tuple[object, object]]:
        """By dotted attribute, the found and the wanted value where the cloud cannot go back to the wanted one."""
        return {}

    async def pending(self, state: Values) -> Values:
        """The values that the cloud has accepted, and will apply in a maintenance window.

        It is asked only while the resource differs from its manifest, or a change is known to wait.
        """
        return {}

    async def find_tagged(self, desired: Desired, config: Values) -> TagSearch:
        """Search for the mark that `complete_config` gives the object's resource."""
        return TagSearch(doubt="this kind has neither a name nor tags to search by")

    def owner_tag(self, desired: Desired, state: Values) -> OwnerTagState:
        """What the resource says of its owner."""
        return OwnerTagState.UNSUPPORTED

    def owner_uid(self, state: Values) -> str:
        """The UID of the object that created the resource, if the resource tells."""
        return ""

    async def created_at(self, state: Values) -> datetime | None:
        """When the resource was created, where the cloud tells that and its state does not."""
        return None

    def replacing_attributes(self, config: Values, state: Values) -> Sequence[str]:
        """The edited attributes for which the plugin's update would really write to another resource."""
        return ()

    def is_owned(self, desired: Desired, state: Values) -> bool:
        """Whether a hit of `find_tagged` proves to be the object's, once it has been read."""
        return self.owner_tag(desired, state) is OwnerTagState.OWN

    async def occupant_name(self, config: Values) -> str:
        """Like `Naming.occupant`, for a resource whose name only the cloud can tell."""
        return ""

    async def account(self) -> Account:
        return Account()

    def with_hint(self, error: str) -> str:
        """The error, with what to do about it where that is known."""
        return error

    async def check(self, config: Values) -> None:
        """Raise `SailplaneError` for a mistake that the plugin would report late or badly.

        It runs before each create and update.
        """

    def connection_details(self, state: Values) -> Mapping[str, bytes]:
        """Keys for the connection secret, beside the `attribute.*` key of each sensitive attribute."""
        return {}

    def effects(self, config: Values) -> Sequence[Obj]:
        """Objects that the resource makes in turn, for a plan to show."""
        return ()

    async def unready(self, state: Values) -> str:
        """Why a resource that exists cannot be used yet."""
        return ""
