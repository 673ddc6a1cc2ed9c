"""The rules for a resource that the cloud does not show, as pure functions. The first that applies decides."""

from dataclasses import dataclass, replace

from sailplane.api.conditions import (
    HAS_VANISHED,
    RECONCILE_SUCCESS,
    SYNCED,
    Condition,
    creating,
    find_condition,
)
from sailplane.api.objects import Obj, Ref, annotations_of, dig, uid_of
from sailplane.api.safety.destruction import (
    APPROVE_REPLACEMENT,
    AwaitedApproval,
    Ground,
    Objection,
    approvals_on,
    token,
)
from sailplane.api.safety.protection import PROTECT, is_protected
from sailplane.clock import timestamp
from sailplane.managed.annotations import (
    ADOPT,
    CREATE_PENDING,
    EXTERNAL_NAME,
    IDENTITY,
    UNFINISHED,
    VANISHED,
    annotated,
    without_observations,
)
from sailplane.managed.contract import Search
from sailplane.managed.lifecycle.context import RuleContext
from sailplane.managed.lifecycle.create_state import Event, State
from sailplane.managed.lifecycle.decisions import Release, Report, Wait, pending, refusal
from sailplane.managed.lifecycle.ownership import OBSERVING
from sailplane.managed.lifecycle.resource import OWNED
from sailplane.managed.lifecycle.stages import Reason

INTERRUPTED_PREFIX = "The create broke off: "

_AWAITING_APPROVAL = Condition(OWNED, False, "Vanished", "The resource that this object had is gone.")


@dataclass(frozen=True, slots=True)
class NeedsCreate:
    """The resource is to be created, once its references, its secrets and the provider's checks allow that."""

    obj: Obj
    report: Report


def when_absent(context: RuleContext, draft: Obj, search: Search) -> NeedsCreate | Wait | Release:
    resource = context.resource
    if wait := _while_absence_proves_nothing(context, draft, search):
        return wait
    if resource.is_deleting:
        return Release(draft)
    noticed = Report()
    if resource.is_renamed and resource.policies.create and _has_owned_a_resource(context):
        if objected := _objection_to_renaming(context, draft):
            ready = creating("Its external name has been edited.")
            report = refusal(Reason.CANNOT_CREATE, objected.message, ready)
            return Wait(draft, report.awaiting(objected.awaited))
        message = f"The external name was edited, so nothing manages {resource.last_external_name} any more."
        noticed = Report(events=((Reason.LEFT_BEHIND, message),))
    if _has_just_vanished(context):
        draft = annotated(draft, {VANISHED: timestamp(context.now)})
        message = f"The resource {resource.external_name} no longer exists, and Sailplane did not delete it."
        noticed = Report(events=((Reason.VANISHED, message),))
    draft = disowned(context, draft)
    if not resource.policies.create:
        return Wait(draft, _cannot_create(context).preceded_by(noticed))
    if objected := _objection_to_recreating(context, draft):
        conditions = (creating("The resource no longer exists in the cloud."), _AWAITING_APPROVAL)
        report = context.blocked(Reason.CANNOT_CREATE, objected.message, *conditions).awaiting(
            objected.awaited
        )
        return Wait(draft, report.preceded_by(noticed))
    is_again = resource.creation.state is State.SEEN
    message = "The resource no longer exists in the cloud, and is to be created again." if is_again else ""
    return NeedsCreate(draft, Report((creating(message),), cleared=(OWNED,)).preceded_by(noticed))


def disowned(context: RuleContext, draft: Obj) -> Obj:
    """The draft without its create annotations, identity and `atProvider`, so it claims no later resource."""
    forgotten = {**context.resource.creation.after(Event.LOST, context.now), IDENTITY: None, UNFINISHED: None}
    return without_observations(annotated(draft, forgotten))


def warning_of_loss(vanished_at: str) -> Condition:
    message = (
        f"At {vanished_at} the resource was found to be gone, and Sailplane had not deleted it. The one that exists "
        f"now was created anew, without its data. To dismiss this warning, remove the annotation {VANISHED}."
    )
    return Condition(HAS_VANISHED, True, "CreatedAgain", message)


def _while_absence_proves_nothing(context: RuleContext, draft: Obj, search: Search) -> Wait | None:
    creation, settings = context.resource.creation, context.settings
    if creation.state is not State.PENDING:
        is_stale = context.was_deleted or context.resource.is_renamed
        if is_stale or not creation.may_yet_appear(context.now, settings.creation_grace):
            return None
        message = "Waiting for the cloud to show the new resource."
        # A resource that was seen before keeps its Ready condition, since this read is most likely just stale.
        ready = () if creation.state is State.SEEN else (creating(message),)
        return Wait(draft, pending(message, *ready, RECONCILE_SUCCESS, requeue_after=settings.short_requeue))
    if creation.interrupted_at is None:
        draft = annotated(draft, creation.after(Event.INTERRUPTED, context.now))
    was_searched = not context.kind.named_by_user
    if was_searched and not search.is_conclusive:
        # The search proves nothing, so wait for the user. Keep polling: the resource, or one that the user has named
        # since, may just not be visible yet.
        message = _unknown_outcome(draft, search.doubt)
        return Wait(draft, context.blocked(Reason.CANNOT_INITIALIZE, message, creating()))
    # A create that arrives late collides with a second one of the same name, and does no harm. But once the object has
    # gone, nothing would find its resource.
    could_be_left = was_searched or context.resource.is_deleting
    grace = settings.search_settling if could_be_left else settings.creation_grace
    if not creation.may_yet_appear(context.now, grace):
        return None
    message = "A create broke off. Waiting to see whether the cloud shows a resource from it."
    pause = min(grace / 8, settings.poll_interval) if was_searched else settings.short_requeue
    return Wait(draft, pending(message, creating(message), requeue_after=pause))


