import pytest

from sailplane.api.writes import Apply, Delete, Patch
from sailplane.api.xrd.crds import claim_crd, composite_crd
from sailplane.composition.definitions.decide import decide, decide_confirmed, served_kind, status_of
from sailplane.composition.definitions.defined_kinds import CLAIMS, COMPOSITES
from tests.composition.widgets import NOW, definition, stored, version, widget
from tests.support import definitions as d
from tests.support.reader import Snapshot

FINALIZER = COMPOSITES.finalizer
XRD = stored(definition(), finalizers=[FINALIZER])
GOING = stored(XRD, deletionTimestamp="2026-01-01T00:00:00Z")
CRD = composite_crd(XRD).obj | {"status": {"conditions": [{"type": "Established", "status": "True"}]}}


async def test_a_new_definition_is_held_and_gets_its_crd():
    plan = await decide(stored(definition()), Snapshot())
    assert plan.finalizer.changes == {
        "metadata": {"finalizers": [FINALIZER], "annotations": {"sailplane.dev/uid": "uid"}}
    }
    assert isinstance(plan.crd, Apply)
    assert plan.established is None


async def test_claims_have_a_crd_of_their_own_and_go_before_the_composites():
    xrd = stored(
        definition(claimNames={"kind": "W", "plural": "ws"}), finalizers=[FINALIZER, CLAIMS.finalizer]
    )
    crd = claim_crd(xrd).obj | {"status": CRD["status"]}
    plan = await decide(xrd, Snapshot([CRD, crd]), CLAIMS)
    status = status_of(xrd, plan.established, served_kind(xrd, crd), NOW, CLAIMS)
    assert [(c["type"], c["reason"]) for c in status["conditions"]] == [
        ("Offered", "WatchingCompositeResourceClaim")
    ]
    assert status["controllers"]["compositeResourceClaimType"]["kind"] == "W"
    going = stored(xrd, deletionTimestamp="2026-01-01T00:00:00Z")
    assert (await decide(going, Snapshot([CRD, crd, widget().obj]))).composites == {}


async def test_a_broken_edit_leaves_the_crd_and_its_controller():
    broken = stored(definition(versions=[version(schema={"properties": ["oops"]})]))
    plan = await decide(broken, Snapshot([CRD]))
    assert (plan.established.status, plan.crd) == (False, None)
    assert served_kind(broken, CRD).kind == "Widget"


@pytest.mark.parametrize("owners", [[], [{"kind": "Other", "name": "o", "uid": "o", "controller": True}]])
async def test_a_foreign_crd_is_neither_changed_nor_deleted(owners):
    cluster = Snapshot([stored(CRD, ownerReferences=owners), widget().obj])
    plan = await decide(XRD, cluster)
    assert (plan.established.reason, plan.crd) == ("ConflictingCRD", None)
    plan = await decide(GOING, cluster)
    assert (plan.crd, plan.composites, plan.finalizer.changes["metadata"]) == (None, {}, {"finalizers": []})


async def test_deletion_takes_the_composites_then_the_crd_then_the_finalizer():
    first = await decide(GOING, Snapshot([CRD, widget().obj]))
    assert (list(first.composites), first.crd, first.finalizer) == (["w"], None, None)
    second = await decide(GOING, Snapshot([CRD]))
    assert (second.crd, second.finalizer) == (Delete(CRD), None)
    assert (await decide(GOING, Snapshot())).finalizer


async def test_orphaning_deletes_nothing():
    plan = await decide(stored(GOING, finalizers=[FINALIZER, "orphan"]), Snapshot([CRD, widget().obj]))
    assert (plan.composites, plan.finalizer.changes["metadata"]) == ({}, {"finalizers": ["orphan"]})


@pytest.mark.parametrize("side", [CLAIMS, COMPOSITES, COMPOSITES.with_stores()])
async def test_a_deleted_definition_takes_no_data_along_until_that_is_approved(side):
    cluster = Snapshot([*d.DEFINITIONS, *d.family("a"), *d.family("b", "Rule")])
    going = d.changed(d.XRD, deletionTimestamp=d.LATE)
    held = await decide(going, cluster, side)
    assert (held.composites, held.crd, held.finalizer) == ({}, None, None)
    assert held.established.reason == "UnapprovedDeletion"
    assert "Widget a" in held.established.message
    plan = await decide(d.approved(going, held.established.message), cluster, side)
    assert list(plan.composites) == (["team/a", "team/b"] if side is CLAIMS else [])


