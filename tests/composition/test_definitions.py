import pytest

from sailplane.api.composite_crds import composite_crd
from sailplane.api.writes import Apply, Delete
from sailplane.composition.definitions.decide import FINALIZER, decide, served_kind, status_of
from tests.composition.widgets import NOW, definition, stored, version, widget
from tests.support.reader import Snapshot

XRD = stored(definition(), finalizers=[FINALIZER])
GOING = stored(XRD, deletionTimestamp="2026-01-01T00:00:00Z")
CRD = composite_crd(XRD).obj | {"status": {"conditions": [{"type": "Established", "status": "True"}]}}


async def test_a_new_definition_is_held_and_gets_its_crd():
    plan = await decide(stored(definition()), Snapshot())
    assert plan.finalizer.changes == {"metadata": {"finalizers": [FINALIZER]}}
    assert isinstance(plan.crd, Apply)
    assert plan.established is None


async def test_claims_are_said_to_be_unsupported():
    xrd = stored(definition(claimNames={"kind": "W", "plural": "ws"}))
    plan = await decide(xrd, Snapshot([CRD]))
    status = status_of(xrd, plan.established, served_kind(xrd, CRD), NOW)
    assert [(c["type"], c["status"], c["reason"]) for c in status["conditions"]] == [
        ("Established", "True", "WatchingCompositeResource"),
        ("Offered", "False", "NotSupported"),
    ]
    assert status["controllers"]["compositeResourceType"]["kind"] == "Widget"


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
