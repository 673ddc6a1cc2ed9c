"""Decides what to do about one managed resource. It reads Kubernetes and the cloud, and changes neither.

This module only gathers what the rules need, in this order: dependants or references, secrets and saved state, the
connection, the observation. The rules themselves are in `rules`, `ownership`, `present` and `absent`.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from sailplane.api.conditions import creating
from sailplane.api.errors import Forbidden
from sailplane.api.lookups import crd_of
from sailplane.api.objects import Obj, annotations_of, is_deleting, name_of
from sailplane.api.safety.data import holds_data
from sailplane.engine.contract import ReconcileReader
from sailplane.engine.live_reads import live_crd_of
from sailplane.formats.redaction import Redactor
from sailplane.managed.annotations import ACCOUNT, EXTERNAL_NAME, VANISHED, annotated, without_observations
from sailplane.managed.contract import (
    Account,
    Desired,
    External,
    ExternalState,
    ManagedKind,
    Observation,
    OwnerTagState,
    SavedState,
    Search,
)
from sailplane.managed.fields.first_record import inherited, lacks_record
from sailplane.managed.fields.owners import FieldOwners
from sailplane.managed.fields.review import reviewed
from sailplane.managed.fields.rules import without_given
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.lifecycle import absent, ownership, ownership_reads, present, rules
from sailplane.managed.lifecycle.at_rest import AtRest, is_at_rest
from sailplane.managed.lifecycle.context import RuleContext
from sailplane.managed.lifecycle.create_state import Event, State
from sailplane.managed.lifecycle.decisions import (
    Create,
    Decision,
    Delete,
    Found,
    Prepare,
    Release,
    Report,
    Wait,
    pending,
    refusal,
)
from sailplane.managed.lifecycle.inputs import Inputs
from sailplane.managed.lifecycle.ownership import Candidate, Relation
from sailplane.managed.lifecycle.resource import ManagedResource
from sailplane.managed.lifecycle.stages import Reason, StageFailed, stage
from sailplane.managed.references.annotation_values import UnresolvedLink
from sailplane.managed.references.deletion_order import Dependants
from sailplane.managed.references.refused_parents import blocking_parent
from sailplane.managed.references.resolve import Resolution, Resolver
from sailplane.managed.references.vanished_parents import vanished_target
from sailplane.managed.saved_state import StoredState
from sailplane.managed.secrets.inputs import UnusableSecret
from sailplane.managed.secrets.passwords import MissingPassword, new_password
from sailplane.managed.settings import ManagedSettings


@dataclass(frozen=True, slots=True)
class Decider:
    kind: ManagedKind
    kinds: ManagedKinds
    settings: ManagedSettings
    reader: ReconcileReader
    connect: Callable[[Obj], Awaitable[External]]
    """Connects to the cloud, and is called only if needed. The caller must act through the same `External`."""

    redactor: Redactor
    clock: Callable[[], datetime]
    is_preview: bool = False
    """True under `sailplane plan`, where a referenced resource that the cloud lacks may simply not be created yet."""
    may_put_off: Callable[[], bool] = lambda: False
    """Asked once connected. If it is true and nothing has changed in Kubernetes, `decide` raises `AtRest`."""

    async def decide(self, obj: Obj, *, was_deleted: bool = False) -> Decision:
        """Decide what to do next. Raises `StageFailed` if a read fails. See `RuleContext` for `was_deleted`."""
        obj = await self._with_leftover_recorded(obj)
        resource = ManagedResource.of(obj)
        with stage(Reason.CANNOT_INITIALIZE):
            if early := rules.precheck(resource):
                return early
            context = RuleContext(
                resource, self.kind, self.settings, self.clock(), await self._holds_data(obj), was_deleted
            )
        if resource.is_deleting:
            with stage(Reason.CANNOT_DELETE):
                if users := await Dependants(self.kinds, self.reader).blocking(obj, self.kind):
                    return rules.when_in_use(resource, users)
            draft = obj
        else:
            if lacks_record(obj):
                with stage(Reason.CANNOT_INITIALIZE):
                    obj = inherited(obj, self.kind, await FieldOwners.of(obj, self.reader))
            is_unnamed = self.kind.named_by_user and not resource.external_name
            named = annotated(obj, {EXTERNAL_NAME: name_of(obj)}) if is_unnamed else obj
            resolution = await self._resolve(named)
            if resolution.problems:
                return Wait(obj, _unresolved(resolution))
            draft = resolution.obj
            if resource.policies.changes_cloud and not resource.may_hold_resource:
                with stage(Reason.CANNOT_RESOLVE):
                    if message := await blocking_parent(draft, self.kind, self.reader):
                        return Wait(obj, pending(message, creating(message)))
        decision = await self._decide_from_cloud(context, draft)
        if isinstance(decision, Wait):
            # A defaulted or discovered external name is not stored, as it would look like a user's request to adopt.
            draft = annotated(decision.obj, {EXTERNAL_NAME: resource.external_name or None})
            is_idle = not (resource.may_hold_resource or resource.is_deleting)
            return Wait(without_given(draft) if is_idle else draft, decision.report)
        return decision

    async def _with_leftover_recorded(self, obj: Obj) -> Obj:
        """Take a last look for the resource of a refused create, before its object goes.

        The cloud refuses a request that was sent again because the first one succeeded. Only the object's own tag
        proves that. A failed look holds nothing up, since the object most likely has no resource.
        """
        if not is_deleting(obj):
            return obj
        with suppress(StageFailed), stage(Reason.CANNOT_OBSERVE):
            resource = ManagedResource.of(obj)
            if rules.may_have_leftover(resource, self.kind):
                context = RuleContext(resource, self.kind, self.settings, self.clock(), holds_data=False)
                inputs = await Inputs.read(context, obj, self.reader, self.redactor)
                desired, stored = await inputs.to_observe(obj)
                found = await _observe(await self.connect(desired.obj), desired, stored)
                if found and found.observation.state.owner_tag is OwnerTagState.OWN:
                    return annotated(obj, resource.creation.after(Event.HALF_SUCCEEDED, context.now))
        return obj

    async def _decide_from_cloud(self, context: RuleContext, draft: Obj) -> Decision:
        resource = context.resource
        with stage(Reason.CANNOT_INITIALIZE):
            try:
                inputs = await Inputs.read(context, draft, self.reader, self.redactor)
                draft = await inputs.tracked(draft)
                desired, stored = await inputs.to_observe(draft)
            except UnresolvedLink as error:
                return Wait(draft, refusal(Reason.CANNOT_RESOLVE, str(error)))
            except UnusableSecret as error:
                return Wait(draft, refusal(Reason.CANNOT_INITIALIZE, str(error)))
        if restoring := _restoring_passwords(resource.obj, inputs.missing, stored.saved_state):
            return restoring
        external = await self.connect(desired.obj)
        with stage(Reason.CANNOT_CONNECT):
            account = await external.account()
        if message := rules.wrong_account(resource, account.id):
            return Wait(draft, context.blocked(Reason.CANNOT_CONNECT, message))
        if self.may_put_off() and await is_at_rest(inputs, draft, desired, stored):
            raise AtRest
        with stage(Reason.CANNOT_OBSERVE):
            found, search = await _observe(external, desired, stored), Search()
            if found is None and self._should_search(resource):
                search = await external.search(desired)
            if search.external_name:
                found = await self._observe_as(search.external_name, inputs, draft, external)
        if found:
            decision = await self._present(inputs, draft, found, external, account)
        else:
            decision = await self._absent(inputs, draft, external, search, account)
        return rules.if_read_only(context, decision, account)

    def _should_search(self, resource: ManagedResource) -> bool:
        has_no_other_way = not (resource.policies.create or resource.external_name)
        return not self.kind.named_by_user and (resource.creation.state is State.PENDING or has_no_other_way)

    async def _observe_as(self, name: str, inputs: Inputs, draft: Obj, external: External) -> Found | None:
        renamed = without_observations(annotated(draft, {EXTERNAL_NAME: name}))
        return await _observe(external, *await inputs.to_observe(renamed))

    async def _present(
        self, inputs: Inputs, draft: Obj, found: Found, external: External, account: Account
    ) -> Decision:
        context = inputs.context
        candidate = await self._candidate(found.observation, found.desired.external_name, draft, account)
        relation = await self._relation(context, draft, candidate)
        if not isinstance(relation, Relation):
            return relation
        draft = _in_account(draft, account)
        if context.resource.is_deleting:
            if relation is Relation.OBSERVER:
                return Release(draft)
            with stage(Reason.CANNOT_DELETE):
                crd = await live_crd_of(self.kind.gvk, self.reader)
                return present.when_deleted(context, draft, found, crd)
        if inputs.missing and relation is not Relation.OBSERVER:
            return Wait(draft, refusal(Reason.CANNOT_INITIALIZE, inputs.missing[0].message))
        removed = found.desired.removed
        with stage(Reason.CANNOT_OBSERVE):
            draft, found = await reviewed(draft, found, self.kind, self.reader, external.observe)
        decision = present.when_present(context, draft, found, relation, candidate.identity, removed)
        if isinstance(decision, Delete):
            with stage(Reason.CANNOT_DELETE):
                if users := await Dependants(self.kinds, self.reader).users(draft, self.kind):
                    return present.when_replacement_waits(context, decision, users)
        return decision

    async def _candidate(self, observation: Observation, name: str, obj: Obj, account: Account) -> Candidate:
        state = observation.state
        with stage(Reason.CANNOT_OBSERVE):
            is_in_doubt = state.identity and state.owner_tag is not OwnerTagState.OWN
            blocker = await ownership_reads.adoption_blocker_of(obj, self.reader) if is_in_doubt else ""
        return Candidate(state, name, account.id, observation.is_successor, blocker)

    async def _relation(
        self, context: RuleContext, draft: Obj, candidate: Candidate
    ) -> Relation | Wait | Release:
        """The object's relation to the resource, or the final decision if it may not use the resource."""
        if not candidate.identity:
            return Relation.OWNER
        is_own = ownership.is_provably_own(context, candidate)
        relation, message = ownership.relation_of(context, candidate, is_own=is_own)
        if relation is not Relation.OBSERVER and context.resource.policies.changes_cloud:
            with stage(Reason.CANNOT_OBSERVE):
                other_owner = await ownership_reads.other_owner_of(
                    context.resource.obj, candidate, self.kind, self.reader, is_own=is_own
                )
            if other_owner:
                return present.when_owned_elsewhere(context, draft, other_owner, candidate)
        if relation is Relation.NOT_OWNER:
            return present.when_foreign(context, draft, message, candidate)
        return relation

    async def _absent(
        self, inputs: Inputs, draft: Obj, external: External, search: Search, account: Account
    ) -> Decision:
        context = inputs.context
        needed = absent.when_absent(context, draft, search)
        if not isinstance(needed, absent.NeedsCreate):
            return needed
        if inputs.missing:
            obj = context.resource.obj
            return Prepare(obj, Report(), [each.write(obj, new_password()) for each in inputs.missing])
        decision = await self._creation(inputs, needed.obj, external, account)
        return replace(decision, report=decision.report.preceded_by(needed.report))

    async def _creation(self, inputs: Inputs, draft: Obj, external: External, account: Account) -> Decision:
        resolution = await self._resolve(draft, renew=True)
        if resolution.problems:
            return Wait(draft, _unresolved(resolution))
        suspects = resolution.targets if VANISHED in annotations_of(draft) and not self.is_preview else ()
        if why := await vanished_target(suspects, self.kinds, self.reader, self.settings.namespace):
            return Wait(draft, _unresolved(Resolution(draft, [why], self.settings.unready_interval)))
        try:
            with stage(Reason.CANNOT_CREATE):
                new, desired = await inputs.to_create(resolution.obj)
                await external.check(desired)
                occupant = None if self.kind.named_by_user else await external.occupant(desired)
                if occupant and (other := await self._occupied(inputs, new, occupant, external, account)):
                    return other
        except StageFailed as error:
            return Wait(resolution.obj, refusal(error.reason, str(error), failed=True))
        return Create(_in_account(new, account), Report(), desired)

    async def _occupied(
        self, inputs: Inputs, draft: Obj, occupant: ExternalState, external: External, account: Account
    ) -> Decision | None:
        """Decide about an existing resource that a create would overwrite. None lets the create go ahead."""
        candidate = await self._candidate(Observation(occupant), occupant.external_name, draft, account)
        relation = await self._relation(inputs.context, draft, candidate)
        if not isinstance(relation, Relation):
            return relation
        if self.kind.always_exists:
            return None
        if found := await self._observe_as(occupant.external_name, inputs, draft, external):
            return await self._present(inputs, draft, found, external, account)
        message = (
            f"A create would overwrite {occupant.external_name}, which the cloud lists but does not show."
        )
        return Wait(draft, refusal(Reason.CANNOT_CREATE, message, failed=True))

    async def _resolve(self, obj: Obj, *, renew: bool = False) -> Resolution:
        resolver = Resolver(self.kind, self.reader, self.clock(), self.settings.selector_settling)
        with stage(Reason.CANNOT_RESOLVE):
            return await resolver.resolve(obj, renew=renew)

    async def _holds_data(self, obj: Obj) -> bool:
        """Whether the kind holds data: by its CRD, which an administrator can annotate, or by default if unreadable."""
        with suppress(Forbidden):
            if await crd_of(self.kind.gvk, self.reader.untracked):
                return await holds_data(obj, self.reader.untracked)
        return self.kind.holds_data


async def _observe(external: External, desired: Desired, stored: StoredState) -> Found | None:
    observation = await external.observe(desired)
    return Found(desired, observation, stored.updated(observation.state)) if observation else None


def _restoring_passwords(
    obj: Obj, missing: Sequence[MissingPassword], saved_state: SavedState
) -> Prepare | None:
    known = [(each, password) for each in missing if (password := each.saved_in(saved_state))]
    events = tuple(
        (Reason.RESTORED_SECRET, f"The Secret {each.secret_key} had lost the password, which was put back.")
        for each, _ in known
    )
    writes = [each.write(obj, password) for each, password in known]
    return Prepare(obj, Report(events=events), writes) if known else None


def _in_account(draft: Obj, account: Account) -> Obj:
    return annotated(draft, {ACCOUNT: account.id}) if account.id else draft


def _unresolved(resolution: Resolution) -> Report:
    message = f"Cannot resolve {'; '.join(resolution.problems)}."
    return refusal(Reason.CANNOT_RESOLVE, message, requeue_after=resolution.retry_after)
