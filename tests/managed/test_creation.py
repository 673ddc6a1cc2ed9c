"""The state machine of a create, and what is done about a resource that the cloud does not show."""

import re
from dataclasses import replace

import pytest

from sailplane.api.conditions import AVAILABLE, IS_UNFINISHED, READY, creating, deleting, is_true
from sailplane.api.safety.destruction import APPROVE_REPLACEMENT
from sailplane.api.safety.protection import PROTECT, PROTECTED_BY
from sailplane.errors import SailplaneError
from sailplane.managed import annotations as a
from sailplane.managed.contract import OwnerTagState, Search
from sailplane.managed.lifecycle.create_state import TRANSITIONS, Creation, Event, State
from sailplane.managed.lifecycle.decisions import Create, Delete, Keep, Release, Wait
from sailplane.managed.lifecycle.stages import Reason
from tests.managed.cases import (
    DATABASE,
    NETWORK,
    NOW,
    ROLE,
    VOLUME,
    Cloud,
    ago,
    annotation,
    created,
    decide,
    deleted,
    failed,
    managing,
    new,
    pending,
    reasons,
    restored,
    said,
    seen,
    stored,
    with_policies,
    with_status,
)

IN_STATE = {
    State.NEVER: new(),
    State.PENDING: pending(new()),
    State.FAILED: failed(new()),
    State.UNSEEN: created(new()),
    State.SEEN: managing(new()),
}


@pytest.mark.parametrize(
    ("transition", "source"), [(each, source) for each in TRANSITIONS for source in each.sources]
)
def test_each_transition_is_read_back_as_its_target(transition, source):
    obj = IN_STATE[source]
    assert Creation.of(obj).state is source
    after = a.annotated(obj, Creation.of(obj).after(transition.event, NOW))
    ready = AVAILABLE if transition.event is Event.FOUND else creating()
    assert Creation.of(with_status(after, ready)).state is transition.target


@pytest.mark.parametrize(
    ("sent", "succeeded", "refused", "state"),
    [
        (5, 9, None, State.PENDING),
        (5, None, 9, State.PENDING),
        (5, 5, 9, State.UNSEEN),
        (5, None, 4, State.FAILED),
        (None, 9, None, State.UNSEEN),
    ],
)
def test_the_annotations_of_crossplanes_earlier_attempts_are_told_by_their_times(
    sent, succeeded, refused, state
):
    times = {a.CREATE_PENDING: sent, a.CREATE_SUCCEEDED: succeeded, a.CREATE_FAILED: refused}
    obj = new(annotations={name: ago(seconds) for name, seconds in times.items() if seconds is not None})
    assert Creation.of(obj).state is state


def test_an_outcome_is_not_dated_before_its_create_when_the_clock_goes_back():
    obj = pending(new(), seconds=-60)
    assert Creation.of(a.annotated(obj, Creation.of(obj).after(Event.SUCCEEDED, NOW))).state is State.UNSEEN


@pytest.mark.parametrize(
    ("kind", "is_conclusive", "later", "outcome", "text"),
    [
        (DATABASE, False, 29, Wait, "Waiting to see"),
        (DATABASE, False, 31, Create, ""),
        (VOLUME, True, 119, Wait, "Waiting to see"),
        (VOLUME, True, 121, Create, ""),
        (VOLUME, False, 9999, Wait, "remove the annotation crossplane.io/external-create-pending"),
    ],
)
async def test_settling_counts_from_when_a_long_create_was_found_to_have_broken_off(
    kind, is_conclusive, later, outcome, text
):
    cloud = Cloud(hit=Search(is_conclusive=is_conclusive))
    noticed = await decide(pending(new(), seconds=3600), kind, cloud=cloud)
    assert isinstance(noticed, Wait)
    decision = await decide(stored(noticed), kind, cloud=cloud, later=later)
    assert isinstance(decision, outcome) and text in said(decision)


