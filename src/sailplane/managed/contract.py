"""What a provider implements. The driver in this package does everything else.

A provider never writes to Kubernetes. It raises `SailplaneError` for any failure, in the manifest's field
names. An error is never taken to mean that the resource is absent.
"""

import enum
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from sailplane.api.conditions import Condition
from sailplane.api.objects import GVK, Obj
from sailplane.api.reads import Reader
from sailplane.api.writes import Write
from sailplane.errors import SailplaneError
from sailplane.managed.references.annotation import Link

FieldPattern: TypeAlias = tuple[str, ...]
"""A path below `spec.forProvider`, in which "*" stands for every item of a list."""

Location: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead to one value below `spec.forProvider`."""


@dataclass(frozen=True, slots=True)
class Reference:
    """A field that can be filled from another managed resource. Its three fields are siblings."""

    parent: FieldPattern
    value_field: str
    ref_field: str
    selector_field: str
    many: bool
    target: GVK
    """The storage version of the kind referred to."""
    source: str
    """The field path of the value in the target, such as `status.atProvider.arn`."""

    prefix: str = ""


@dataclass(frozen=True, slots=True)
class SecretInput:
    """A field such as `passwordSecretRef`: one key of a Secret, a list of those, or a whole Secret."""

    path: FieldPattern
    generated_if: str = ""
    """The switch beside it that has a missing value made up."""
    saved_at: Location = ()
    """Where `SavedState.secret` has the value that the resource was last given, if it does."""


@dataclass(frozen=True, slots=True)
class SavedState:
    """What a provider needs again later and cannot read from the cloud. The driver keeps it."""

    public: Obj = field(default_factory=dict)
    secret: Obj = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class Desired:
    """A managed resource as its provider sees it."""

    obj: Obj
    """The object in its storage version, with its references resolved."""
    parameters: Obj = field(repr=False)
    """`spec.forProvider` over `spec.initProvider`. Each secret input holds the value that it names."""
    external_name: str
    """Empty until the cloud has chosen one."""
    saved_state: SavedState
    ignored: Sequence[Location] = ()
    """Parameters that apply to a create, and never count as changes."""

    compare: bool = True
    """False where nothing will be changed, and so the parameters may be incomplete."""

    filled: Sequence[FieldPattern] = ()
    """Parameters that came from late initialization. Those that the cloud chooses are to follow it."""
    removed: Sequence[FieldPattern] = ()
    """Parameters that the user has taken out, and that are to be reset. Any other unset one is to be left alone."""
    published: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """What the connection secret holds. It is given only where `saved_state` has no secret to go by."""


class OwnerTagState(enum.Enum):
    """What a resource itself says of its owner, for instance in its tags."""

    UNSUPPORTED = enum.auto()
    """Resources of this kind cannot say."""
    NO_TAGS = enum.auto()
    """It has no tags at all, as when a create broke off before it could set them."""
    MISSING = enum.auto()
    """It has tags, but none that names an owner."""
    OWN = enum.auto()
    """It has this object's UID."""
    SAME_NAME = enum.auto()
    """It has this object's kind and name but not its UID, as after a restore or a takeover."""
    OTHER = enum.auto()


@dataclass(frozen=True, slots=True)
class ExternalState:
    """What is known of a resource that exists."""

    external_name: str
    at_provider: Obj
    saved_state: SavedState = SavedState()
    connection_details: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    identity: str = ""
    """The same for any two objects that lead to this resource in one account, and for no others.

    It rests on nothing that an update can change. It is empty for a resource that two objects cannot share,
    which needs no adoption either.
    """
    former_identity: str = ""
    """The identity as format 1 stored it, where that differs. A paused owner still has that one."""
    owner_tag: OwnerTagState = OwnerTagState.UNSUPPORTED
    copies: Sequence["ExternalState"] = ()
    """From a create only: further resources that it provably made, because a request was sent twice."""


@dataclass(frozen=True, slots=True)
class Change:
    """A field that differs. Sensitive values are already redacted."""

    path: str
    before: Any
    after: Any
    immutable: bool = False
    is_incidental: bool = field(default=False, repr=False)
    """Whether it only comes along with other changes. Approvals rest on the repr, and do not cover this."""


@dataclass(frozen=True, slots=True)
class Observation:
    state: ExternalState
    changes: Sequence[Change] = ()
    """What an update would change; empty when the resource is up to date."""
    late_init: Obj = field(default_factory=dict)
    """The values that the cloud chose for unset fields and for `Desired.filled`, in which None takes one out."""
    unready: str = ""
    """Why the resource cannot be used yet; empty when it can."""

    requeue_after: float | None = None
    """Seconds within which the next look is needed, however slow the polls are."""
    conditions: Sequence[Condition] = ()
    """Conditions of the provider's own. One for Ready overrules `unready`."""
    is_successor: bool = False
    """Whether the object's status describes an earlier resource of this name, and provably not this one."""
    deferred: Sequence[Change] = ()
    """Changes that the cloud has accepted, and will make in a maintenance window."""
    downgrades: Sequence[Change] = ()
    """Changes that are not sent because the cloud cannot go back, as from a later version or a larger disk."""
    unconfirmed: Sequence[str] = ()
    """Secret inputs whose values the resource is not known to have. The connection details lack them."""


