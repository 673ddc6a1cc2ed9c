"""Whether an existing resource is this object's and, if not, whether the object may adopt it.

A resource that is not provably the object's is neither changed nor deleted. These are pure functions;
`ownership_reads` makes the reads that they depend on.
"""

import enum
import hashlib
from dataclasses import dataclass

from sailplane.api.conditions import Condition
from sailplane.api.objects import Obj, Ref, name_of, namespace_of
from sailplane.api.safety.destruction import AwaitedApproval
from sailplane.managed.annotations import ADOPT, EXTERNAL_NAME
from sailplane.managed.contract import ExternalState, IdFields, OwnerTagState
from sailplane.managed.lifecycle.context import RuleContext
from sailplane.managed.lifecycle.create_state import State
from sailplane.managed.lifecycle.resource import OWNED, ManagedResource

ALLOW_ADOPTION = "sailplane.dev/allow-adoption"

OBSERVING = Condition(OWNED, False, "Observing", "The object only observes this resource.")

_YES, _NO = ("true", "yes"), ("false", "no")
# An untagged resource with data counts as made by an interrupted create only for this many seconds after that create.
_UNTAGGED_WINDOW = 15 * 60


class Relation(enum.Enum):
    OWNER = enum.auto()
    ADOPTER = enum.auto()
    OBSERVER = enum.auto()
    NOT_OWNER = enum.auto()


@dataclass(frozen=True, slots=True)
class Candidate:
    """An existing resource that an object points at, and whose ownership is to be decided."""

    state: ExternalState
    name: str
    """The name by which it was looked up: the object's external name, a default, or the result of a search."""
    account: str = ""
    is_successor: bool = False
    adoption_blocker: str = ""
    """Names the ClusterProviderConfig that forbids adoption in the object's namespace. Empty if adoption is allowed."""

    @property
    def identity(self) -> str:
        return self._digest(self.state.identity)

    @property
    def identities(self) -> set[str]:
        """Every value that the identity annotation of this resource's owner may have."""
        return {self.identity, self._digest(self.state.former_identity)} - {""}

    def _digest(self, identity: str) -> str:
        return hashlib.sha256(f"{self.account}\0{identity}".encode()).hexdigest()[:24] if identity else ""


def is_provably_own(context: RuleContext, candidate: Candidate) -> bool:
    """Whether the object created or adopted this resource. The first rule that applies decides."""
    resource, owner_tag = context.resource, candidate.state.owner_tag
    if owner_tag is OwnerTagState.OWN:
        return True
    if candidate.is_successor:
        return False
    is_in_status = status_shows_ownership(resource, candidate.state, context.kind.id_fields)
    if candidate.adoption_blocker and owner_tag not in (OwnerTagState.UNSUPPORTED, OwnerTagState.SAME_NAME):
        # In a shared account only the status counts as proof, since a tenant can write any annotation.
        return is_in_status
    if resource.creation.state is State.PENDING:
        return _is_from_pending_create(context, candidate)
    is_tagged_for_another = owner_tag is OwnerTagState.OTHER
    if resource.is_restored and is_tagged_for_another and resource.policies.update and not is_in_status:
        # An object that may update keeps its own tag on its resource. Another owner's tag means that someone else
        # created this resource after the backup.
        return False
    if not resource.last_external_name:
        return is_in_status or (_comes_from_crossplane(resource) and candidate.name == resource.external_name)
    if resource.last_external_name != candidate.name:
        return False
    if resource.identity:
        # An older Sailplane's identity may include values that were edited since. If none matches, the status decides.
        has_changed_format = bool(candidate.state.former_identity)
        return resource.identity in candidate.identities or (has_changed_format and is_in_status)
    if resource.creation.succeeded_at:
        return True
    has_lost_it = resource.vanished_at or resource.creation.state is State.FAILED
    # An observer has the same annotations as an owner, so only the status can tell the two apart.
    return not has_lost_it and resource.ready is not None and _has_been_managing(resource)


def relation_of(context: RuleContext, candidate: Candidate, *, is_own: bool) -> tuple[Relation, str]:
    """The object's relation to the resource, ignoring other owners. NOT_OWNER may come with a hint on how to adopt."""
    resource = context.resource
    if is_own:
        return Relation.OWNER, ""
    if not (resource.policies.update or resource.policies.delete):
        return Relation.OBSERVER, ""
    if context.kind.always_exists and not resource.is_deleting:
        return Relation.OWNER, ""
    if obstacle := _obstacle_to_adopting(context, candidate):
        return Relation.NOT_OWNER, obstacle
    was_observing = resource.owned == OBSERVING and resource.last_external_name == candidate.name
    if resource.is_deleting and not was_observing:
        # Adopting now would delete a resource that the user has never seen this object point at.
        return Relation.NOT_OWNER, ""
    return Relation.ADOPTER, ""


