"""The interface that a provider implements. The managed reconciler in this package does everything else.

A provider never writes to Kubernetes. It reports a failure as a `SailplaneError` that uses the manifest's field names.
An error never means that the external resource is absent.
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
    """A field that can take its value from another managed resource, with its `Ref` and `Selector` siblings."""

    parent: FieldPattern
    value_field: str
    ref_field: str
    selector_field: str
    many: bool
    target: GVK
    """The storage version of the kind referred to."""
    source: str
    """The field path of the value in the target, such as `status.atProvider.id`."""
    prefix: str = ""
    rewrite: tuple[str, str] | None = None
    """A regular expression and its replacement, which turn the target's value into the field's."""


@dataclass(frozen=True, slots=True)
class SecretInput:
    """A field such as `passwordSecretRef`: one key of a Secret, a list of those, or a whole Secret."""

    path: FieldPattern
    generated_if: str = ""
    """The sibling boolean field, such as `autoGeneratePassword`, that asks to generate the value if it is missing."""
    saved_at: Location = ()
    """The path in `SavedState.secret` of the value that was last sent to the cloud. Empty if it is not saved."""


@dataclass(frozen=True, slots=True)
class IdFields:
    """The names of the fields that hold a cloud's IDs and locations, as manifests spell them."""

    ids: tuple[str, ...] = ("id",)
    """The fields of `status.atProvider` that hold an ID of the resource."""
    global_prefixes: tuple[str, ...] = ()
    """An ID that starts with one of these is unique in the whole cloud."""
    locations: tuple[str, ...] = ()
    """The fields that locate a resource, such as its zone. A name or non-global ID is unique only in one location."""
    item_keys: tuple[str, ...] = ()
    """The fields that name a list item that has neither a `name` nor an `id`."""
    are_parents: bool = False
    """Whether the IDs are those of the resource that this one is a setting of."""


@dataclass(frozen=True, slots=True)
class SavedState:
    """Data that a provider needs in later reconciles and cannot read from the cloud. `saved_state.py` stores it."""

    public: Obj = field(default_factory=dict)
    secret: Obj = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class Desired:
    """A managed resource as its provider sees it."""

    obj: Obj
    """The object in its storage version, with its references resolved."""
    parameters: Obj = field(repr=False)
    """`spec.forProvider` merged over `spec.initProvider`, with each Secret reference replaced by its value."""
    external_name: str
    """Empty until the cloud has chosen the name."""
    saved_state: SavedState
    ignored: Sequence[Location] = ()
    """Parameters that are sent only in a create. A later difference in them is not reported as a change."""
    compare: bool = True
    """False if no update can follow. The parameters may then be incomplete, and need not be compared."""

    filled: Sequence[FieldPattern] = ()
    """Late-initialized parameters. If the cloud computes such a field and changes it, the spec is to follow."""
    removed: Sequence[FieldPattern] = ()
    """Parameters that the user has removed, and that are to be reset. Other unset parameters are left alone."""
    published: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The connection secret's data, to compare secret inputs with. Empty if `saved_state` has secret values."""


class OwnerTagState(enum.Enum):
    """What the owner tag of an external resource (or its equivalent, such as an annotation) says."""

    UNSUPPORTED = enum.auto()
    """Resources of this kind cannot carry an owner tag."""
    NO_TAGS = enum.auto()
    """The resource has no tags at all, as when a create was interrupted before it could set them."""
    MISSING = enum.auto()
    """The resource has tags, but no owner tag."""
    OWN = enum.auto()
    """The tag has this object's UID."""
    SAME_NAME = enum.auto()
    """The tag has this object's kind and name but another UID, as after a restore or a takeover from Crossplane."""
    OTHER = enum.auto()


@dataclass(frozen=True, slots=True)
class ExternalState:
    """The state of an external resource that exists."""

    external_name: str
    at_provider: Obj
    saved_state: SavedState = SavedState()
    connection_details: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    identity: str = ""
    """A key that is unique to this resource in its account, and that no update changes.

    It detects two objects that point at one resource. If the kind rules that out, it is empty, and ownership is not
    checked.
    """
    former_identity: str = ""
    """The identity as an older Sailplane computed it, if different. A paused owner still has that value stored."""
    owner_tag: OwnerTagState = OwnerTagState.UNSUPPORTED
    copies: Sequence["ExternalState"] = ()
    """Set only by `create`: extra resources that are known to come from a create request that was sent twice."""


@dataclass(frozen=True, slots=True)
class Change:
    """A field that differs. Sensitive values are already redacted."""

    path: str
    before: Any
    after: Any
    immutable: bool = False
    is_incidental: bool = field(default=False, repr=False)
    """True if the manifest did not ask for this change, and it only accompanies others.

    It is left out of the repr, because approval tokens hash the repr and must not depend on this flag.
    """