@pytest.mark.parametrize(
    ("obj", "was_deleted", "outcome"),
    [
        (created(new(), 1), False, Wait),
        (managing(new(), 1), False, Wait),
        (managing(new(), 29), False, Wait),
        (managing(new(), 31), False, Create),
        (deleted(managing(new(), 1)), False, Wait),
        (deleted(with_status(managing(new(), 1), deleting())), False, Wait),
        (deleted(with_status(managing(new(), 1), deleting())), True, Release),
        (deleted(managing(new(), 31)), False, Release),
    ],
)
async def test_the_grace_period_runs_to_its_end(obj, was_deleted, outcome):
    assert isinstance(await decide(obj, NETWORK, was_deleted=was_deleted), outcome)


async def test_one_missed_read_leaves_a_new_resource_ready():
    decision = await decide(managing(new(), 1), NETWORK)
    assert READY not in [each.type for each in decision.report.conditions] and decision.report.requeue_after


@pytest.mark.parametrize(
    ("kind", "annotations", "outcome"),
    [
        (DATABASE, {}, Create),
        (DATABASE, {PROTECT: "true"}, Wait),
        (DATABASE, {PROTECTED_BY: "XDatabase main"}, Wait),
        (VOLUME, {PROTECT: "true"}, Wait),
        (ROLE, {PROTECT: "true"}, Wait),
        (ROLE, {PROTECTED_BY: "XDatabase main"}, Create),
    ],
)
@pytest.mark.parametrize("history", [managing, lambda obj: restored(managing(obj))])
async def test_a_protected_resource_that_vanished_is_not_created_again_unasked(
    kind, annotations, outcome, history
):
    decision = await decide(history(new(annotations=annotations)), kind)
    assert isinstance(decision, outcome) and Reason.VANISHED in reasons(decision)


async def test_the_question_about_a_vanished_resource_stands_until_it_is_answered():
    asked = await decide(managing(new(annotations={PROTECT: "true"})), DATABASE)
    (needed,) = set(re.findall(r"approve-replacement=(\w+)", said(asked)))
    again = await decide(stored(asked), DATABASE, later=500)
    assert isinstance(again, Wait) and needed in said(again) and Reason.VANISHED not in reasons(again)
    dismissed = await decide(a.annotated(stored(asked), {a.VANISHED: None}), DATABASE, later=500)
    assert isinstance(dismissed, Wait)
    wrong = await decide(a.annotated(stored(asked), {APPROVE_REPLACEMENT: "r0"}), DATABASE)
    assert isinstance(wrong, Wait) and "approves another change" in said(wrong)

    approved = await decide(a.annotated(stored(asked), {APPROVE_REPLACEMENT: needed}), DATABASE)
    assert isinstance(approved, Create)
    assert isinstance(await decide(failed(stored(approved)), DATABASE), Create)
    assert isinstance(await decide(managing(stored(approved), 0), DATABASE, later=500), Wait)


@pytest.mark.parametrize(("kind", "lasts"), [(DATABASE, True), (ROLE, False)])
async def test_the_warning_of_lost_data_lasts_until_it_is_dismissed(kind, lasts):
    obj = created(stored(await decide(managing(new()), kind)), 0)
    for _ in range(2):
        decision = await decide(obj, kind, seen())
        assert isinstance(decision, Keep) and ("without its data" in said(decision)) == lasts
        obj = stored(decision)
    dismissed = stored(await decide(a.annotated(obj, {a.VANISHED: None}), kind, seen()))
    assert "Vanished" not in [each["type"] for each in dismissed["status"]["conditions"]]


async def test_a_resource_that_was_only_hidden_leaves_no_warning():
    asked = await decide(managing(new(annotations={PROTECT: "true"})), DATABASE)
    back = await decide(stored(asked), DATABASE, seen(mark=OwnerTagState.OWN))
    assert isinstance(back, Keep) and annotation(back, a.VANISHED) is None


@pytest.mark.parametrize(
    "obj",
    [
        new(),
        failed(new()),
        with_status(managing(new()), deleting("It is being replaced.")),
        a.annotated(managing(new()), {a.EXTERNAL_NAME: "another"}),
        with_policies(managing(new()), "Observe"),
    ],
)
async def test_no_loss_is_reported_where_there_was_none(obj):
    decision = await decide(obj, DATABASE)
    assert Reason.VANISHED not in reasons(decision) and annotation(decision, a.VANISHED) is None


