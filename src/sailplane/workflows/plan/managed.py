"""Predicts what the managed reconciler would do with one managed resource."""

from contextlib import AsyncExitStack
from dataclasses import dataclass, replace

from sailplane import clock
from sailplane.api.conditions import ENFORCED
from sailplane.api.objects import Obj
from sailplane.api.policies import Policies
from sailplane.api.redaction import HIDDEN
from sailplane.api.safety.destruction import Cause
from sailplane.formats import fieldpath
from sailplane.managed.contract import Change as Difference
from sailplane.managed.contract import DryRun, External, ManagedKind
from sailplane.managed.fields.rules import without_filled
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.lifecycle import decisions
from sailplane.managed.lifecycle.create_state import Creation, State
from sailplane.managed.lifecycle.decide import Decider
from sailplane.managed.lifecycle.decisions import Decision, Found
from sailplane.managed.lifecycle.resource import exists
from sailplane.managed.lifecycle.stages import Reason, StageFailed, stage
from sailplane.managed.parameters import shown_parameters
from sailplane.managed.settings import ManagedSettings
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.outcomes import Outcome, desired_in
from sailplane.workflows.plan.results import Change, Field, Prediction, approvals_for, change_of, differences
from sailplane.workflows.plan.simulated_cluster import Entry
from sailplane.workflows.plan.stored_state import StoredExternal, beyond_stored_state, is_reference
from sailplane.workflows.plan.unknowns import resources as unknowns

_PARAMETERS = ("spec", "forProvider")
_NOT_COMPARED = "it only observes, so its fields are not compared"
_BEING_CREATED = (
    "Its create is under way, and the cloud does not show it yet. Plan again once that has ended."
)

_REPLACEMENTS = {
    Cause.REPLACED: "Its replacement is approved.",
    Cause.SUPERSEDED: "It is replaced, which loses nothing and needs no approval.",
}