async def test_a_crd_that_the_garbage_collector_has_deleted_gets_the_approval_of_its_definition():
    crd = d.changed(d.XR_CRD, deletionTimestamp=d.LATE)
    cluster = Snapshot([crd, d.VOLUME_CRD, *d.family("a", xr={"deletionTimestamp": d.LATE})[1:]])
    going = d.changed(d.XRD, deletionTimestamp=d.LATE)
    held = await decide(going, cluster)
    assert held.crd is None
    plan = await decide(d.approved(going, held.established.message), cluster)
    assert isinstance(plan.crd, Patch)
    assert plan.crd.obj is crd


@pytest.mark.parametrize("side", [CLAIMS, COMPOSITES])
async def test_an_edit_that_would_prune_leaves_both_crds_until_it_is_approved(side):
    cluster = Snapshot([*d.DEFINITIONS, d.thing("Widget", "a", spec={"note": "keep"})])
    edited = d.xrd_with(versions=[version(schema={"type": "object"})])
    held = await decide(edited, cluster, side)
    assert (held.established.reason, held.crd) == ("UnapprovedEdit", None)
    assert "Widget a (spec.note)" in held.established.message
    assert isinstance((await decide(d.approved(edited, held.established.message), cluster, side)).crd, Apply)


WITH_A_NOTE = [*d.DEFINITIONS, d.thing("Widget", "a", spec={"note": "keep"})]
NARROWED = d.xrd_with(versions=[version(schema={"type": "object"})])
ONLY_ACCEPTED = d.XR_CRD | {"status": {"conditions": [{"type": "NamesAccepted", "status": "True"}]}}


@pytest.mark.parametrize(
    "cached",
    [d.DEFINITIONS, [], [d.XR_CRD | {"status": {}}, WITH_A_NOTE[-1]]],
    ids=["lacks the XR", "lacks the CRD", "lacks the CRD's status"],
)
async def test_a_stale_cache_lets_no_edit_prune(cached):
    assert isinstance((await decide(NARROWED, Snapshot(cached))).crd, Apply)
    plan = await decide_confirmed(NARROWED, Snapshot(cached), lambda: Snapshot(WITH_A_NOTE), COMPOSITES)
    assert (plan.established.reason, plan.crd, plan.retry) == ("UnapprovedEdit", None, True)


async def test_an_xr_created_before_its_crd_is_established_is_not_pruned():
    plan = await decide(NARROWED, Snapshot([ONLY_ACCEPTED, WITH_A_NOTE[-1]]))
    assert (plan.established.reason, plan.crd) == ("UnapprovedEdit", None)


@pytest.mark.parametrize(
    "cached",
    [d.DEFINITIONS, [], [*d.DEFINITIONS, *d.family("b", "Rule")]],
    ids=["lacks every XR", "lacks the CRD", "lacks the XR with data"],
)
async def test_a_stale_cache_lets_no_deletion_take_data_along(cached):
    going = d.changed(d.XRD, deletionTimestamp=d.LATE, finalizers=[FINALIZER])
    live = Snapshot([*d.DEFINITIONS, *d.family("a"), *d.family("b", "Rule")])
    stale = await decide(going, Snapshot(cached))
    assert stale.crd or stale.composites or stale.finalizer
    plan = await decide_confirmed(going, Snapshot(cached), lambda: live, COMPOSITES)
    assert (plan.crd, plan.composites, plan.finalizer) == (None, {}, None)
    assert plan.established.reason == "UnapprovedDeletion"


async def test_a_confirmed_plan_is_not_retried():
    cluster = Snapshot(WITH_A_NOTE)
    plan = await decide_confirmed(d.XRD, cluster, lambda: cluster, COMPOSITES)
    assert (type(plan.crd), plan.retry) == (Apply, False)