@dataclass(frozen=True, slots=True)
class Account:
    id: str = ""
    """Empty where the provider cannot tell."""

    read_only: str = ""
    """The setting that forbids changes, if one does."""


@dataclass(frozen=True, slots=True)
class Search:
    """The result of looking for a resource whose name is not known."""

    external_name: str = ""
    is_conclusive: bool = False
    """Whether finding nothing means that creating is safe, once the cloud has had time to settle."""

    doubt: str = "it cannot be searched for"
    """Why it does not."""


@dataclass(frozen=True, slots=True)
class DryRun:
    state: ExternalState | None = None
    """As they will be, with `formats.unknown.LATER` for what cannot be known. None where the provider cannot say."""

    effects: Sequence[Obj] = ()
    """Objects that the resource will make in turn."""


class CreateFailed(SailplaneError):
    """A create that is known to have failed. `state` is set if it left a resource behind all the same.

    Any other exception from a create means that its outcome is unknown.
    """

    def __init__(self, message: str, state: ExternalState | None = None) -> None:
        super().__init__(message)
        self.state = state


class External(Protocol):
    """The cloud's side of one managed resource, for the length of one reconcile."""

    async def observe(self, desired: Desired) -> Observation | None:
        """Read the resource and compare it, changing nothing. None means that it does not exist."""

    async def search(self, desired: Desired) -> Search:
        """Look for the resource that a create for this object has made, if any."""
        return Search()

    async def account(self) -> Account:
        return Account()

    async def check(self, desired: Desired) -> None:
        """Raise if a create could not succeed. It runs before the intent to create is recorded."""

    async def occupant(self, desired: Desired) -> ExternalState | None:
        """After `check`: the resource that exists, and that a create would overwrite or return as its own.

        It is asked only where the cloud chooses the external name. Elsewhere `observe` has found it.
        """
        return None

    async def dry_run(self, desired: Desired) -> DryRun:
        """What the create after `check`, or the update after `observe`, would lead to. Raise if it would fail."""
        return DryRun()

    async def create(self, desired: Desired) -> ExternalState: ...

    async def update(self, desired: Desired) -> ExternalState:
        """Make the changes that `observe` has just reported, none of which is immutable."""

    async def delete(self, desired: Desired) -> None:
        """Delete the resource that `observe` has just found."""


class NothingToChange(External):
    """For a kind that has nothing in a cloud: `observe` finds it, up to date, until its object is deleted."""

    async def check(self, desired: Desired) -> None:
        raise AssertionError("it always exists")

    async def create(self, desired: Desired) -> ExternalState:
        raise AssertionError("it always exists")

    async def update(self, desired: Desired) -> ExternalState:
        raise AssertionError("it never differs")

    async def delete(self, desired: Desired) -> None:
        raise AssertionError("it is absent once its object is being deleted")


class Connector(Protocol):
    def connect(self, obj: Obj, reader: Reader) -> AbstractAsyncContextManager[External]:
        """Read the object's ProviderConfig and credentials through `reader`, and reach its cloud."""


@dataclass(frozen=True, slots=True)
class ManagedKind:
    gvk: GVK
    """The storage version, which is the only one that controllers use."""
    connector: Connector
    references: Sequence[Reference] = ()
    secret_inputs: Sequence[SecretInput] = ()
    named_by_user: bool = False
    """Whether the external name defaults to the object's name, instead of being chosen by the cloud."""

    holds_data: bool = True
    """As its CRD says. See `api/safety/data.py`."""
    always_exists: bool = False
    """True for a setting, such as a bucket's versioning. Finding one is no collision, and needs no adoption."""

    equivalent_kinds: Sequence[GVK] = ()
    """Other kinds that can stand for the same resources."""

    parameters: Collection[str] = ()
    """The top-level fields of `spec.forProvider`."""
    blocks: Collection[FieldPattern] = ()
    """The parameters outside lists that have fields of their own, each of which is set or removed by itself."""

    guarded: Collection[FieldPattern] = ()
    unguarded: Collection[FieldPattern] = ()
    managed_elsewhere: Collection[FieldPattern] = ()
    replaceable: Collection[FieldPattern] = ()
    """These four overrule the rules in `fields/rules.py`; see `terraform/catalog/behaviour.py`. They have no "*"."""

    immutable: Collection[FieldPattern] = ()
    """The parameters of which it is known, without the cloud, that a change needs a replacement."""
    sensitive: Collection[FieldPattern] = ()
    """The parameters that may hold a secret in the manifest itself."""
    own_links: Callable[[Obj], Sequence[Link]] = lambda obj: ()
    """What fields of the kind's own say in place of the annotation."""
    release_writes: Callable[[Obj, Reader], Awaitable[Sequence[Write]]] | None = None
    """What the driver must write to Kubernetes before it lets a deleted object go."""

    @property
    def hidden(self) -> Collection[FieldPattern]:
        """The parameters whose values no log or plan shows."""
        return (*self.sensitive, *(each.path for each in self.secret_inputs))