@dataclass(frozen=True, slots=True)
class Observation:
    state: ExternalState
    changes: Sequence[Change] = ()
    """What an update would change; empty when the resource is up to date."""
    late_init: Obj = field(default_factory=dict)
    """The cloud's values for unset fields and for those in `Desired.filled`. A value of None removes the field."""
    unready: str = ""
    """Why the resource cannot be used yet; empty when it can."""
    requeue_after: float | None = None
    """Seconds within which to reconcile again, however long the poll interval is."""
    conditions: Sequence[Condition] = ()
    """Extra conditions from the provider. A Ready condition among them overrides `unready`."""
    is_successor: bool = False
    """True if this resource is provably not the one in the object's status, but a later one of the same name."""
    deferred: Sequence[Change] = ()
    """Changes that the cloud has accepted, and will make in a maintenance window."""
    downgrades: Sequence[Change] = ()
    """Changes that are not sent because the cloud cannot make them, such as an older version or a smaller disk."""
    unconfirmed: Sequence[str] = ()
    """Secret inputs, such as a password, whose value the resource may not have. They are not published."""
    unsupported: Sequence[str] = ()
    """A sentence for each parameter that the provider can neither read nor write."""
    later_steps: Sequence[str] = ()
    """For each step of a create that follows its first call, and that no update makes up for: how to do it by hand."""


@dataclass(frozen=True, slots=True)
class Account:
    id: str = ""
    """Empty where the provider cannot tell."""
    read_only: str = ""
    """The name of the setting that forbids changes, such as `--read-only`. Empty if changes are allowed."""


@dataclass(frozen=True, slots=True)
class Search:
    """The result of looking for a resource whose name is not known."""

    external_name: str = ""
    is_conclusive: bool = False
    """Whether an empty result, once the cloud's listings have caught up, proves that a new create is safe."""
    doubt: str = "it cannot be searched for"
    """Why the search is not conclusive, for the message to the user."""


@dataclass(frozen=True, slots=True)
class DryRun:
    state: ExternalState | None = None
    """The expected state, with `formats.unknown.LATER` for unknown values. None if the provider cannot tell."""
    effects: Sequence[Obj] = ()
    """Kubernetes objects that the resource would create, such as those of a Helm release."""


class CreateFailed(SailplaneError):
    """A create that is known to have failed. `state` is set if it nevertheless left a resource behind.

    Any other exception from a create means that its outcome is unknown.
    """

    def __init__(self, message: str, state: ExternalState | None = None) -> None:
        super().__init__(message)
        self.state = state


class External(Protocol):
    """The client for one external resource, for the length of one reconcile: Crossplane's `ExternalClient`."""

    async def observe(self, desired: Desired) -> Observation | None:
        """Read the resource and compare it, changing nothing. None means that it does not exist."""

    async def search(self, desired: Desired) -> Search:
        """Look for a resource whose name is not known, such as one that this object's interrupted create made."""
        return Search()

    async def account(self) -> Account:
        return Account()

    async def check(self, desired: Desired) -> None:
        """Raise if a create could not succeed. It runs before the intent to create is recorded."""

    async def occupant(self, desired: Desired) -> ExternalState | None:
        """The existing resource that a create would overwrite, or would return as if it were new.

        It is called after `check`, and only if the cloud chooses the name. Otherwise `observe` finds such a resource.
        """
        return None

    async def dry_run(self, desired: Desired) -> DryRun:
        """Predict the result of a create (after `check`) or of an update (after `observe`). Raise if it would fail."""
        return DryRun()

    async def create(self, desired: Desired) -> ExternalState: ...

    async def update(self, desired: Desired) -> ExternalState:
        """Make the changes that `observe` has just reported, none of which is immutable."""

    async def delete(self, desired: Desired) -> None:
        """Delete the resource that `observe` has just found."""


class NothingToChange(External):
    """The base for a kind without an external resource. `observe` reports it up to date until it is deleted."""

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
    id_fields: IdFields = IdFields()
    named_by_user: bool = False
    """Whether the external name defaults to the object's name, instead of being chosen by the cloud."""
    holds_data: bool = True
    """Whether deleting such a resource loses data. The CRD can override this; see `api/safety/data.py`."""
    always_exists: bool = False
    """True for a setting that exists even before its create, such as a bucket's versioning. It needs no adoption."""
    equivalent_kinds: Sequence[GVK] = ()
    """Other kinds that can manage the same external resources, such as this kind's namespaced variant."""

    parameters: Collection[str] = ()
    """The top-level fields of `spec.forProvider`."""
    blocks: Collection[FieldPattern] = ()
    """The nested objects, outside lists, whose fields are tracked one by one. A map is tracked as a single value."""
    guarded: Collection[FieldPattern] = ()
    unguarded: Collection[FieldPattern] = ()
    managed_elsewhere: Collection[FieldPattern] = ()
    replaceable: Collection[FieldPattern] = ()
    """These four adjust what needs approval: a reset does for `guarded` and `managed_elsewhere` (another kind manages
    the field too) but not for `unguarded`, and a replacement does not for `replaceable`.
    """
    immutable: Collection[FieldPattern] = ()
    """The parameters that are known, without asking the cloud, to need a replacement when they change."""
    sensitive: Collection[FieldPattern] = ()
    """The parameters that may hold a secret in the manifest itself."""
    value_sources: Collection[tuple[FieldPattern, GVK]] = ()
    """The fields that name a key of a Secret or a ConfigMap which the provider reads itself, each with that kind."""
    own_links: Callable[[Obj], Sequence[Link]] = lambda obj: ()
    """Returns the dependencies that the object's spec declares, in the form of the references annotation's links."""
    release_writes: Callable[[Obj, Reader], Awaitable[Sequence[Write]]] | None = None
    """Returns the writes to Kubernetes that must be done before a deleted object loses its finalizer."""

    @property
    def hidden(self) -> Collection[FieldPattern]:
        """The parameters whose values no log or plan shows."""
        return (*self.sensitive, *(each.path for each in self.secret_inputs))
