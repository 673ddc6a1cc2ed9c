"""What may be destroyed: the one rule for it, and each path of the managed reconciler that checks that rule."""

import base64
import json
import re
from dataclasses import replace

import pytest

from sailplane.api.objects import Ref
from sailplane.api.policies import Policies
from sailplane.api.safety.destruction import (
    APPROVE_DELETION,
    APPROVE_REPLACEMENT,
    Approval,
    Cause,
    Destruction,
    Ground,
    objection,
)
from sailplane.api.safety.protection import PROTECT, PROTECTED_BY
from sailplane.managed import annotations as a
from sailplane.managed.contract import Change, SavedState, SecretInput
from sailplane.managed.lifecycle import strays
from sailplane.managed.lifecycle.decisions import Delete, Keep, Prepare, Release, Wait
from sailplane.managed.saved_state import SavedStateStore, StoredState
from sailplane.managed.secrets.passwords import orphan_password_secrets
from tests.managed.cases import (
    DATABASE,
    ROLE,
    ago,
    crd,
    decide,
    deleted,
    facts,
    failed,
    managing,
    new,
    restored,
    said,
    seen,
)
from tests.support.reader import Snapshot

PROTECTED = new(annotations={PROTECT: "yes"})
ORPHAN = Policies.of(new(deletionPolicy="Orphan"))
NEW_ENGINE = [Change("spec.forProvider.engine", "a", "b", immutable=True)]


@pytest.mark.parametrize(
    ("case", "ground"),
    [
        (Destruction(new(), Cause.DELETED), None),
        (Destruction(new(), Cause.DELETED, is_ours=False), Ground.FOREIGN),
        (Destruction(new(), Cause.DELETED, policies=ORPHAN), Ground.ORPHANED),
        (Destruction(PROTECTED, Cause.DELETED), Ground.PROTECTED),
        (
            Destruction(new(annotations={PROTECTED_BY: "X a"}), Cause.DROPPED, holds_data=False),
            Ground.PROTECTED,
        ),
        (Destruction(new(), Cause.DROPPED), Ground.UNAPPROVED),
        (Destruction(new(), Cause.DROPPED, holds_data=False), None),
        (Destruction(new(), Cause.DROPPED, approval=Approval("d1", ["d2"])), Ground.UNAPPROVED),
        (Destruction(new(), Cause.DROPPED, approval=Approval("d1", ["d2", "d1"])), None),
        (Destruction(PROTECTED, Cause.DROPPED, approval=Approval("d1", ["d1"])), Ground.PROTECTED),
        (Destruction(new(), Cause.REPLACED, holds_data=False), Ground.UNAPPROVED),
        (Destruction(new(), Cause.DEFINITION), Ground.UNAPPROVED),
        (Destruction(new(), Cause.DEFINITION, holds_data=False), None),
        (Destruction(new(), Cause.UNDONE, policies=ORPHAN), Ground.ORPHANED),
        (Destruction(PROTECTED, Cause.COPY, policies=ORPHAN), None),
        (Destruction(new(), Cause.COPY, is_ours=False), Ground.FOREIGN),
    ],
)
def test_the_one_rule(case, ground):
    objected = objection(case)
    assert (objected and objected.ground) is ground


@pytest.mark.parametrize(
    ("obj", "outcome"),
    [
        (managing(new()), Delete),
        (managing(new(deletionPolicy="Orphan", policies=["Observe", "Create", "Update", "Delete"])), Release),
        (managing(new(policies=["Observe", "Update"])), Release),
        (managing(new(policies=["Delete"])), Wait),
        (managing(new(policies=[])), Wait),
        (managing(PROTECTED), Wait),
        (managing(new(annotations={PROTECTED_BY: "XDatabase main"})), Wait),
        (failed(new()), Release),
        (new(), Release),
    ],
)
async def test_what_the_deletion_of_an_object_does(obj, outcome):
    assert isinstance(await decide(deleted(obj), DATABASE, seen()), outcome)


@pytest.mark.parametrize(
    ("holds_data", "labels", "deleted_ago", "outcome"),
    [
        ("true", {}, 1, Wait),
        ("true", {}, 5, Wait),
        ("true", {}, 6, Delete),
        ("false", {}, 1, Delete),
        ("false", {"crossplane.io/in-use": "true"}, 1, Wait),
    ],
)
async def test_a_deleted_crd_takes_no_data_with_it(holds_data, labels, deleted_ago, outcome):
    definition = crd(annotations={"sailplane.dev/holds-data": holds_data}, deletionTimestamp=ago(5))
    obj = deleted(managing(new()), deleted_ago)
    obj["metadata"]["labels"] = labels
    decision = await decide(obj, ROLE, seen(), others=[definition])
    assert isinstance(decision, outcome)
    if outcome is Wait:
        approved = a.annotated(obj, {APPROVE_DELETION: re.search(r"deletion=(\w+)", said(decision))[1]})
        assert isinstance(await decide(approved, ROLE, seen(), others=[definition]), Delete)


