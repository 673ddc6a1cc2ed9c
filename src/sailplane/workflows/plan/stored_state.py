"""An `External` that answers from the live object's spec and status, for when the cloud is not queried."""

from collections.abc import Iterable
from dataclasses import dataclass

from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.api.policies import Policies
from sailplane.api.redaction import HIDDEN, hidden_change
from sailplane.api.safety.destruction import APPROVE_REPLACEMENT
from sailplane.formats import fieldpath
from sailplane.formats.credentials import credentials_in
from sailplane.formats.unknown import is_unknown
from sailplane.managed.annotations import ADOPT, external_name_of
from sailplane.managed.contract import (
    Change,
    Desired,
    ExternalState,
    FieldPattern,
    Location,
    ManagedKind,
    NothingToChange,
    Observation,
)
from sailplane.managed.fields.paths import overlap
from sailplane.managed.lifecycle.resource import exists
from sailplane.managed.parameters import all_parameters, pattern_of
from sailplane.workflows.plan.results import differences


@dataclass(frozen=True, slots=True)
class StoredExternal(NothingToChange):
    live: Obj | None
    kind: ManagedKind

    async def observe(self, desired: Desired) -> Observation | None:
        if self.live is None or not exists(self.live):
            return None
        seen, changes = dig(self.live, "status", "atProvider") or {}, []
        edited = (
            differences(all_parameters(self.live), all_parameters(desired.obj)) if desired.compare else ()
        )
        known = set(credentials_in([all_parameters(self.live), all_parameters(desired.obj)]))
        for field in edited:
            at = fieldpath.parse(field.path)
            before = field.before if field.before is not None else fieldpath.lookup(seen, at)
            is_ignored = fieldpath.lies_in(at, desired.ignored)
            if before != field.after and not is_ignored and not is_reference(at, self.kind):
                old, new = (HIDDEN, HIDDEN) if _matches(at, self.kind.sensitive) else (before, field.after)
                old, new = hidden_change(field.path, old, new, known)
                is_immutable = _matches(at, self.kind.immutable) or (
                    is_unknown(field.after)
                    and any(overlap(pattern_of(at), each) for each in self.kind.immutable)
                )
                changes.append(Change(f"spec.forProvider.{field.path}", old, new, is_immutable))
        return Observation(ExternalState(desired.external_name, seen, desired.saved_state), changes)

    async def check(self, desired: Desired) -> None:
        """Accept any create: only the provider could validate it."""


def beyond_stored_state(live: Obj | None, desired: Obj, kind: ManagedKind) -> str:
    """Why this change cannot be predicted from stored state without the cloud (an adoption, for example), or ""."""
    name, policies = external_name_of(desired), Policies.of(desired)
    if live is None:
        is_adopted = (
            not policies.create or (name and not kind.named_by_user) or ADOPT in annotations_of(desired)
        )
        return "It is to take up a resource that exists" if is_adopted else ""
    approval = annotations_of(desired).get(APPROVE_REPLACEMENT)
    if approval not in (None, annotations_of(live).get(APPROVE_REPLACEMENT)):
        return "It approves a replacement"
    if exists(live) and name != external_name_of(live):
        return "Its external name changes"
    return "It begins to update its resource" if policies.update and not Policies.of(live).update else ""


def is_reference(at: Location, kind: ManagedKind) -> bool:
    """Whether the path lies in a reference or selector field, which the provider never sees."""
    return any(step in (each.ref_field, each.selector_field) for each in kind.references for step in at)


def is_sensitive(at: Location, kind: ManagedKind) -> bool:
    """Whether a parameter must be hidden. `at` is relative to `forProvider` or `initProvider`."""
    return _matches(at, kind.hidden)


def _matches(at: Location, patterns: Iterable[FieldPattern]) -> bool:
    return fieldpath.lies_in(pattern_of(at), patterns)
