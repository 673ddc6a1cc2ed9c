"""The rules for a resource that exists, as pure functions. The first rule that applies decides."""

from collections.abc import Sequence
from dataclasses import replace

from sailplane.api.backups import stamp_of
from sailplane.api.conditions import (
    AVAILABLE,
    HAS_VANISHED,
    RECONCILE_SUCCESS,
    Condition,
    creating,
    deleting,
    unavailable,
)
from sailplane.api.objects import Obj, Ref, annotations_of, name_of, uid_of
from sailplane.api.safety.destruction import (
    APPROVE_REPLACEMENT,
    APPROVED_BY_PLAN,
    Approval,
    Cause,
    Destruction,
    Ground,
    Objection,
    approvals_on,
    is_deleted_with_crd,
    kind_approval,
    objection,
    token,
)
from sailplane.clock import timestamp
from sailplane.managed.annotations import (
    ADOPT,
    CREATE_SUCCEEDED,
    IDENTITY,
    VANISHED,
    annotated,
    with_finalizer,
)
from sailplane.managed.contract import Change, FieldPattern
from sailplane.managed.fields import rules, status
from sailplane.managed.fields.paths import overlap
from sailplane.managed.fields.record import FieldRecord
from sailplane.managed.lifecycle import unfinished
from sailplane.managed.lifecycle.absent import disowned, warning_of_loss
from sailplane.managed.lifecycle.context import RuleContext
from sailplane.managed.lifecycle.create_state import Event, State
from sailplane.managed.lifecycle.decisions import (
    Delete,
    Found,
    Keep,
    Release,
    Report,
    Update,
    Wait,
    describe,
    pending,
    refusal,
)
from sailplane.managed.lifecycle.ownership import OBSERVING, Candidate, Relation, awaited_adoption
from sailplane.managed.lifecycle.resource import OWNED
from sailplane.managed.lifecycle.rules import named
from sailplane.managed.lifecycle.stages import Reason
from sailplane.managed.secrets.connection import with_secret_recorded

_ADOPTED = Condition(OWNED, True, "Adopted", "The resource existed before, and this object has adopted it.")
_STILL_OWNED = Condition(OWNED, True, "Managed", "The object has managed this resource, and may again.")


def when_owned_elsewhere(
    context: RuleContext, draft: Obj, other_owner: Obj, candidate: Candidate
) -> Wait | Release:
    message = (
        f"The resource {candidate.state.external_name} is managed by {Ref.of(other_owner)}, so nothing is done. Choose "
        'another name, set spec.managementPolicies to ["Observe"] on one of the two, or orphan and delete the other.'
    )
    return _not_owned(context, disowned(context, draft), "ManagedElsewhere", message)


def when_foreign(context: RuleContext, draft: Obj, message: str, candidate: Candidate) -> Wait | Release:
    resource, creation, grace = context.resource, context.resource.creation, context.settings.creation_grace
    is_new = creation.state is not State.PENDING and creation.may_yet_appear(context.now, grace)
    if is_new and not resource.is_renamed:
        # A read can show a new resource before its tags, or still show the one that it has replaced.
        waiting = "Waiting for the cloud to show the new resource as it was created."
        return Wait(draft, pending(waiting, requeue_after=context.settings.short_requeue))
    if candidate.is_successor and not resource.is_renamed and resource.owned != OBSERVING:
        draft = annotated(disowned(context, draft), {VANISHED: timestamp(context.now)})
    decision = _not_owned(context, draft, "NotAdopted", message)
    if isinstance(decision, Release):
        return decision
    return Wait(decision.obj, decision.report.awaiting(awaited_adoption(context, candidate)))


def _not_owned(context: RuleContext, draft: Obj, reason: str, message: str) -> Wait | Release:
    if context.resource.is_deleting:
        return Release(draft)
    resource, ready = context.resource, creating("The resource that it leads to is not this object's.")
    # The Owned condition is kept in two cases. On an observer, it shows that the user named the resource on purpose. An
    # object with an identity still owns its previous resource, and may be pointed back at it.
    is_unchanged = resource.owned == OBSERVING or IDENTITY in annotations_of(draft)
    owned = () if is_unchanged else (Condition(OWNED, False, reason, ready.message),)
    return Wait(draft, context.blocked(Reason.NOT_OWNED, message, ready, *owned))


