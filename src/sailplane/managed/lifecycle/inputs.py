"""What is read from Kubernetes before the cloud is asked, and how it becomes what a provider is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sailplane.api.objects import Obj
from sailplane.formats.redaction import Redactor
from sailplane.managed.annotations import external_name_of, without_observations
from sailplane.managed.contract import Desired, Location, SavedState
from sailplane.managed.fields import rules
from sailplane.managed.fields.ignored import ignored_fields
from sailplane.managed.fields.review import claims_among
from sailplane.managed.lifecycle.case import Case
from sailplane.managed.lifecycle.resource import ManagedResource
from sailplane.managed.parameters import parameters_of, strings_in
from sailplane.managed.reader import View
from sailplane.managed.references.annotation_values import Follower, Linked
from sailplane.managed.saved_state import Kept, SavedStateStore
from sailplane.managed.secrets.connection import published_details
from sailplane.managed.secrets.inputs import parameters_with_secrets
from sailplane.managed.secrets.passwords import MissingPassword, missing_passwords


@dataclass(frozen=True, slots=True)
class Inputs:
    case: Case
    view: View
    redactor: Redactor
    linked: Linked
    missing: Sequence[MissingPassword]
    ignored: Sequence[Location]

    @classmethod
    async def read(cls, case: Case, draft: Obj, view: View, redactor: Redactor) -> Self:
        resource, kind = case.resource, case.kind
        makes_passwords = resource.policies.changes_cloud and not resource.is_deleting
        missing = await missing_passwords(draft, kind, view) if makes_passwords else []
        linked = await Follower(draft, kind, view, redactor).follow()
        ignored = await ignored_fields(draft, kind, view) if _is_compared(resource) else []
        return cls(case, view, redactor, linked, missing, ignored)

    async def tracked(self, draft: Obj) -> Obj:
        """The draft with its record of fields brought up to date."""
        resource = self.case.resource
        if resource.is_deleting:
            return draft
        draft = rules.tracked(
            draft, self._asked(draft), self.case.kind, self.ignored, enforces=resource.policies.update
        )
        return await self._without_filled(draft) if resource.is_renamed else draft

    async def to_observe(self, draft: Obj) -> tuple[Desired, Kept]:
        resource = self.case.resource
        parameters = await self._parameters(draft)
        kept = await SavedStateStore(self.view, self.case.settings.namespace).recall(draft)
        self.redactor.learn(strings_in(kept.memory.secret))
        subject = draft if resource.remembered_name in ("", kept.name) else without_observations(draft)
        needs_witness = self.case.kind.secret_inputs and not (kept.memory.secret or resource.is_deleting)
        return Desired(
            self.linked.onto(subject),
            parameters,
            kept.name,
            kept.memory,
            self.ignored,
            compare=_is_compared(resource) and not self.missing,
            filled=rules.filled_in(draft),
            removed=rules.removed_from(draft, self._asked(draft)),
            published=await published_details(draft, self.view) if needs_witness else {},
        ), kept

    async def to_create(self, draft: Obj) -> tuple[Obj, Desired]:
        """A new resource gets the user's values alone, so the draft loses what was filled in."""
        draft = rules.for_create(await self._without_filled(draft), self._asked(draft))
        name = external_name_of(draft) if self.case.kind.named_by_user else ""
        return draft, Desired(
            self.linked.onto(draft), await self._parameters(draft), name, SavedState(), self.ignored
        )

    def _asked(self, draft: Obj) -> Obj:
        """`spec.forProvider`, with what the links add to it."""
        return self.linked.with_secrets(parameters_of(self.linked.onto(draft)))

    async def _without_filled(self, draft: Obj) -> Obj:
        claimed = await claims_among(draft, rules.filled_in(draft), self.view)
        return rules.without_filled(rules.claimed_by_user(draft, claimed))

    async def _parameters(self, draft: Obj) -> Obj:
        given = await parameters_with_secrets(
            self.linked.onto(draft), self.case.kind, self.view, self.redactor, only_to_read=bool(self.missing)
        )
        return self.linked.with_secrets(given)


def _is_compared(resource: ManagedResource) -> bool:
    return (resource.policies.changes_cloud or resource.policies.late_initialize) and not resource.is_deleting
