"""The page reads approvals from the wording of conditions. So each kind is here worded by its controller's own code."""

import shlex

import pytest

from sailplane.api.conditions import Condition, reconcile_error
from sailplane.api.kinds import CONFIGURATION
from sailplane.api.objects import GVK, Resource, controller_reference, name_of
from sailplane.api.safety.protection import PROTECT
from sailplane.composition.claims.decide import mirrored_conditions
from sailplane.composition.definitions.decide import decide as decide_definition
from sailplane.composition.deletion_guard import refusal_to_delete
from sailplane.composition.root_causes import explain, root_cause
from sailplane.formats.patches import patched
from sailplane.managed.annotations import ADOPT
from sailplane.managed.contract import OwnerTagState
from sailplane.managed.lifecycle.decisions import Create, Delete, Update
from sailplane.packages.types import CONFIGURATION_FINALIZER
from sailplane.ui.approvals import approvals_of
from sailplane.ui.commands import Commands
from sailplane.ui.masking import masked
from tests.composition.bench import KINDS, Bench, crd, thing
from tests.composition.test_claims import CLAIM, LATER, Behind, bound
from tests.composition.test_definitions import NARROWED, WITH_A_NOTE
from tests.composition.test_holds import CLAIM_REF, after_dropping
from tests.composition.test_kcl_upgrade import BEFORE, upgraded
from tests.composition.widgets import part, widget
from tests.managed import cases as m
from tests.managed.tables import Table
from tests.managed.test_destroying import NEW_ENGINE
from tests.managed.test_ownership import DRIFT
from tests.packages.unit.manager import Manager
from tests.support import definitions as d
from tests.support.reader import Snapshot


def listed(obj, *conditions: Condition):
    """The page's approvals for the object, with these conditions if any are given."""
    said = [{"type": each.type, "message": each.message} for each in conditions]
    shown = masked(obj | {"status": {"conditions": said}} if said else obj)
    resource = Resource(GVK.of(obj), f"{obj['kind'].lower()}s", False)
    return approvals_of(shown, resource, Commands(), is_parent=obj["kind"] in ("Widget", "Request"))


def pasted(approval):
    """The annotation that its command sets."""
    return dict([shlex.split(approval.command)[-1].split("=")])


def approved(obj, approval):
    return patched(obj, {"metadata": {"annotations": pasted(approval)}})


def parent_of(obj):
    """An XR that repeats the object's error."""
    message = explain("Unsynced resources", {"a": root_cause(obj)})
    assert "set the annotation" in message
    return part("Widget", name="above"), reconcile_error(message)


GOING_CRD = m.crd(annotations={"sailplane.dev/holds-data": "true"}, deletionTimestamp=m.ago(5))


@pytest.mark.parametrize(
    ("title", "obj", "resources", "others", "outcome"),
    [
        ("Replacement", m.managing(m.new()), [m.seen(changes=NEW_ENGINE)], [], Delete),
        ("Replacement", m.managing(m.new(annotations={PROTECT: "true"})), [], [], Create),
        ("Adoption", m.new(), [m.seen(mark=OwnerTagState.MISSING, changes=DRIFT)], [], Update),
        ("Deletion", m.deleted(m.managing(m.new()), 1), [m.seen()], [GOING_CRD], Delete),
    ],
    ids=["immutable field", "vanished", "exists already", "deleted CRD"],
)
async def test_a_managed_resource_asks_alone_and_its_command_lets_it_go_on(
    title, obj, resources, others, outcome
):
    asking = m.stored(await m.decide(obj, m.DATABASE, *resources, others=others))
    (approval,) = listed(asking)
    assert approval.title == title and not listed(*parent_of(asking))
    assert isinstance(
        await m.decide(approved(asking, approval), m.DATABASE, *resources, others=others), outcome
    )


async def test_a_refused_adoption_waits_for_nobody():
    refused = await m.decide(
        m.new(annotations={ADOPT: "false"}), m.DATABASE, m.seen(mark=OwnerTagState.MISSING)
    )
    assert ADOPT in m.said(refused) and not listed(m.stored(refused))


async def test_a_held_reset_is_an_edit_and_not_a_deletion():
    table = await Table.made(deletionProtection=True)
    table.apply()
    (approval,) = listed(m.stored(await table.step()))
    assert approval.title == "An edit"
    table.apply(annotations=pasted(approval))
    assert isinstance(await table.step(), Update)