def when_present(
    context: RuleContext,
    draft: Obj,
    found: Found,
    relation: Relation,
    identity: str,
    removed: Sequence[FieldPattern],
) -> Keep | Update | Delete:
    """Decide for an object that is not being deleted, and that owns, adopts or observes the resource.

    `removed` has the fields that the user has removed, whether or not they can be reset.
    """
    draft = _with_resource_recorded(context, draft, found, relation, identity)
    draft, noticed = _finish_removals(draft, found, removed)
    steps = () if relation is Relation.OBSERVER else found.observation.later_steps
    draft, warning = unfinished.noted(context.resource, draft, steps, context.now)
    noticed = noticed.preceded_by(warning)
    decision = _converge(context, draft, found)
    report = decision.report.preceded_by(noticed).preceded_by(_ownership(context, draft, found, relation))
    return replace(decision, report=report)


def when_deleted(context: RuleContext, draft: Obj, found: Found, crd: Obj | None) -> Delete | Wait:
    """Decide for an object that is being deleted and owns the resource. `crd` defines its kind."""
    resource = context.resource
    draft = annotated(draft, resource.creation.after(Event.FOUND, context.now))
    if resource.last_external_name != found.stored.name:
        # A deletion can take several reconciles, and each must find the resource and know that it is ours.
        draft = annotated(draft, found.stored.annotations())
    if crd and is_deleted_with_crd(draft, crd):
        approval = kind_approval(draft, crd)
        if objected := objection(Destruction(draft, Cause.DEFINITION, context.holds_data, approval=approval)):
            message = (
                f"Nobody deleted this object: it goes because the CRD {name_of(crd)} was deleted. So its resource "
                f"{found.stored.name} is not deleted. To let the object go and keep the resource, set "
                f'spec.managementPolicies to ["Observe"]. {objected.message}'
            )
            return Wait(draft, context.blocked(Reason.CANNOT_DELETE, message).awaiting(objected.awaited))
    report = Report((deleting(), RECONCILE_SUCCESS), requeue_after=context.settings.short_requeue)
    return Delete(draft, report, found, Cause.DELETED)


def when_replacement_waits(context: RuleContext, decision: Delete, users: Sequence[Ref]) -> Keep:
    message = (
        f"The approved replacement waits until these objects no longer use the resource: {named(users)}."
    )
    ready = _readiness(decision.found)
    report = context.blocked(Reason.CANNOT_UPDATE, message, ready)
    return Keep(decision.obj, report.preceded_by(decision.report), decision.found)


def _with_resource_recorded(
    context: RuleContext, draft: Obj, found: Found, relation: Relation, identity: str
) -> Obj:
    """The draft with the annotations and the finalizer that tie it to this resource."""
    resource, observation = context.resource, found.observation
    is_new_to_it = relation is not Relation.OWNER
    if is_new_to_it and resource.creation.state is not State.PENDING:
        # The object adopts or observes this resource, so a recorded create was of another one, and is forgotten.
        draft = annotated(draft, resource.creation.after(Event.LOST, context.now))
    elif relation is not Relation.OBSERVER:
        draft = annotated(draft, resource.creation.after(Event.FOUND, context.now))
    if not (context.holds_data and CREATE_SUCCEEDED in annotations_of(draft)) or is_new_to_it:
        draft = annotated(draft, {VANISHED: None})
    if resource.policies.late_initialize and not any(change.immutable for change in observation.changes):
        draft = rules.late_initialized(draft, observation.late_init, context.kind)
    manages = relation is not Relation.OBSERVER and resource.policies.changes_cloud
    identity = identity if manages else ""
    changes = {**found.stored.annotations(), **stamp_of(draft), IDENTITY: identity or None}
    return with_secret_recorded(with_finalizer(annotated(_without_plans_adoption(draft), changes)))


def _without_plans_adoption(draft: Obj) -> Obj:
    """Remove a saved plan's permission to adopt, which was given for this resource and for no later one."""
    by_plans = approvals_on(draft, annotation=APPROVED_BY_PLAN)
    if "true" not in by_plans:
        return draft
    others = ",".join(each for each in by_plans if each != "true")
    return annotated(draft, {ADOPT: None, APPROVED_BY_PLAN: others or None})


