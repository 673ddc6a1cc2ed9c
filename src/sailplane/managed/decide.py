"""Deciding what to do about one managed resource. It reads Kubernetes and the cloud, and changes neither.

The stages are: the rules that need no reads, dependants or references, secrets and memory, connecting,
observing. `transitions` has the rules themselves.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import datetime

from sailplane.api.conditions import Condition
from sailplane.api.objects import Obj, is_deleting, name_of
from sailplane.api.policies import Policies
from sailplane.api.restoring import stamp_of
from sailplane.formats.redaction import Redactor
from sailplane.managed import history, identity, provenance, transitions
from sailplane.managed.contract import Account, Desired, External, ManagedKind, Memory, Observation, Search
from sailplane.managed.dependants import Dependants
from sailplane.managed.following import Follower, Linked, Unfollowed
from sailplane.managed.history import CREATE_SUCCEEDED, EXTERNAL_NAME, annotated
from sailplane.managed.ignored import ignored_fields
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.memory import Kept, MemoryStore, remembered_name
from sailplane.managed.parameters import all_parameters, strings_in
from sailplane.managed.references import Resolution, Resolver
from sailplane.managed.secret_inputs import (
    UnusableSecret,
    generated_secrets,
    parameters_with_secrets,
)
from sailplane.managed.settings import ManagedSettings
from sailplane.managed.verdicts import Action, Decision, Reason, StageFailed, Verdict, refusal, stage
from sailplane.managed.view import View


@dataclass(frozen=True, slots=True)
class Decider:
    kind: ManagedKind
    kinds: ManagedKinds
    settings: ManagedSettings
    view: View
    connect: Callable[[Obj], Awaitable[External]]
    """Called only if the cloud must be asked. The action belongs on the same `External`."""

    redactor: Redactor
    clock: Callable[[], datetime]

    async def decide(self, obj: Obj) -> Decision:
        """Raises `StageFailed` where Kubernetes or the cloud gives no answer."""
        with stage(Reason.CANNOT_INITIALIZE):
            if verdict := transitions.at_the_door(obj):
                return Decision(verdict, obj)
        if is_deleting(obj):
            with stage(Reason.CANNOT_DELETE):
                users = await Dependants(self.kinds, self.view).blocking(obj, self.kind)
            if users:
                return Decision(transitions.when_in_use(obj, users, self.clock(), self.settings), obj)
            return await self._ask_cloud(obj)
        is_unnamed = self.kind.named_by_user and not history.external_name_of(obj)
        resolution = await self._resolve(annotated(obj, {EXTERNAL_NAME: name_of(obj)}) if is_unnamed else obj)
        if resolution.problems:
            return Decision(_unresolved(resolution), obj)
        with stage(Reason.CANNOT_INITIALIZE):
            if Policies.of(obj).changes_cloud and (
                writes := await generated_secrets(obj, self.kind, self.view)
            ):
                return Decision(Verdict(Action.PREPARE), obj, writes=writes)
        return await self._ask_cloud(resolution.obj)

    async def _ask_cloud(self, obj: Obj) -> Decision:
        with stage(Reason.CANNOT_INITIALIZE):
            try:
                linked = await Follower(obj, self.kind, self.view, self.redactor).follow()
                desired, kept = await self._desired(obj, linked)
            except Unfollowed as error:
                return Decision(refusal(Reason.CANNOT_RESOLVE, str(error)), obj)
            except UnusableSecret as error:
                return Decision(refusal(Reason.CANNOT_INITIALIZE, str(error)), obj)
        external = await self.connect(desired.obj)
        with stage(Reason.CANNOT_CONNECT):
            account = await external.account()
        if message := identity.wrong_account(obj, account.id):
            return Decision(
                refusal(Reason.CANNOT_CONNECT, message, look_again=self.settings.poll_interval), obj
            )
        with stage(Reason.CANNOT_OBSERVE):
            observation, search = await external.observe(desired), Search()
            if observation is None and self._should_search(obj):
                search = await external.search(desired)
            if search.external_name:
                obj = history.without_observations(annotated(obj, {EXTERNAL_NAME: search.external_name}))
                desired, kept = await self._desired(obj, linked)
                observation = await external.observe(desired)
        if account.id and (observation or Policies.of(obj).create):
            obj = annotated(obj, {identity.ACCOUNT: account.id})
        if observation is None:
            decision = await self._absent(obj, linked, external, search)
        else:
            decision = await self._present(obj, desired, observation, kept, account)
        return replace(decision, verdict=transitions.if_read_only(decision, account, self.settings))

    async def _parameters(self, obj: Obj, linked: Linked) -> Obj:
        given = await parameters_with_secrets(linked.onto(obj), self.kind, self.view, self.redactor)
        return linked.with_secrets(given)

    async def _desired(self, obj: Obj, linked: Linked) -> tuple[Desired, Kept]:
        parameters = await self._parameters(obj, linked)
        kept = await MemoryStore(self.view, self.settings.namespace).recall(obj)
        self.redactor.learn(strings_in(kept.memory.secret))
        is_renamed = remembered_name(obj) not in ("", kept.name)
        subject = history.without_observations(obj) if is_renamed else obj
        policies = Policies.of(obj)
        compare = not is_deleting(obj) and (policies.changes_cloud or policies.late_initialize)
        ignored = ignored_fields(obj) if compare else []
        return Desired(linked.onto(subject), parameters, kept.name, kept.memory, ignored, compare), kept

    def _should_search(self, obj: Obj) -> bool:
        if self.kind.named_by_user:
            return False
        return history.outcome_is_unknown(obj) or not (
            Policies.of(obj).create or history.external_name_of(obj)
        )

    async def _present(
        self, obj: Obj, desired: Desired, observation: Observation, kept: Kept, account: Account
    ) -> Decision:
        claim = identity.claim_of(obj, observation.facts, account.id)
        with stage(Reason.CANNOT_OBSERVE):
            manager = await identity.rightful_manager(obj, claim, self.kind, self.view) if claim else None
        if manager:
            verdict = transitions.when_anothers(obj, manager, observation.facts.external_name)
            return Decision(verdict, annotated(obj, {identity.CLAIM: None}))
        verdict = transitions.when_present(obj, observation, self.settings)
        if verdict.action is Action.REPLACE:
            with stage(Reason.CANNOT_DELETE):
                if users := await Dependants(self.kinds, self.view).users(obj, self.kind):
                    verdict = transitions.when_replacement_waits(users, self.settings)
        if history.outcome_is_unknown(obj):
            obj = annotated(obj, history.outcome(obj, CREATE_SUCCEEDED, self.clock()))
        kept = kept.updated(observation.facts)
        if is_deleting(obj):
            return Decision(verdict, obj, desired, observation)
        if Policies.of(obj).late_initialize and not any(change.immutable for change in observation.changes):
            obj = provenance.late_initialized(obj, observation.late_init)
        obj = history.with_finalizer(
            annotated(obj, {**kept.annotations(), **stamp_of(obj), identity.CLAIM: claim})
        )
        return Decision(verdict, obj, desired, observation, kept)

    async def _absent(self, obj: Obj, linked: Linked, external: External, search: Search) -> Decision:
        verdict = transitions.when_absent(obj, self.kind, search, self.clock(), self.settings)
        if verdict.action is not Action.CREATE:
            return Decision(verdict, obj)
        if history.was_seen(obj):
            # Its create is past history, and must not earn the vanished resource a second grace period.
            obj = annotated(obj, history.NO_ATTEMPT)
        obj = history.without_observations(annotated(obj, {identity.CLAIM: None}))
        resolution = await self._resolve(obj, renew=True)
        if resolution.problems:
            return Decision(_unresolved(resolution, *verdict.conditions), obj)
        if all_parameters(resolution.obj) != all_parameters(obj):
            # What it stood in was created again, so the IDs that the cloud chose from there are gone too.
            obj = provenance.without_late_ids(resolution.obj)
        try:
            with stage(Reason.CANNOT_CREATE):
                parameters = await self._parameters(obj, linked)
                name = history.external_name_of(obj) if self.kind.named_by_user else ""
                desired = Desired(linked.onto(obj), parameters, name, Memory(), ignored_fields(obj))
                await external.check(desired)
        except StageFailed as error:
            return Decision(refusal(error.reason, str(error), *verdict.conditions, failed=True), obj)
        return Decision(verdict, obj, desired)

    async def _resolve(self, obj: Obj, *, renew: bool = False) -> Resolution:
        resolver = Resolver(self.kind, self.view, self.clock(), self.settings.selector_settling)
        with stage(Reason.CANNOT_RESOLVE):
            return await resolver.resolve(obj, renew=renew)


def _unresolved(resolution: Resolution, *others: Condition) -> Verdict:
    message = f"Cannot resolve {'; '.join(resolution.problems)}."
    return refusal(Reason.CANNOT_RESOLVE, message, *others, look_again=resolution.retry_after)
