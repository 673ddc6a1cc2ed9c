"""What stops a decision before, or instead of, a change in the cloud."""

from contextlib import nullcontext
from dataclasses import replace

import pytest

from sailplane.errors import SailplaneError
from sailplane.managed import annotations as a
from sailplane.managed.contract import Account, Change, IdFields, Observation, Reference, SecretInput
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.lifecycle.decisions import Create, Keep, Wait
from sailplane.managed.lifecycle.ownership import status_shows_ownership
from sailplane.managed.lifecycle.resource import ManagedResource
from sailplane.managed.references.vanished_parents import vanished_target
from sailplane.managed.static_provider import FunctionConnector
from tests.managed.cases import (
    THING,
    VOLUME,
    Cloud,
    decide,
    deleted,
    facts,
    managing,
    new,
    said,
    seen,
    with_status,
)
from tests.managed.doubles import raising, secret
from tests.support.reader import Snapshot

PARENT = Reference((), "parent", "parentRef", "parentSelector", False, THING, "status.atProvider.id")
WITH_SECRET = replace(VOLUME, secret_inputs=[SecretInput(("keySecretRef",))])
SECRETS = [secret("in", a="1", b="2"), secret("binary", a=b"\xff")]


def reading(source):
    return new(namespace="apps", forProvider={"keySecretRef": source})


@pytest.mark.parametrize(
    ("obj", "why"),
    [
        (new(policies=["Create"]), "must include Observe"),
        (a.annotated(managing(new()), {a.EXTERNAL_NAME: None}), "it was last found as db"),
        (reading({"name": "absent", "key": "a"}), "which does not exist"),
        (reading({"name": "in", "key": "c"}), "whose keys are: a, b"),
        (reading({"name": "binary", "key": "a"}), "not UTF-8"),
    ],
)
async def test_an_object_that_needs_an_edit_waits_without_polling(obj, why):
    decision = await decide(obj, WITH_SECRET, others=SECRETS)
    assert isinstance(decision, Wait) and why in said(decision)
    assert (decision.report.requeue_after, decision.report.failed) == (None, False)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ({"name": "in"}, {"a": "1", "b": "2"}),
        ([{"name": "in", "key": "b"}, {"name": "in", "key": "a"}], ["2", "1"]),
        ({"name": "in", "namespace": "ignored", "key": "a"}, "1"),
    ],
)
async def test_a_secret_input_is_a_whole_secret_or_keys_from_the_objects_namespace(source, value):
    decision = await decide(reading(source), WITH_SECRET, others=SECRETS)
    assert isinstance(decision, Create) and decision.desired.parameters == {"keySecretRef": value}


async def test_nothing_is_created_in_another_account_than_the_resources():
    class Elsewhere(Cloud):
        async def account(self):
            return Account("222")

    decision = await decide(a.annotated(managing(new()), {a.ACCOUNT: "111"}), VOLUME, cloud=Elsewhere())
    assert isinstance(decision, Wait) and "is in the account 111" in said(decision)


@pytest.mark.parametrize(
    ("obj", "outcome", "verb"),
    [(managing(new()), Keep, "updated"), (deleted(managing(new())), Wait, "deleted")],
)
async def test_a_read_only_account_reports_what_it_would_do(obj, outcome, verb):
    cloud = Cloud([seen(changes=[Change("spec.forProvider.size", 1, 2)])], read_only="--read-only")
    decision = await decide(obj, VOLUME, cloud=cloud)
    assert isinstance(decision, outcome) and f"would be {verb}" in said(decision)


async def test_a_resource_that_is_listed_but_not_shown_is_not_overwritten():
    decision = await decide(new(), VOLUME, cloud=Cloud(occupied_by=facts("taken", identity="")))
    assert isinstance(decision, Wait) and "A create would overwrite taken" in said(decision)


async def test_a_resource_that_is_not_ready_is_polled_sooner():
    decision = await decide(managing(new()), VOLUME, Observation(facts(), unready="It is starting."))
    assert decision.report.requeue_after == 15 and "It is starting." in said(decision)


@pytest.mark.parametrize(
    ("observed", "is_same"),
    [
        ({"id": "db", "zone": "a"}, True),
        ({"link": "db-in-a"}, True),
        ({"id": "db", "zone": "b"}, False),
        ({"id": "db", "link": "another"}, False),
        ({"zone": "a"}, False),
    ],
)
def test_the_status_proves_ownership_by_the_ids_and_the_location_that_the_kind_names(observed, is_same):
    resource = ManagedResource.of(with_status(managing(new()), id="db", link="db-in-a", zone="a"))
    fields = IdFields(ids=("id", "link"), locations=("zone",))
    assert status_shows_ownership(resource, replace(facts(), at_provider=observed), fields) is is_same


@pytest.mark.parametrize(
    ("connect", "must_wait"),
    [
        (lambda *_: nullcontext(Cloud()), True),
        (lambda *_: nullcontext(Cloud([seen()])), False),
        (raising(SailplaneError("denied")), False),
    ],
)
async def test_a_recreate_waits_only_for_a_parent_that_is_known_to_be_gone(connect, must_wait):
    kinds = ManagedKinds()
    kinds.add(replace(VOLUME, connector=FunctionConnector(connect)))
    why = await vanished_target([(PARENT, managing(new()))], kinds, Snapshot(), "system")
    assert ("is gone as well" in why) is must_wait
