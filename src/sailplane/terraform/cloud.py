"""The interface that a cloud implements, for all that cannot be learned from a plugin's schema."""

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
    """The result of a search for the resources that carry an object's owner tag."""

    hits: Sequence[list[str]] = ()
    """For each resource, the strings that may be its external name."""
    doubt: str = ""
    """Why the search may have missed resources. It is empty if the search was complete."""


class Cloud:
    """Cloud-specific hooks for one kind in one account. Each has a default. `Values` use Terraform's names."""

    ids = IdScheme()
    errors = ErrorPatterns()
    secrets: Sequence[str] = ()
    """The secrets in the provider's configuration, which no message may show."""
    finds_duplicates = False
    """Whether `find_tagged` is reliable and cheap enough to run before and after each create."""
    updates_reset_unsupported = True
    """Whether an update can reset what the plugin does not know, as one that sends the whole resource does."""
    addressed_by: Collection[str] = ()
    """The attributes that identify the resource in an update call, such as its name.

    If `pending` reports a deferred change to one of them (a rename), other updates are sent with its current value.
    """

    unread_attributes: Collection[str] = ()
    """Attributes that a read may not refresh, although an import leaves a default or an empty block in them.

    An imported state takes the manifest's values for these, and is then read again.
    """

    # The hooks below identify the account, and name the resources in it.

    @property
    def is_local(self) -> bool:
        """Whether resources exist only in their state, as those of the `random` plugin do."""
        return False

    async def account(self) -> Account:
        return Account()

    def identity(self, within_account: str) -> str:
        """The resource's full `ExternalState.identity`, built from a text that is unique only within its account."""
        return within_account

    async def template_value(self, name: str) -> str | None:
        """The value of a placeholder in `Naming`'s templates that is not an attribute, such as `{account}`."""
        return None

    def qualify(self, import_id: str, config: Values) -> str:
        """The import ID, with the resource's location added if the importer needs that."""
        return import_id

    async def occupant_name(self, config: Values) -> str:
        """The name of the existing resource that a create would return, for kinds where that takes an API call."""
        return ""

    # The owner tag.

    async def complete_config(self, desired: Desired, config: Values) -> Values:
        """`config` with the values that the provider adds, such as the owner tag."""
        return config

    def owner_tag(self, desired: Desired, state: Values) -> OwnerTagState:
        return OwnerTagState.UNSUPPORTED

    def owner_uid(self, state: Values) -> str:
        """The UID in the resource's owner tag, or ""."""
        return ""

    async def find_tagged(self, desired: Desired, config: Values) -> TagSearch:
        """Search for the owner tag that `complete_config` gives the object's resource."""
        return TagSearch(doubt="this kind has neither a name nor tags to search by")

    def is_owned(self, desired: Desired, state: Values) -> bool:
        """Whether a hit of `find_tagged` belongs to the object, now that its state has been read."""
        return self.owner_tag(desired, state) is OwnerTagState.OWN

    async def created_at(self, state: Values) -> datetime | None:
        """When the resource was created. If its owner tag is missing, this shows whether it has been recreated."""
        return None

    # Errors.

    async def check(self, config: Values) -> None:
        """Before each create and update, raise for a mistake that the plugin would report late or unclearly."""

    def unsupported(self, desired: Desired) -> Sequence[str]:
        """A sentence for each parameter that the plugin can neither send nor keep.

        A resource that exists is still observed, since another provider may have made it so. It is not replaced, and
        with `updates_reset_unsupported` it is not updated either.
        """
        return ()

    def with_hint(self, error: str) -> str:
        """The error, followed by what to do about it where that is known."""
        return error

    async def cure_for_create(self, error: str, config: Values) -> str:
        """What to do about a refused create, where saying that takes a look at the cloud. Otherwise ""."""
        return ""

    # Diff and status.

    def normalize(self, config: Values, state: Values) -> Values:
        """The configuration to diff: `config`, with the state's value wherever the two mean the same."""
        return config

    def downgrades(self, config: Values, state: Values) -> Mapping[str, tuple[object, object]]:
        """The edits that `normalize` ignores because the value cannot be lowered, as attribute -> (actual, wanted)."""
        return {}

    async def pending(self, state: Values) -> Values:
        """The new values that wait for a maintenance window. Called only if there is a diff or a deferred change."""
        return {}

    def replacing_attributes(self, config: Values, state: Values) -> Sequence[str]:
        """Edited attributes that force a replacement, as the plugin's in-place update would hit another resource."""
        return ()

    def connection_details(self, state: Values) -> Mapping[str, bytes]:
        """Keys for the connection secret, in addition to the `attribute.*` key of each sensitive attribute."""
        return {}

    def effects(self, config: Values) -> Sequence[Obj]:
        """The Kubernetes objects that the resource itself will create, for a plan to show."""
        return ()

    async def unready(self, state: Values) -> str:
        """Why a resource that exists cannot be used yet, or ""."""
        return ""