async def test_an_approval_replaces_one_resource_for_one_change():
    refused = await decide(managing(new()), DATABASE, seen(changes=NEW_ENGINE))
    approval = {APPROVE_REPLACEMENT: re.search(r"replacement=(\w+)", said(refused))[1] + "\n"}
    assert isinstance(
        await decide(managing(new(annotations=approval)), DATABASE, seen(changes=NEW_ENGINE)), Delete
    )
    for obj, changes, text in [
        (managing(new(annotations=approval)), [replace(NEW_ENGINE[0], after="c")], "approves another change"),
        (managing(new(annotations=approval), seconds=100), NEW_ENGINE, "approves another change"),
        (managing(new(annotations=approval | {PROTECTED_BY: "X a"})), NEW_ENGINE, "It is protected"),
        (managing(new(annotations=approval, deletionPolicy="Orphan")), NEW_ENGINE, "policies do not allow"),
    ]:
        decision = await decide(obj, DATABASE, seen(changes=changes))
        assert isinstance(decision, Keep) and text in said(decision)


@pytest.mark.parametrize(
    ("leftover", "may_be_deleted"),
    [
        (strays.copies_of(PROTECTED, facts(copies=[facts("b")]), has_lease=True)[0], True),
        (strays.copies_of(new(), facts(copies=[facts("b")]), has_lease=False)[0], False),
        (strays.duplicate(new(), facts(), named_by_user=False), True),
        (strays.duplicate(new(), facts(), named_by_user=True), False),
        (strays.of_removed_object(new(), facts(), is_unused=True), True),
        (strays.of_removed_object(new(), facts(), is_unused=False), False),
        (strays.of_removed_object(PROTECTED, facts(), is_unused=True), False),
        (strays.of_removed_object(new(deletionPolicy="Orphan"), facts(), is_unused=True), False),
    ],
)
def test_what_becomes_of_a_resource_that_no_object_keeps(leftover, may_be_deleted):
    assert leftover.may_be_deleted == may_be_deleted


WITH_PASSWORD = replace(
    DATABASE, secret_inputs=[SecretInput(("passwordRef",), "generate", ("state", "password"))]
)
GENERATING = {"generate": True, "passwordRef": {"name": "pw", "namespace": "team", "key": "word"}}


def password_in(decision):
    (write,) = decision.writes
    return base64.b64decode(write.obj["data"]["word"]).decode()


async def test_a_password_is_made_up_for_a_create():
    decision = await decide(new(forProvider=GENERATING), WITH_PASSWORD)
    assert isinstance(decision, Prepare) and len(password_in(decision)) > 20


async def test_the_password_of_an_orphan_outlives_its_object():
    obj = new(forProvider=GENERATING)
    cluster = Snapshot([(await decide(obj, WITH_PASSWORD)).writes[0].obj])
    assert not await orphan_password_secrets(obj, WITH_PASSWORD, cluster)
    (write,) = await orphan_password_secrets(
        new(forProvider=GENERATING, deletionPolicy="Orphan"), WITH_PASSWORD, cluster
    )
    assert write.changes == {"metadata": {"ownerReferences": []}}


async def test_a_lost_password_is_put_back_where_it_is_known():
    kept = StoredState("db", SavedState(secret={"state": {"password": "the old one"}}))
    obj = a.annotated(managing(new(forProvider=GENERATING)), kept.annotations())
    memory = (await SavedStateStore(Snapshot(), "system").write(Ref.of(obj), kept)).obj
    decision = await decide(obj, WITH_PASSWORD, seen(), others=[memory])
    assert isinstance(decision, Prepare) and password_in(decision) == "the old one"
    assert "the old one" not in json.dumps([decision.obj, said(decision), repr(decision)])


@pytest.mark.parametrize(
    "obj",
    [
        managing(new(forProvider=GENERATING)),
        restored(managing(new(forProvider=GENERATING))),
        new(forProvider=GENERATING, annotations={a.ADOPT: "true"}),
    ],
)
async def test_a_resource_that_exists_gets_no_new_password(obj):
    decision = await decide(obj, WITH_PASSWORD, seen())
    assert isinstance(decision, Wait) and "Create or restore that Secret" in said(decision)
