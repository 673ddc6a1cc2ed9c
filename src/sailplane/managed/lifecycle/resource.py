"""Parses a managed resource's object once, into the values that the rules need."""

from dataclasses import dataclass, field
from typing import Self

from sailplane.api.backups import STAMP, is_restored
from sailplane.api.conditions import READY, Condition, condition_from, find_condition, is_true
from sailplane.api.objects import Obj, annotations_of, dig, finalizers_of, is_deleting, is_paused
from sailplane.api.policies import Policies
from sailplane.managed.annotations import (
    ACCOUNT,
    ADOPT,
    EXTERNAL_NAME,
    FINALIZER,
    IDENTITY,
    SAVED_STATE,
    VANISHED,
)
from sailplane.managed.lifecycle.create_state import Creation, State
from sailplane.managed.saved_state import last_external_name

OWNED = "Owned"
"""The condition that says whether the resource is this object's. An object that created its resource needs none."""


def exists(obj: Obj) -> bool:
    """Whether the last observation found the object's resource, and no deletion of it has begun."""
    return is_true(obj, READY) or dig(find_condition(obj, READY), "reason") == "Unavailable"


@dataclass(frozen=True, slots=True)
class ManagedResource:
    obj: Obj = field(repr=False)
    policies: Policies
    creation: Creation
    is_deleting: bool
    is_paused: bool
    has_finalizer: bool

    external_name: str
    last_external_name: str
    """The external name under which the resource was last found or created."""
    has_saved_state: bool
    account: str
    identity: str
    """The digest of `ExternalState.identity`. An object that only observes has none."""
    adopt: str | None
    """The annotation that asks for an adoption, as the user wrote it."""
    vanished_at: str
    """When a resource of this object was last found to be gone."""

    is_stamped: bool
    """Whether the object has `sailplane.dev/uid`, set on creating or finding a resource. Crossplane never sets it."""
    is_restored: bool
    ready: Condition | None
    owned: Condition | None
    at_provider: Obj = field(repr=False)

    @classmethod
    def of(cls, obj: Obj) -> Self:
        annotations = annotations_of(obj)
        ready, owned = (find_condition(obj, type_) for type_ in (READY, OWNED))
        return cls(
            obj=obj,
            policies=Policies.of(obj),
            creation=Creation.of(obj),
            is_deleting=is_deleting(obj),
            is_paused=is_paused(obj) or dig(obj, "spec", "managementPolicies") == [],
            has_finalizer=FINALIZER in finalizers_of(obj),
            external_name=annotations.get(EXTERNAL_NAME, ""),
            last_external_name=last_external_name(obj),
            has_saved_state=SAVED_STATE in annotations,
            account=annotations.get(ACCOUNT, ""),
            identity=annotations.get(IDENTITY, ""),
            adopt=annotations.get(ADOPT),
            vanished_at=annotations.get(VANISHED, ""),
            is_stamped=STAMP in annotations,
            is_restored=is_restored(obj),
            ready=condition_from(ready) if ready else None,
            owned=condition_from(owned) if owned else None,
            at_provider=dig(obj, "status", "atProvider") or {},
        )

    @property
    def is_being_replaced(self) -> bool:
        return not self.is_deleting and self.ready is not None and self.ready.reason == "Deleting"

    @property
    def is_renamed(self) -> bool:
        """Whether the external name has been edited, so that the status describes another resource."""
        return self.last_external_name not in ("", self.external_name)

    @property
    def may_hold_resource(self) -> bool:
        """False only if it is certain, without asking the cloud, that the object has no external resource."""
        if not self.has_finalizer:
            return False
        if self.has_saved_state or self.creation.state in (State.PENDING, State.UNSEEN, State.SEEN):
            return True
        return bool(self.external_name) and self.creation.state is State.NEVER