def _finish_removals(draft: Obj, found: Found, removed: Sequence[FieldPattern]) -> tuple[Obj, Report]:
    """Mark the removed fields that need no update as done, and report the fields that are not enforced."""
    observation = found.observation
    waiting = [rules.location_of(each) for each in found.held.changes]
    unchanged = rules.without_change(observation, removed)
    done = [path for path in unchanged if not any(overlap(path, at) for at in waiting)]
    draft = rules.released(draft, done)
    if found.desired.compare and not any(change.immutable for change in observation.changes):
        draft = FieldRecord.of(draft).edited(is_inherited=False).onto(draft)
    stays = status.not_reset(done, observation.state.at_provider)
    return draft, stays.preceded_by(status.unenforced(draft, observation))


def _ownership(context: RuleContext, draft: Obj, found: Found, relation: Relation) -> Report:
    resource, vanished_at = context.resource, annotations_of(draft).get(VANISHED)
    report = Report((warning_of_loss(vanished_at),)) if vanished_at else Report(cleared=(HAS_VANISHED,))
    if relation is Relation.ADOPTER:
        message = f"Adopted {found.stored.name}, which existed already. This object now manages it."
        return report.preceded_by(Report((_ADOPTED,), ((Reason.ADOPTED, message),)))
    if relation is Relation.OBSERVER:
        return report.preceded_by(Report((OBSERVING,)))
    if resource.owned and resource.owned.status:
        return report
    if resource.policies.only_observes and found.observation.state.identity:
        # An owner that now only observes drops its identity, so that another object may take over. This condition
        # records that it was the owner, in case its policies are widened again.
        return report.preceded_by(Report((_STILL_OWNED,)))
    return report.preceded_by(Report(cleared=(OWNED,)))


def _converge(context: RuleContext, draft: Obj, found: Found) -> Keep | Update | Delete:
    observation, settings = found.observation, context.settings
    interval = min(settings.poll_interval, observation.requeue_after or settings.poll_interval)
    if observation.unready:
        interval = min(settings.unready_interval, interval)
    changes = observation.changes if context.resource.policies.update else ()
    if immutable := [change for change in changes if change.immutable]:
        cause = Cause.SUPERSEDED if rules.replaces_freely(draft, immutable, context.kind) else Cause.REPLACED
        if obstacle := _obstacle_to_replacing(context, draft, immutable, cause):
            message = (
                f"Cannot change {describe(immutable)}: that would replace the resource, and delete its data. "
                f"Nothing is updated until the edit is undone. {obstacle.message}"
            )
            report = refusal(Reason.CANNOT_UPDATE, message, _readiness(found), requeue_after=interval)
            return Keep(draft, report.awaiting(obstacle.awaited), found)
        conditions = deleting("It is being replaced."), RECONCILE_SUCCESS
        report = Report(conditions, requeue_after=settings.short_requeue)
        return Delete(draft, report, found, cause)
    report = Report((_readiness(found), *observation.conditions, RECONCILE_SUCCESS), requeue_after=interval)
    if found.held.changes:
        message = (
            f"Holding back the change of {describe(found.held.changes)}: that could lose data or lift a protection, "
            f"and may come from a patch that was skipped. If it is not meant, set the field. {found.held.objection}"
        )
        held = refusal(Reason.HELD, message, requeue_after=interval).awaiting(found.held.awaited)
        report = held.preceded_by(report)
    return Update(draft, report, found) if changes else Keep(draft, report, found)


def _readiness(found: Found) -> Condition:
    return unavailable(found.observation.unready) if found.observation.unready else AVAILABLE


def _obstacle_to_replacing(
    context: RuleContext, draft: Obj, changes: list[Change], cause: Cause
) -> Objection | None:
    """Why the resource may not be replaced, or None. An approval token fits only this resource and these changes."""
    resource, created_at = context.resource, annotations_of(draft).get(CREATE_SUCCEEDED)
    needed = token("r", uid_of(draft), resource.external_name, created_at, changes)
    approval = Approval(needed, approvals_on(draft, annotation=APPROVE_REPLACEMENT), APPROVE_REPLACEMENT)
    objected = objection(Destruction(draft, cause, policies=resource.policies, approval=approval))
    if objected and objected.ground is Ground.PROTECTED:
        return objected
    if not (resource.policies.create and resource.policies.delete):
        return Objection(Ground.ORPHANED, "Its policies do not allow both a deletion and a creation.")
    return objected
