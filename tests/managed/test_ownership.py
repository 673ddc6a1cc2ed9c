"""Who owns a resource, and who may adopt it."""

from dataclasses import replace

import pytest

from sailplane.api.conditions import AVAILABLE, creating
from sailplane.api.errors import Conflict
from sailplane.api.objects import GVK
from sailplane.managed import annotations as a
from sailplane.managed.contract import Change, Observation, OwnerTagState, Reference, Search
from sailplane.managed.lifecycle.decisions import Create, Delete, Keep, Release, Update, Wait
from sailplane.managed.lifecycle.ownership import ALLOW_ADOPTION, Candidate
from sailplane.managed.lifecycle.ownership_reads import other_owner_of
from sailplane.managed.lifecycle.stages import Reason
from tests.managed.cases import (
    DATABASE,
    NETWORK,
    ROLE,
    SETTING,
    THING,
    VOLUME,
    Cloud,
    ago,
    annotation,
    crd,
    created,
    decide,
    deleted,
    digest,
    facts,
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
from tests.support.reader import Snapshot

DRIFT = [Change("spec.forProvider.size", 100, 1)]
NAMED, ADOPT = {a.EXTERNAL_NAME: "db"}, {a.ADOPT: "true"}
PAUSED = {"crossplane.io/paused": "true"}
CONFIG = GVK("example.org", "v1", "ClusterProviderConfig")


def outcome_of(decision):
    if isinstance(decision, Update):
        return "adopts" if Reason.ADOPTED in reasons(decision) else "owns"
    return {Wait: "stops", Keep: "looks", Create: "creates"}[type(decision)]


def from_crossplane(**annotations):
    return a.with_finalizer(new(annotations=NAMED | annotations))


def format_1_adopter():
    return a.annotated(managing(new()), {a.CREATE_PENDING: None, a.CREATE_SUCCEEDED: None})


@pytest.mark.parametrize(
    ("obj", "kind", "mark", "outcome"),
    [
        # A name that merely collides is not a request to adopt.
        (new(), DATABASE, OwnerTagState.MISSING, "stops"),
        (new(), DATABASE, OwnerTagState.SAME_NAME, "stops"),
        (new(), ROLE, OwnerTagState.UNSUPPORTED, "stops"),
        (failed(new()), ROLE, OwnerTagState.MISSING, "stops"),
        # An explicit name adopts, unless a user chose it for a kind that holds data.
        (new(annotations=NAMED), ROLE, OwnerTagState.MISSING, "adopts"),
        (new(annotations=NAMED), VOLUME, OwnerTagState.OTHER, "adopts"),
        (new(annotations=NAMED), DATABASE, OwnerTagState.MISSING, "stops"),
        (new(annotations=NAMED | ADOPT), DATABASE, OwnerTagState.MISSING, "adopts"),
        (new(annotations=ADOPT), DATABASE, OwnerTagState.OTHER, "adopts"),
        (new(annotations=NAMED | {a.ADOPT: "false"}), ROLE, OwnerTagState.MISSING, "stops"),
        (new(annotations={a.ADOPT: " True\n"}), DATABASE, OwnerTagState.MISSING, "adopts"),
        (new(annotations=NAMED | {a.ADOPT: "ture"}), ROLE, OwnerTagState.MISSING, "stops"),
        # Observing needs no permission, and a setting that always exists cannot collide.
        (new(policies=["Observe"]), DATABASE, OwnerTagState.OTHER, "looks"),
        (new(policies=["Observe", "Create"]), DATABASE, OwnerTagState.OTHER, "looks"),
        (new(policies=["Observe", "Update"]), DATABASE, OwnerTagState.OTHER, "stops"),
        (new(annotations=NAMED), SETTING, OwnerTagState.UNSUPPORTED, "owns"),
        # What an object manages today, it goes on managing.
        (new(), DATABASE, OwnerTagState.OWN, "owns"),
        (created(new()), DATABASE, OwnerTagState.UNSUPPORTED, "owns"),
        (managing(new()), DATABASE, OwnerTagState.MISSING, "owns"),
        (format_1_adopter(), DATABASE, OwnerTagState.OTHER, "owns"),
        (restored(managing(new())), DATABASE, OwnerTagState.SAME_NAME, "owns"),
        (restored(format_1_adopter()), DATABASE, OwnerTagState.MISSING, "owns"),
        (with_status(new(annotations=NAMED), AVAILABLE, id="db"), DATABASE, OwnerTagState.MISSING, "owns"),
        (from_crossplane(), DATABASE, OwnerTagState.SAME_NAME, "owns"),
        (new(annotations=NAMED | {a.CREATE_SUCCEEDED: ago(99)}), DATABASE, OwnerTagState.SAME_NAME, "owns"),
        (
            from_crossplane(**{a.CREATE_PENDING: ago(9), a.CREATE_FAILED: ago(8)}),
            DATABASE,
            OwnerTagState.MISSING,
            "stops",
        ),
        # An interrupted create may have made the resource, unless its tags say otherwise.
        (pending(new(), name="db"), DATABASE, OwnerTagState.UNSUPPORTED, "owns"),
        (pending(new(), name="db"), DATABASE, OwnerTagState.NO_TAGS, "owns"),
        (pending(new(), name="db"), DATABASE, OwnerTagState.MISSING, "stops"),
        (pending(new(), name="db"), ROLE, OwnerTagState.OTHER, "stops"),
        (pending(new(), name="db"), DATABASE, OwnerTagState.SAME_NAME, "stops"),
        (restored(pending(new(), name="db")), DATABASE, OwnerTagState.SAME_NAME, "owns"),
        (pending(new(), 86400, "db"), DATABASE, OwnerTagState.NO_TAGS, "stops"),
        (pending(new(), 86400, "db"), DATABASE, OwnerTagState.OWN, "owns"),
        # A restored object has no claim on a resource that has another object's owner tag.
        (restored(managing(new())), DATABASE, OwnerTagState.OTHER, "stops"),
        # Ownership does not carry over when an edit of the name or the region points at another resource.
        (a.annotated(managing(new(), name="old"), NAMED), DATABASE, OwnerTagState.MISSING, "stops"),
        (
            a.annotated(managing(new()), {a.IDENTITY: digest("elsewhere/db")}),
            ROLE,
            OwnerTagState.MISSING,
            "stops",
        ),
    ],
)
async def test_who_may_change_a_resource_that_exists(obj, kind, mark, outcome):
    found = seen(mark=mark, changes=DRIFT)
    decision = await decide(obj, kind, found)
    assert outcome_of(decision) == outcome

    # The next reconcile, and the deletion, agree with the first reconcile.
    after = stored(decision)
    assert outcome_of(await decide(after, kind, found)) == {"adopts": "owns"}.get(outcome, outcome)
    at_the_end = await decide(deleted(after), kind, found)
    assert isinstance(at_the_end, Delete if outcome in ("owns", "adopts") else Release)
    marked = (
        OwnerTagState.MISSING if outcome in ("owns", "adopts") or mark is OwnerTagState.SAME_NAME else mark
    )
    again = await decide(restored(after), kind, seen(mark=marked, changes=DRIFT))
    assert (outcome_of(again) == "owns") == (outcome in ("owns", "adopts"))


async def test_a_refusal_names_the_resource_and_the_cure_and_stores_nothing_of_it():
    decision = await decide(new(), DATABASE, seen())
    assert "The Thing db exists already" in said(decision) and 'sailplane.dev/adopt: "true"' in said(decision)
    assert decision.obj == new()


async def test_an_answer_that_is_neither_yes_nor_no_is_quoted():
    assert "from 'ture' to" in said(await decide(new(annotations={a.ADOPT: "ture"}), DATABASE, seen()))


@pytest.mark.parametrize(
    ("annotations", "kind", "outcome"),
    [(NAMED, VOLUME, "adopts"), (NAMED, DATABASE, "stops"), (NAMED | ADOPT, DATABASE, "adopts")],
)
async def test_widening_an_observers_policies_is_an_adoption(annotations, kind, outcome):
    observer = stored(await decide(new(annotations=annotations, policies=["Observe"]), kind, seen()))
    widened = with_policies(observer, "*")
    assert outcome_of(await decide(widened, kind, seen(changes=DRIFT))) == outcome
    assert isinstance(
        await decide(deleted(widened), kind, seen()), Delete if outcome == "adopts" else Release
    )


@pytest.mark.parametrize("policies", [["Observe"], ["Observe", "Create"]])
async def test_an_observers_saved_manifest_is_no_owners(policies):
    saved = restored(stored(await decide(new(policies=policies), DATABASE, seen())))
    assert outcome_of(await decide(with_policies(saved, "*"), DATABASE, seen(changes=DRIFT))) == "stops"
    looking = stored(await decide(saved, DATABASE, seen()))
    assert outcome_of(await decide(with_policies(looking, "*"), DATABASE, seen(changes=DRIFT))) == "stops"


@pytest.mark.parametrize(("identifier", "outcome"), [("DB", "stops"), ("billing", "adopts")])
async def test_a_users_name_is_no_id_even_where_the_cloud_chooses_those(identifier, outcome):
    found = Observation(replace(facts(), at_provider={"id": "db", "identifier": identifier}), DRIFT)
    kind = replace(VOLUME, parameters=["identifier"])
    assert outcome_of(await decide(new(annotations=NAMED), kind, found)) == outcome


async def test_a_setting_waits_while_the_resource_that_it_names_is_refused():
    rule = replace(SETTING, references=[Reference((), "db", "dbRef", "dbSelector", False, THING, "")])
    child = new("rule", uid="u2", forProvider={"db": "db"})
    refused = stored(await decide(new(), DATABASE, seen()))
    for others, outcome in [([new()], Wait), ([refused], Wait), ([managing(new())], Create), ([], Create)]:
        decision = await decide(child, rule, others=others)
        assert isinstance(decision, outcome) and ("Thing db" in said(decision)) == (outcome is Wait)


async def test_an_owner_may_observe_for_a_while():
    observer = stored(await decide(with_policies(format_1_adopter(), "Observe"), DATABASE, seen()))
    assert a.IDENTITY not in observer["metadata"]["annotations"]
    assert outcome_of(await decide(with_policies(observer, "*"), DATABASE, seen(changes=DRIFT))) == "owns"


async def test_an_object_that_is_pointed_back_still_owns():
    astray = a.annotated(format_1_adopter(), {a.EXTERNAL_NAME: "typo"})
    refused = stored(await decide(astray, DATABASE, seen("typo")))
    assert outcome_of(await decide(a.annotated(refused, NAMED), DATABASE, seen(changes=DRIFT))) == "owns"


async def test_a_name_that_is_edited_just_before_the_deletion_deletes_nothing():
    astray = deleted(a.annotated(managing(new(), name="old"), NAMED))
    assert isinstance(await decide(astray, VOLUME, seen()), Release)


@pytest.mark.parametrize("kind", [DATABASE, ROLE, VOLUME])
async def test_a_later_resource_of_the_same_name_is_a_strangers(kind):
    obj = stored(await decide(managing(new()), kind, seen(mark=OwnerTagState.MISSING, is_successor=True)))
    dismissed = a.annotated(obj, {a.VANISHED: None})
    for each in (obj, restored(obj), dismissed):
        assert (
            outcome_of(await decide(each, kind, seen(mark=OwnerTagState.MISSING, changes=DRIFT))) == "stops"
        )
    assert isinstance(await decide(deleted(obj), kind, seen(mark=OwnerTagState.MISSING)), Release)


@pytest.mark.parametrize("obj", [managing(new(), 1), deleted(managing(new(), 1))])
async def test_a_new_resource_is_not_given_up_because_its_tags_show_late(obj):
    decision = await decide(obj, DATABASE, seen(mark=OwnerTagState.NO_TAGS, is_successor=True))
    assert isinstance(decision, Wait) and decision.obj == obj


async def test_an_identity_of_format_1_is_recognized_and_brought_up_to_date():
    old = restored(a.annotated(managing(new()), {a.IDENTITY: digest("thing/db/policy text")}))
    decision = await decide(old, NETWORK, seen(former_identity="thing/db/policy text", changes=DRIFT))
    assert outcome_of(decision) == "owns" and annotation(decision, a.IDENTITY) == digest("thing/db")


@pytest.mark.parametrize(
    "owner",
    [
        managing(new("first", uid="u0")),
        created(new("first", uid="u0"), 1),
        managing(new("first", uid="u0", annotations=PAUSED)),
        managing(new("first", uid="u0", policies=[])),
        with_status(a.with_finalizer(new("first", uid="u0", annotations=NAMED | PAUSED)), AVAILABLE, id="db"),
        a.annotated(managing(new("first", uid="u0", annotations=PAUSED)), {a.IDENTITY: digest("outdated")}),
    ],
    ids=["active", "just created", "paused", "idle", "paused since Crossplane", "paused since format 1"],
)
@pytest.mark.parametrize("kind", [DATABASE, SETTING])
async def test_a_second_object_stays_refused_whatever_the_owner_is_doing(owner, kind):
    decision = await decide(new(annotations=NAMED | ADOPT), kind, seen(changes=DRIFT), others=[owner])
    assert isinstance(decision, Wait) and "is managed by Thing first" in said(decision)
    at_the_end = await decide(deleted(a.with_finalizer(stored(decision))), kind, seen(), others=[owner])
    assert isinstance(at_the_end, Release)


async def test_nothing_is_adopted_on_the_word_of_a_cache_that_has_gone_back_in_time():
    obj = new(annotations=ADOPT)
    obj["metadata"]["resourceVersion"] = "7"
    with pytest.raises(Conflict):
        await other_owner_of(obj, Candidate(facts(), "db"), DATABASE, Snapshot(), is_own=False)


@pytest.mark.parametrize(
    ("cached", "live"),
    [
        (managing(new(uid="u0")), None),
        (managing(new("first", uid="u0")), None),
        (managing(new("first", uid="u0")), with_policies(managing(new("first", uid="u0")), "Observe")),
    ],
    ids=["its predecessor", "deleted", "has let go"],
)
async def test_an_object_does_not_yield_to_an_owner_that_only_a_stale_cache_shows(cached, live):
    obj = deleted(created(new(), 60))

    class Stale(Snapshot):
        async def get_live(self, gvk, name, namespace=""):
            return await Snapshot(filter(None, [obj, live])).get(gvk, name, namespace)

    with pytest.raises(Conflict):
        await decide(obj, DATABASE, seen(mark=OwnerTagState.OWN), reader=Stale([cached]))


async def test_of_two_that_both_managed_a_resource_the_younger_lets_go_for_good():
    first = managing(new("first", uid="u0"))
    second = stored(await decide(managing(new()), DATABASE, seen(), others=[first]))
    assert isinstance(await decide(first, DATABASE, seen(), others=[second]), Keep)
    assert outcome_of(await decide(second, DATABASE, seen(changes=DRIFT))) == "stops"


@pytest.mark.parametrize(
    ("annotations", "kind", "outcome"),
    [({}, NETWORK, "stops"), (ADOPT, NETWORK, "adopts"), ({}, SETTING, "creates")],
)
async def test_a_create_does_not_overwrite_what_is_in_its_place(annotations, kind, outcome):
    cloud = Cloud([seen(changes=DRIFT)], occupied_by=facts())
    decision = await decide(new(annotations=annotations), kind, cloud=cloud)
    assert outcome_of(decision) == outcome
    assert annotation(decision, a.EXTERNAL_NAME) == ("db" if outcome == "adopts" else None)


@pytest.mark.parametrize(("mark", "outcome"), [(OwnerTagState.OWN, "owns"), (OwnerTagState.OTHER, "stops")])
async def test_what_a_search_finds_is_judged_too(mark, outcome):
    cloud = Cloud([seen(mark=mark, changes=DRIFT)], hit=Search("db"))
    decision = await decide(pending(new()), VOLUME, cloud=cloud)
    assert outcome_of(decision) == outcome
    assert outcome_of(await decide(stored(decision), VOLUME, cloud=cloud)) == outcome


def shared_account(allowed=None):
    metadata = {"name": "default", "annotations": {} if allowed is None else {ALLOW_ADOPTION: allowed}}
    return [
        crd(CONFIG, categories=()),
        {"apiVersion": CONFIG.api_version, "kind": CONFIG.kind, "metadata": metadata},
    ]


@pytest.mark.parametrize(
    ("allowed", "config", "outcome"),
    [
        (None, "ClusterProviderConfig", "stops"),
        ("team-b, teams", "ClusterProviderConfig", "stops"),
        ("other,team", "ClusterProviderConfig", "adopts"),
        ('["team", "other"]', "ClusterProviderConfig", "adopts"),
        ("*", "ClusterProviderConfig", "adopts"),
        (None, "ProviderConfig", "adopts"),
    ],
)
async def test_a_tenant_adopts_from_a_shared_account_only_where_that_is_allowed(allowed, config, outcome):
    obj = new(namespace="team", annotations=ADOPT, providerConfigRef={"kind": config, "name": "default"})
    decision = await decide(obj, DATABASE, seen(changes=DRIFT), others=shared_account(allowed))
    assert outcome_of(decision) == outcome
    assert (ALLOW_ADOPTION in said(decision)) == (outcome == "stops")


@pytest.mark.parametrize(
    ("obj", "mark", "outcome"),
    [
        (managing(new(namespace="team")), OwnerTagState.MISSING, "owns"),
        (restored(managing(new(namespace="team"))), OwnerTagState.SAME_NAME, "owns"),
        (with_status(restored(managing(new(namespace="team"))), creating()), OwnerTagState.MISSING, "stops"),
        (pending(new(namespace="team"), name="db"), OwnerTagState.NO_TAGS, "stops"),
    ],
)
async def test_a_tenants_annotations_are_no_proof_where_the_resource_could_be_marked(obj, mark, outcome):
    decision = await decide(obj, DATABASE, seen(mark=mark, changes=DRIFT), others=shared_account())
    assert outcome_of(decision) == outcome