def _has_just_vanished(context: RuleContext) -> bool:
    resource, creation = context.resource, context.resource.creation
    if resource.policies.only_observes or resource.is_renamed or resource.is_being_replaced:
        return False
    if resource.owned == _AWAITING_APPROVAL:
        # Removing the VANISHED annotation does not approve a recreate, so the annotation is set again.
        return not resource.vanished_at and creation.state is State.NEVER
    return _has_owned_a_resource(context)


def _has_owned_a_resource(context: RuleContext) -> bool:
    resource, creation = context.resource, context.resource.creation
    was_created = creation.state is State.UNSEEN and creation.failed_at is None
    had_resource = was_created or creation.state is State.SEEN or bool(resource.identity)
    return had_resource and resource.owned != OBSERVING


def _is_guarded(context: RuleContext, draft: Obj) -> bool:
    """Whether recreating needs approval. Protection inherited from an XR covers only resources that hold data."""
    has_own_annotation = annotations_of(draft).get(PROTECT, "false") != "false"
    return is_protected(draft) and (context.holds_data or has_own_annotation)


def _how_to_approve(draft: Obj, *subject: str) -> Objection | None:
    """How to approve a new, empty resource in place of the old one, or None if the user has approved it."""
    needed, given = token("r", uid_of(draft), *subject), approvals_on(draft, annotation=APPROVE_REPLACEMENT)
    if needed in given:
        return None
    stale = f"The annotation {APPROVE_REPLACEMENT} approves another change. " if given else ""
    hint = f"{stale}To create one, set the annotation {APPROVE_REPLACEMENT}={needed}."
    return Objection(Ground.UNAPPROVED, hint, AwaitedApproval(APPROVE_REPLACEMENT, needed, Ref.of(draft)))


def _objection_to_recreating(context: RuleContext, draft: Obj) -> Objection | None:
    """Asks for approval to recreate a protected resource that vanished.

    A new resource would have no data, would hide the loss, and would block a restore.
    """
    resource, since = context.resource, annotations_of(draft).get(VANISHED, "")
    is_unanswered = since != resource.vanished_at or resource.creation.state is State.NEVER
    if not (since and is_unanswered and _is_guarded(context, draft)) or resource.is_renamed:
        return None
    if (how := _how_to_approve(draft, resource.external_name, since)) is None:
        return None
    message = (
        f"The resource {resource.external_name} is gone from the cloud since {since}. It is protected, so no empty "
        f"one is created in its place. {how.message} Or restore it in the cloud, and set the annotations "
        f'{EXTERNAL_NAME} to its name and {ADOPT}: "true".'
    )
    # The value depends on when the loss was noticed, so it is final only once the controller has stored that time.
    return Objection(how.ground, message, how.awaited if since == resource.vanished_at else None)


def _objection_to_renaming(context: RuleContext, draft: Obj) -> Objection | None:
    old, new = context.resource.last_external_name, context.resource.external_name
    how = _how_to_approve(draft, old, new) if _is_guarded(context, draft) else None
    if how is None:
        return None
    message = (
        f"The annotation {EXTERNAL_NAME} was changed from {old} to {new}, which does not exist. The resource is "
        f"protected, so no empty one is created in its place. Change the annotation back. {how.message} Nothing would "
        f"then manage {old}."
    )
    return replace(how, message=message)


def _cannot_create(context: RuleContext) -> Report:
    name = context.resource.external_name
    subject = f"The resource {name}" if name else "The resource"
    hint = f"{'Correct' if name else 'Name it in'} the annotation {EXTERNAL_NAME}"
    message = f"{subject} does not exist. {hint}, or add Create to spec.managementPolicies."
    ready = creating("The resource does not exist.")
    report = context.blocked(Reason.CANNOT_OBSERVE, message, ready)
    was_owned = context.resource.owned is not None and context.resource.owned.status
    return report.preceded_by(Report(cleared=(OWNED,))) if was_owned else report


def _unknown_outcome(obj: Obj, doubt: str) -> str:
    # The error of the interrupted create survives only in the Synced condition, so it is copied from there.
    _, prefix, error = str(dig(find_condition(obj, SYNCED), "message")).partition(INTERRUPTED_PREFIX)
    return (
        f"It is not known whether the create that began at {annotations_of(obj).get(CREATE_PENDING)} made a "
        f"resource: {doubt}. Nothing more is done. Look in the cloud for a {obj['kind']} from that time that "
        f"matches spec.forProvider. If there is one, set the annotation {EXTERNAL_NAME} to its ID, and delete "
        f"any copy. If there is none, remove the annotation {CREATE_PENDING}. {prefix}{error}"
    ).rstrip()
