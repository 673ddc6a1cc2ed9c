"""The rules that do not depend on whether the resource exists, as pure functions. The first that applies decides."""

from collections.abc import Sequence
from dataclasses import replace

from sailplane.api.conditions import (
    READY,
    RECONCILE_PAUSED,
    RECONCILE_SUCCESS,
    SYNCED,
    Condition,
    creating,
    deleting,
)
from sailplane.api.objects import Ref, is_paused
from sailplane.api.poll_interval import own_poll_interval
from sailplane.api.safety.destruction import Cause, Destruction, Ground, objection
from sailplane.formats.text import some_of
from sailplane.managed.annotations import ACCOUNT, EXTERNAL_NAME
from sailplane.managed.contract import Account, ManagedKind
from sailplane.managed.lifecycle.context import RuleContext
from sailplane.managed.lifecycle.create_state import State
from sailplane.managed.lifecycle.decisions import (
    Create,
    Decision,
    Delete,
    Keep,
    Release,
    Report,
    Update,
    Wait,
    describe,
    pending,
    refusal,
)
from sailplane.managed.lifecycle.resource import ManagedResource, exists
from sailplane.managed.lifecycle.stages import Reason
from sailplane.managed.provider_configs.reference import config_of

_MOST_NAMED = 10
_IDLE = Condition(SYNCED, False, "ReconcilePaused", "Nothing is done while spec.managementPolicies is empty.")


def precheck(resource: ManagedResource) -> Wait | Release | None:
    """A decision that needs no references, credentials or cloud, such as for a paused object. None means go on."""
    obj = resource.obj
    if resource.is_deleting and not resource.has_finalizer:
        return Release(obj)
    if resource.is_paused:
        paused = RECONCILE_PAUSED if is_paused(obj) else _IDLE
        return Wait(obj, Report((paused,), ((Reason.PAUSED, paused.message),)))
    if resource.is_deleting:
        destruction = Destruction(
            obj, Cause.DELETED, is_ours=resource.may_hold_resource, policies=resource.policies
        )
        if objected := objection(destruction):
            if objected.ground is Ground.PROTECTED:
                return Wait(obj, refusal(Reason.CANNOT_DELETE, objected.message))
            return Release(obj)
    else:
        own_poll_interval(obj)  # Raises if the annotation is invalid.
    if not resource.policies.observe:
        message = "spec.managementPolicies must include Observe. Add it."
        return Wait(obj, refusal(Reason.INVALID_POLICY, message))
    if not resource.external_name and exists(obj):
        return Wait(obj, refusal(Reason.CANNOT_INITIALIZE, _lost_name(resource)))
    return None


def may_have_leftover(resource: ManagedResource, kind: ManagedKind) -> bool:
    """Whether the last create was refused, and a resource that it made all the same could be found and deleted."""
    is_refused = resource.has_finalizer and resource.creation.state is State.FAILED
    is_findable = kind.named_by_user and bool(resource.external_name)
    return is_refused and is_findable and resource.policies.delete and not resource.is_paused


def when_in_use(resource: ManagedResource, users: Sequence[Ref]) -> Wait:
    message = f"Deletion waits for the objects that still use this resource: {named(users)}."
    # Ready's reason stays Creating until the resource is seen, because `Creation.of` reads Deleting as SEEN.
    ready = deleting if resource.creation.state is State.SEEN else creating
    return Wait(resource.obj, pending(message, ready(message), RECONCILE_SUCCESS))


def wrong_account(resource: ManagedResource, account: str) -> str:
    remembered = resource.account
    # The account annotation also binds an object that may not create: it came from a found resource or an import.
    is_bound = resource.may_hold_resource or not resource.policies.create
    if not (account and remembered and remembered != account and is_bound):
        return ""
    config = config_of(resource.obj)[1].name
    return (
        f"The resource is in the account {remembered}, but the ProviderConfig {config} now leads to {account}, so "
        f"nothing is done. Point it back or, to start afresh in {account}, remove the annotation {ACCOUNT}."
    )


def if_read_only(context: RuleContext, decision: Decision, account: Account) -> Decision:
    """Turn a decision that would change the cloud into a report of what it would do."""
    if not (account.read_only and isinstance(decision, Create | Update | Delete)):
        return decision
    is_replacement = isinstance(decision, Delete) and decision.cause is not Cause.DELETED
    verbs = {Create: "created", Update: "updated", Delete: "replaced" if is_replacement else "deleted"}
    changes = () if isinstance(decision, Create) else decision.found.observation.changes
    fields = f" ({describe(changes)})" if changes else ""
    message = (
        f"Read-only, because of {account.read_only}: the resource would be {verbs[type(decision)]}{fields}."
    )
    conditions = [each for each in decision.report.conditions if not (is_replacement and each.type == READY)]
    report = context.blocked(Reason.READ_ONLY, message)
    report = report.preceded_by(replace(decision.report, conditions=tuple(conditions)))
    if isinstance(decision, Create) or context.resource.is_deleting:
        return Wait(decision.obj, report)
    return Keep(decision.obj, report, decision.found)


def named(users: Sequence[Ref]) -> str:
    return some_of(map(str, users), _MOST_NAMED)


def _lost_name(resource: ManagedResource) -> str:
    last = resource.last_external_name or resource.at_provider.get("id")
    hint = f" (it was last found as {last})" if last else ""
    return (
        f"The annotation {EXTERNAL_NAME} is gone although the resource exists{hint}. Set it again. To start "
        "afresh instead, orphan and delete the object, and apply it again."
    )