async def test_each_held_resource_has_its_command():
    bench, _ = await after_dropping({name: thing("Disk", name) for name in "ab"})
    _, second = listed(bench.xr.obj)
    bench.edit({"metadata": {"annotations": pasted(second)}})
    await bench.run({})
    assert (second.title, second.message[:2], bench.deleted) == ("Deletion", "b ", ["b"])


async def test_a_claim_may_approve_for_its_xr():
    claim = part("Request", name="mine", namespace="team") | {"spec": {"resourceRef": {"name": "w"}}}
    bench, _ = await after_dropping({"a": thing("Disk")}, Bench(widget({"claimRef": CLAIM_REF}), [claim]))
    conditions = mirrored_conditions(bench.xr.obj)
    assert not listed(part("Request", name="min", namespace="team"), *conditions)
    (approval,) = listed(claim, *conditions)
    assert "/mine -n team " in approval.command
    bench.put(approved(claim, approval))
    await bench.run({})
    assert bench.deleted == ["a"]


async def test_an_empty_successor_asks_for_its_creation():
    bench = Bench()
    await bench.run({"old": thing("Disk")})
    await bench.run({"new": thing("Disk")})
    by_title = {each.title: each for each in listed(bench.xr.obj)}
    assert by_title.keys() == {"Creation", "Deletion"}
    bench.edit({"metadata": {"annotations": pasted(by_title["Creation"])}})
    await bench.run({"new": thing("Disk")})
    assert (bench.created, bench.deleted) == (["new"], [])


async def test_new_results_of_kcl_are_shown_with_their_approval():
    bench, after = await upgraded(), BEFORE | {"disk": thing("Disk", external="ab", script="x")}
    await bench.run(after)
    (approval,) = listed(bench.xr.obj)
    assert "would change in spec.forProvider.script" in approval.message
    bench.edit({"metadata": {"annotations": pasted(approval)}})
    await bench.run(after)
    assert bench.condition("Synced")[0] == "True"


@pytest.mark.parametrize("kind", ["Widget", "Request"])
async def test_an_xr_or_a_claim_that_goes_with_its_crd_asks(kind):
    disk = thing("Disk", "d")
    refs = [{"apiVersion": disk["apiVersion"], "kind": "Disk", "name": "d"}]
    xr = patched(bound("x"), {"spec": {"resourceRefs": refs}})
    ref = {"apiVersion": xr["apiVersion"], "kind": "Widget", "name": "x"}
    claim = CLAIM | {"spec": {"compositeDeletePolicy": "Background", "resourceRef": ref}}
    disk = patched(disk, {"metadata": {"ownerReferences": [controller_reference(xr)]}})
    going = patched(crd(kind), {"metadata": {"deletionTimestamp": "2026-01-01T00:00:02Z"}})
    obj, other = (xr, claim) if kind == "Widget" else (claim, xr)
    obj, reader = patched(obj, {"metadata": LATER}), Behind([*KINDS, xr, claim, disk], going)
    refusal = reconcile_error(await refusal_to_delete(obj, reader))
    (approval,) = listed(obj, refusal)
    assert approval.title == "Deletion" and not listed(other, refusal)
    assert not await refusal_to_delete(approved(obj, approval), reader)


@pytest.mark.parametrize(
    ("title", "xrd", "objects"),
    [
        ("An edit", NARROWED, WITH_A_NOTE),
        (
            "Deletion",
            d.changed(d.XRD, deletionTimestamp=d.LATE),
            [
                d.changed(d.XR_CRD, deletionTimestamp=d.LATE),
                d.VOLUME_CRD,
                *d.family("a", xr={"deletionTimestamp": d.LATE})[1:],
            ],
        ),
    ],
)
async def test_an_xrd_asks_before_it_loses_data(title, xrd, objects):
    held = await decide_definition(xrd, Snapshot(objects))
    (approval,) = listed(xrd, held.established)
    assert (approval.title, held.crd) == (title, None)
    assert (await decide_definition(approved(xrd, approval), Snapshot(objects))).crd


async def test_a_configuration_asks_before_it_takes_data_along():
    manager, name = Manager(*d.DEFINITIONS, *d.family("a")), name_of(d.PACKAGE)
    going = {"finalizers": [CONFIGURATION_FINALIZER], "deletionTimestamp": "now"}
    await manager.edit(CONFIGURATION, name, metadata=going)
    (approval,) = listed(manager.ctx.find(CONFIGURATION, name))
    await manager.edit(CONFIGURATION, name, metadata={"annotations": pasted(approval)})
    assert not manager.ctx.all(CONFIGURATION)
