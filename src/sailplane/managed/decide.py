"""Deciding what to do about one managed resource. It reads Kubernetes and the cloud, and changes neither.

The stages are: the rules that need no reads, dependants or references, secrets and memory, connecting,
observing. `transitions` has the rules themselves.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

from sailplane.api.conditions import Condition
from sailplane.api.objects import Obj, is_deleting, name_of
from sailplane.managed import history, provenance, transitions
from sailplane.managed.contract import Desired, External, ManagedKind, Memory, Observation
from sailplane.managed.dependants import Dependants
from sailplane.managed.history import CREATE_SUCCEEDED, EXTERNAL_NAME, annotated
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.memory import Kept, MemoryStore, remembered_name
from sailplane.managed.parameters import parameters_of, strings_in
from sailplane.managed.references import Resolution, Resolver
from sailplane.managed.secret_inputs import Scrubber, UnusableSecret, parameters_with_secrets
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
    scrubber: Scrubber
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
            return await self._observe(obj)

        if self.kind.named_by_user and not history.external_name_of(obj):
            named = annotated(obj, {EXTERNAL_NAME: name_of(obj)})
        else:
            named = obj
        resolution = await self._resolve(named)
        if resolution.problems:
            return Decision(_unresolved(resolution), obj)
        return await self._observe(resolution.obj)

    async def _observe(self, obj: Obj) -> Decision:
        with stage(Reason.CANNOT_INITIALIZE):
            try:
                parameters = await parameters_with_secrets(obj, self.kind, self.view, self.scrubber)
            except UnusableSecret as error:
                return Decision(refusal(Reason.CANNOT_INITIALIZE, str(error)), obj)
            kept = await MemoryStore(self.view, self.settings.namespace).recall(obj)
            self.scrubber.learn(strings_in(kept.memory.secret))
            is_renamed = remembered_name(obj) not in ("", kept.name)
        subject = history.without_observations(obj) if is_renamed else obj
        desired = Desired(subject, parameters, kept.name, kept.memory)
        external = await self.connect(obj)
        with stage(Reason.CANNOT_OBSERVE):
            observation = await external.observe(desired)
        if observation is None:
            return await self._absent(obj, external)
        return self._present(obj, desired, observation, kept)

    def _present(self, obj: Obj, desired: Desired, observation: Observation, kept: Kept) -> Decision:
        verdict = transitions.when_present(obj, observation, self.settings)
        if history.outcome_is_unknown(obj):
            obj = annotated(obj, history.outcome(obj, CREATE_SUCCEEDED, self.clock()))
        if is_deleting(obj):
            return Decision(verdict, obj, desired, observation)
        if not any(change.immutable for change in observation.changes):
            obj = provenance.late_initialized(obj, observation.late_init)
        kept = kept.updated(observation.facts)
        obj = history.with_finalizer(annotated(obj, kept.annotations()))
        return Decision(verdict, obj, desired, observation, kept)

    async def _absent(self, obj: Obj, external: External) -> Decision:
        verdict = transitions.when_absent(obj, self.kind, self.clock(), self.settings)
        if verdict.action is not Action.CREATE:
            return Decision(verdict, obj)
        if history.was_seen(obj):
            # Its create is past history, and must not earn the vanished resource a second grace period.
            obj = annotated(obj, history.NO_ATTEMPT)
        obj = history.without_observations(obj)

        resolution = await self._resolve(obj, renew=True)
        if resolution.problems:
            return Decision(_unresolved(resolution, *verdict.conditions), obj)
        if parameters_of(resolution.obj) != parameters_of(obj):
            # What it stood in was created again, so the IDs that the cloud chose from there are gone too.
            obj = provenance.without_late_ids(resolution.obj)
        try:
            with stage(Reason.CANNOT_CREATE):
                parameters = await parameters_with_secrets(obj, self.kind, self.view, self.scrubber)
                name = history.external_name_of(obj) if self.kind.named_by_user else ""
                desired = Desired(obj, parameters, name, Memory())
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