async def test_an_edited_name_swaps_no_protected_resource_for_an_empty_one():
    elsewhere = {a.EXTERNAL_NAME: "another"}
    unprotected = await decide(a.annotated(managing(new()), elsewhere), DATABASE, seen())
    assert isinstance(unprotected, Create) and Reason.LEFT_BEHIND in reasons(unprotected)

    asked = await decide(
        a.annotated(managing(new(annotations={PROTECT: "true"})), elsewhere), DATABASE, seen()
    )
    assert isinstance(await decide(stored(asked), DATABASE, seen()), Wait)
    assert isinstance(
        await decide(a.annotated(stored(asked), {a.EXTERNAL_NAME: "db"}), DATABASE, seen()), Keep
    )
    approval = {APPROVE_REPLACEMENT: re.search(r"replacement=(\w+)", said(asked))[1]}
    assert isinstance(await decide(a.annotated(stored(asked), approval), DATABASE, seen()), Create)


async def test_a_read_only_account_creates_nothing():
    decision = await decide(new(), DATABASE, cloud=Cloud(read_only="--read-only"))
    assert isinstance(decision, Wait) and "would be created" in said(decision)
    assert annotation(decision, a.EXTERNAL_NAME) is None


WITH_STEPS = replace(seen(), later_steps=["Delete the default user."])


@pytest.mark.parametrize(
    "obj", [pending(new(), name="db"), a.annotated(created(new()), {a.CREATE_FAILED: ago(5000)})]
)
async def test_a_create_that_was_cut_short_names_its_later_steps_until_that_is_dismissed(obj):
    first = await decide(obj, DATABASE, WITH_STEPS)
    assert reasons(first) == [Reason.UNFINISHED] and Reason.UNFINISHED.is_warning
    second = await decide(stored(first), DATABASE, WITH_STEPS)
    assert not reasons(second) and "Delete the default user." in said(second)
    assert is_true(stored(second), IS_UNFINISHED)

    dismissed = a.annotated(stored(second), {a.UNFINISHED: None})
    for again in (dismissed, restored(dismissed)):
        assert not is_true(stored(await decide(again, DATABASE, WITH_STEPS)), IS_UNFINISHED)
    assert not annotation(await decide(stored(second), DATABASE, later=600), a.UNFINISHED)


@pytest.mark.parametrize(
    ("obj", "observation"),
    [
        (created(new()), WITH_STEPS),
        (a.annotated(created(new()), {a.CREATE_FAILED: ago(6000)}), WITH_STEPS),
        (new(annotations={a.ADOPT: "true"}), WITH_STEPS),
        (pending(new(), name="db"), seen()),
    ],
)
async def test_a_whole_create_an_adoption_and_a_create_of_one_step_get_no_warning(obj, observation):
    decision = await decide(obj, DATABASE, observation)
    assert isinstance(decision, Keep) and not is_true(stored(decision), IS_UNFINISHED)


@pytest.mark.parametrize(("noticed_ago", "outcome"), [(31, Wait), (119, Wait), (121, Release)])
async def test_a_deleted_object_waits_the_whole_settling_time_for_a_create_that_broke_off(
    noticed_ago, outcome
):
    obj = a.annotated(pending(new(), 200, "db"), {a.CREATE_INTERRUPTED: ago(noticed_ago)})
    assert isinstance(await decide(deleted(obj), DATABASE), outcome)


@pytest.mark.parametrize(
    ("obj", "mark", "outcome"),
    [
        (new(), OwnerTagState.OWN, Delete),
        (new(annotations={PROTECT: "true"}), OwnerTagState.OWN, Wait),
        (new(deletionPolicy="Orphan"), OwnerTagState.OWN, Release),
        *((new(), mark, Release) for mark in OwnerTagState if mark is not OwnerTagState.OWN),
    ],
)
async def test_a_deletion_takes_along_what_a_refused_create_has_provably_made(obj, mark, outcome):
    assert isinstance(await decide(deleted(failed(obj)), DATABASE, seen(mark=mark)), outcome)


async def test_an_object_whose_create_was_refused_goes_although_the_cloud_cannot_be_read():
    class Refusing(Cloud):
        async def observe(self, desired):
            raise SailplaneError("access denied")

    assert isinstance(await decide(deleted(failed(new())), DATABASE, cloud=Refusing()), Release)
