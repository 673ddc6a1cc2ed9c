"""Reads links, Secrets and saved state from Kubernetes, and builds the `Desired` that a provider is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sailplane.api.objects import Obj
from sailplane.engine.contract import ReconcileReader
from sailplane.formats.redaction import Redactor
from sailplane.managed.annotations import external_name_of, without_observations
from sailplane.managed.contract import Desired, Location, SavedState
from sailplane.managed.fields import rules
from sailplane.managed.fields.ignored import ignored_fields
from sailplane.managed.fields.review import claims_among
from sailplane.managed.lifecycle.context import RuleContext
from sailplane.managed.lifecycle.resource import ManagedResource
from sailplane.managed.parameters import parameters_of, strings_in
from sailplane.managed.references.annotation_values import LinkedValues, LinkResolver
from sailplane.managed.saved_state import SavedStateStore, StoredState
from sailplane.managed.secrets.connection import published_details
from sailplane.managed.secrets.inputs import parameters_with_secrets
from sailplane.managed.secrets.passwords import MissingPassword, missing_passwords


@dataclass(frozen=True, slots=True)
class Inputs:
    context: RuleContext
    reader: ReconcileReader
    redactor: Redactor
    linked: LinkedValues
    missing: Sequence[MissingPassword]
    ignored: Sequence[Location]

    @classmethod
    async def read(
        cls, context: RuleContext, draft: Obj, reader: ReconcileReader, redactor: Redactor
    ) -> Self:
        resource, kind = context.resource, context.kind
        makes_passwords = resource.policies.changes_cloud and not resource.is_deleting
        missing = await missing_passwords(draft, kind, reader) if makes_passwords else []
        linked = await LinkResolver(draft, kind, reader, redactor).follow()
        ignored = await ignored_fields(draft, kind, reader) if _is_compared(resource) else []
        return cls(context, reader, redactor, linked, missing, ignored)

    async def tracked(self, draft: Obj) -> Obj:
        """The draft, with its `FieldRecord` annotation updated for the user's edits and removals."""
        resource = self.context.resource
        if resource.is_deleting:
            return draft
        draft = rules.tracked(
            draft, self._requested(draft), self.context.kind, self.ignored, enforces=resource.policies.update
        )
        return await self._without_filled(draft) if resource.is_renamed else draft

    async def to_observe(self, draft: Obj) -> tuple[Desired, StoredState]:
        resource = self.context.resource
        parameters = await self._parameters(draft)
        stored = await SavedStateStore(self.reader, self.context.settings.namespace).load(draft)
        self.redactor.learn(strings_in(stored.saved_state.secret))
        subject = draft if resource.last_external_name in ("", stored.name) else without_observations(draft)
        needs_published = self.context.kind.secret_inputs and not (
            stored.saved_state.secret or resource.is_deleting
        )
        return Desired(
            self.linked.onto(subject),
            parameters,
            stored.name,
            stored.saved_state,
            self.ignored,
            compare=_is_compared(resource) and not self.missing,
            filled=rules.filled_in(draft),
            removed=rules.removed_from(draft, self._requested(draft)),
            published=await published_details(draft, self.reader) if needs_published else {},
        ), stored

    async def to_create(self, draft: Obj) -> tuple[Obj, Desired]:
        """The draft and the `Desired` for a create. Both lack the late-initialized values: only the user's are sent."""
        draft = rules.for_create(await self._without_filled(draft), self._requested(draft))
        name = external_name_of(draft) if self.context.kind.named_by_user else ""
        obj, parameters = self.linked.onto(draft), await self._parameters(draft)
        return draft, Desired(obj, parameters, name, SavedState(), self.ignored)

    def _requested(self, draft: Obj) -> Obj:
        """`spec.forProvider`, with what the links add to it."""
        return self.linked.with_secrets(parameters_of(self.linked.onto(draft)))

    async def _without_filled(self, draft: Obj) -> Obj:
        claimed = await claims_among(draft, rules.filled_in(draft), self.reader)
        return rules.without_filled(rules.claimed_by_user(draft, claimed))

    async def _parameters(self, draft: Obj) -> Obj:
        given = await parameters_with_secrets(
            self.linked.onto(draft),
            self.context.kind,
            self.reader,
            self.redactor,
            only_to_read=bool(self.missing),
        )
        return self.linked.with_secrets(given)


def _is_compared(resource: ManagedResource) -> bool:
    return (resource.policies.changes_cloud or resource.policies.late_initialize) and not resource.is_deleting