@dataclass(slots=True)
class ManagedPreview:
    entry: Entry
    kind: ManagedKind
    kinds: ManagedKinds
    view: ClusterView
    settings: ManagedSettings
    unchecked: str = ""
    """Why the cloud is not queried; empty if it is."""

    @property
    def _outcome(self) -> Outcome:
        return Outcome(self.entry, self.kind, self.view)

    async def run(self) -> Prediction:
        """Predict the reconcile. If the user cannot reach the cloud or read an input, use the object's stored state."""
        if named := await unknowns.by_unknown_name(self.entry, self.kind, self.view):
            return named
        try:
            prediction = await self._attempt()
        except StageFailed as error:
            prediction, is_denied = Prediction(unknown=str(error)), error.reason is Reason.CANNOT_CONNECT
            obstacle = (
                str(error)
                if is_denied or error.is_forbidden
                else unknowns.failed_on_unknown(str(error), self.entry)
                or unknowns.asked_too_early(str(error), self.entry, self.kind, self.view)
            )
        else:
            obstacle = ""
            for change in prediction.changes:
                unknowns.note_possible_replacement(change)
                if change.action == "blocked" and not (change.replacement or change.approvals):
                    obstacle = unknowns.failed_on_unknown(" ".join(change.notes), self.entry)
        if self.unchecked or not obstacle:
            return prediction
        self.unchecked = obstacle
        return await self.run()

    async def _attempt(self) -> Prediction:
        entry, obj = self.entry, self.entry.desired
        assert obj is not None
        if self.unchecked and (cause := beyond_stored_state(entry.live, obj, self.kind)):
            return Prediction(
                unknown=f"{cause}, so only the cloud can tell what happens. It is not asked: {self.unchecked}"
            )
        self.view.hides_secrets = bool(self.unchecked)
        async with AsyncExitStack() as stack:
            decision, external = await self._decide(obj, stack)
            if isinstance(decision, decisions.Prepare):
                is_restored = any(reason is Reason.RESTORED_SECRET for reason, _ in decision.report.events)
                for write in decision.writes:
                    await self._outcome.write_secret(write, unknown=not is_restored)
                decision, external = await self._decide(obj, stack)
            drift = await self._drift(decision, stack)
            prediction = await self._predict(decision, external, drift)
        prediction.has_read_cloud = not self.unchecked
        prediction.secret_inputs = self._secret_inputs(decision)
        if entry.live and exists(entry.live):
            only_observes = (found := _found(decision)) and not found.desired.compare
            prediction.unchecked = self.unchecked or (_NOT_COMPARED if only_observes else "")
        elif self.unchecked and prediction.changes:
            prediction.changes[0].notes.append(f"The provider has not checked it: {self.unchecked}")
        return prediction

    async def _decide(self, obj: Obj, stack: AsyncExitStack) -> tuple[Decision, External]:
        external: External = StoredExternal(self.entry.live, self.kind)
        is_connected = bool(self.unchecked)

        async def connect(subject: Obj) -> External:
            nonlocal external, is_connected
            if not is_connected:
                with stage(Reason.CANNOT_CONNECT):
                    connection = self.kind.connector.connect(subject, self.view)
                    external = await stack.enter_async_context(connection)
                is_connected = True
            return external

        kind = replace(self.kind, secret_inputs=()) if self.unchecked else self.kind
        view, redactor = self.view, self.view.cluster.redactor
        decider = Decider(
            kind, self.kinds, self.settings, view, connect, redactor, clock.now, is_preview=True
        )
        return await decider.decide(obj), external

    async def _drift(self, decision: Decision, stack: AsyncExitStack) -> list[Difference]:
        """The differences between the cloud and the live object, without the changes that the files make."""
        live = self.entry.live
        if self.unchecked or not (live and _found(decision)):
            return []
        is_untouched = not any(self.view.cluster.changed_at[each] for each in self.view.reads)
        if live == self.entry.desired and is_untouched:
            return _differences(decision)
        present = replace(self, view=self.view.without_changes())
        before, _ = await present._decide(live, stack)
        # Where the files ask for what the cloud has, as when they undo a blocked edit, nothing is left to put right.
        remaining = {each.path for each in _differences(decision)}
        return [each for each in _differences(before) if each.path in remaining]

    async def _predict(self, decision: Decision, external: External, drift: list[Difference]) -> Prediction:
        entry, events = self.entry, dict(decision.report.events)
        if _is_being_created(entry.live, decision):
            return Prediction(unknown=_BEING_CREATED)
        adoption = events.pop(Reason.ADOPTED, "")
        notes = [text for each in (Reason.STAYS, Reason.HELD) if (text := events.pop(each, ""))]
        notes += [each.message for each in decision.report.conditions if each.type == ENFORCED]
        reason, message = next(reversed(events.items()), (None, ""))
        change = change_of(entry.ref, "none", in_cloud=True, drift=list(map(_field, drift)))
        change.approvals = approvals_for(decision.report.awaited)
        change.replacement = _needs_replacement(decision)
        if reason or isinstance(decision, decisions.Update | decisions.Delete):
            change.fields = [_field(each) for each in _differences(decision) if each not in drift]
        if isinstance(decision, decisions.Delete):
            change.action, change.notes = "delete", [_REPLACEMENTS.get(decision.cause, "")]
            fields = self._created(without_filled(decision.obj))
            successor = change_of(entry.ref, "create", in_cloud=True, fields=fields, replacement=True)
            await self._outcome.simulate(decision, DryRun(), is_new=True)
            return Prediction([change, successor])
        if isinstance(decision, decisions.Create | decisions.Update):
            await self._dry_run(change, decision, external)
            change.notes += [events[Reason.LEFT_BEHIND]] if Reason.LEFT_BEHIND in events else []
        elif reason is Reason.PAUSED:
            change.notes = [message]
        elif reason in (Reason.CANNOT_RESOLVE, Reason.PENDING):
            if entry.live is None:
                change.action, change.fields = "create", self._created(decision.obj)
            return Prediction([change], unknown=message)
        elif reason is not None:
            change.action, change.notes = "blocked", [message]
        elif entry.live is None and not adoption:
            change.notes = ["The resource exists already, and is only taken up."]
        if change.action == "none" and (found := _found(decision)) and found.held.changes:
            change.action = "blocked"
        change.notes += notes
        if isinstance(decision, decisions.Keep | decisions.Update) and change.action in ("none", "blocked"):
            await self._outcome.simulate(decision, DryRun(decision.found.observation.state), is_new=False)
        if adoption and (found := _found(decision)):
            change.action = "blocked" if change.action == "blocked" else "adopt"
            change.notes.append(
                f"The resource {found.stored.name} exists already, and this object would manage it."
            )
        return Prediction([change])

    async def _dry_run(
        self, change: Change, decision: decisions.Create | decisions.Update, external: External
    ) -> None:
        is_new, desired = isinstance(decision, decisions.Create), desired_in(decision)
        try:
            with stage(Reason.CANNOT_UPDATE):
                dry_run = await external.dry_run(desired)
        except StageFailed as error:
            change.action, change.notes = "blocked", [str(error)]
            return
        change.action, change.effects = "create" if is_new else "update", list(dry_run.effects)
        if is_new:
            known = dry_run.state.at_provider if dry_run.state else {}
            change.fields = self._created(desired.obj)
            change.fields += [
                Field(f"status.atProvider.{name}", None, known[name])
                for name in self.kind.id_fields.ids
                if name in known
            ]
            if self.entry.live and Creation.of(self.entry.live).state is State.SEEN:
                change.drift = [Field("status.atProvider", "exists", None)]
                change.notes = ["The resource no longer exists in the cloud."]
        await self._outcome.simulate(decision, dry_run, is_new=is_new)

    def _secret_inputs(self, decision: Decision) -> Obj:
        if not isinstance(decision, decisions.Create | decisions.Update | decisions.Delete):
            return {}
        is_hidden = (HIDDEN in (each.before, each.after) for each in _differences(decision))
        if isinstance(decision, decisions.Update) and not any(is_hidden):
            return {}
        parameters = desired_in(decision).parameters
        places = (at for pattern in self.kind.hidden for at in fieldpath.expand(parameters, pattern))
        return {fieldpath.format_path(at): fieldpath.get(parameters, at) for at in places}

    def _created(self, obj: Obj) -> list[Field]:
        fields = differences(None, shown_parameters(obj, self.kind), _PARAMETERS)
        return [each for each in fields if not is_reference(fieldpath.parse(each.path), self.kind)]


def _field(difference: Difference) -> Field:
    return Field(difference.path, difference.before, difference.after, difference.immutable)


def _found(decision: Decision) -> Found | None:
    if isinstance(decision, decisions.Keep | decisions.Update | decisions.Delete):
        return decision.found
    return None


def _is_being_created(live: Obj | None, decision: Decision) -> bool:
    """Whether the rules have taken a running create for one that broke off.

    The controller never decides during its own create, but a plan can. Only the controller's mark tells the two apart.
    """
    is_marked = live is None or Creation.of(live).interrupted_at is not None
    return not is_marked and Creation.of(decision.obj).interrupted_at is not None


def _needs_replacement(decision: Decision) -> bool:
    return Policies.of(decision.obj).update and any(each.immutable for each in _differences(decision))


def _differences(decision: Decision) -> list[Difference]:
    return list(found.observation.changes) if (found := _found(decision)) else []