def awaited_adoption(context: RuleContext, candidate: Candidate) -> AwaitedApproval | None:
    """The annotation with which a refused object would adopt the resource. None if it has an answer, or may not ask."""
    if context.resource.adopt is not None or candidate.adoption_blocker:
        return None
    return AwaitedApproval(ADOPT, "true", Ref.of(context.resource.obj))


def status_shows_ownership(resource: ManagedResource, state: ExternalState, fields: IdFields) -> bool:
    """Whether the status, which only controllers write, shows that the object has been managing this resource."""
    seen, found = resource.at_provider, state.at_provider
    shared = {key for key in (*fields.ids, *fields.locations) if seen.get(key) and found.get(key)}
    is_same = not shared.isdisjoint(fields.ids) and all(seen[key] == found[key] for key in shared)
    has_had_it = resource.creation.state in (State.UNSEEN, State.SEEN)
    return is_same and has_had_it and _has_been_managing(resource)


def _has_been_managing(resource: ManagedResource) -> bool:
    return bool(resource.owned.status) if resource.owned else not resource.policies.only_observes


def _comes_from_crossplane(resource: ManagedResource) -> bool:
    """Whether Crossplane managed the resource. Crossplane adds the finalizer on finding it, or just before a create."""
    state = resource.creation.state
    has_had_it = state is State.UNSEEN or (resource.has_finalizer and state is not State.FAILED)
    return has_had_it and not resource.is_stamped and _has_been_managing(resource)


def _is_from_pending_create(context: RuleContext, candidate: Candidate) -> bool:
    """Whether the pending create made this resource, rather than someone else who has used the same name since."""
    resource, owner_tag = context.resource, candidate.state.owner_tag
    if owner_tag is OwnerTagState.SAME_NAME:
        return resource.is_restored or not resource.is_stamped
    sent_at = resource.creation.sent_at
    is_prompt = sent_at is not None and (context.now - sent_at).total_seconds() < _UNTAGGED_WINDOW
    is_untagged = owner_tag in (OwnerTagState.UNSUPPORTED, OwnerTagState.NO_TAGS)
    return is_untagged and (is_prompt or not context.holds_data)


def _obstacle_to_adopting(context: RuleContext, candidate: Candidate) -> str:
    resource = context.resource
    answer = None if resource.adopt is None else resource.adopt.strip().strip("\"'").lower()
    is_name_enough = _is_named_explicitly(context, candidate) and not (
        context.holds_data and _is_chosen_by_a_user(context, candidate)
    )
    hints = []
    if answer not in (None, *_YES, *_NO):
        hints.append(f'change the annotation {ADOPT} from {resource.adopt!r} to "true"')
    elif answer not in _YES and (answer in _NO or not is_name_enough):
        hints.append(f'set the annotation {ADOPT}: "true"')
    if candidate.adoption_blocker:
        hints.append(
            f"have an administrator list the namespace {namespace_of(resource.obj)} in the annotation "
            f"{ALLOW_ADOPTION} of {candidate.adoption_blocker}"
        )
    if not hints:
        return ""
    other, naming = f"To make a new one, choose another name in the annotation {EXTERNAL_NAME}. ", ""
    if not context.kind.named_by_user:
        other, naming = "", f", and the annotation {EXTERNAL_NAME} to {candidate.state.external_name}"
    return (
        f"{_collision(resource.obj, candidate)}, so it is neither changed nor deleted. {other}To let this object "
        f"change and delete it, {' and '.join(hints)}. To only look at it, set spec.managementPolicies to "
        f'["Observe"]{naming}.'
    )


def _collision(obj: Obj, candidate: Candidate) -> str:
    subject = f"The {obj['kind']} {candidate.state.external_name or candidate.name}"
    if candidate.is_successor:
        return f"{subject} is not the one that this object had, but a later one of that name"
    if candidate.state.owner_tag in (OwnerTagState.OTHER, OwnerTagState.SAME_NAME):
        return f"{subject} exists already, and is marked as made for another object"
    return f"{subject} exists already, and this object did not create it"


def _is_chosen_by_a_user(context: RuleContext, candidate: Candidate) -> bool:
    """Whether a user chose the name, so it may collide: the kind is `named_by_user`, or a parameter has that value."""
    names = (str(candidate.state.at_provider.get(each, "")).lower() for each in context.kind.parameters)
    return context.kind.named_by_user or candidate.name.lower() in names


def _is_named_explicitly(context: RuleContext, candidate: Candidate) -> bool:
    """Whether a user set the external name, which asks for adoption. A name that Sailplane stored does not."""
    resource = context.resource
    if not resource.external_name or candidate.name != resource.external_name:
        return False
    if resource.last_external_name == candidate.name:
        # The name asks for adoption only if the object was observing. Otherwise the object has lost the resource.
        return resource.owned == OBSERVING
    has_tried_to_create = resource.creation.state is not State.NEVER or bool(resource.vanished_at)
    is_default = context.kind.named_by_user and candidate.name == name_of(resource.obj)
    return not (is_default and has_tried_to_create)
