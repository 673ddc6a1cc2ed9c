"""The approvals that a plan lists with the changes that wait for them."""

import pytest

from sailplane.api.objects import Ref
from sailplane.api.safety.destruction import APPROVE_DELETION, APPROVE_REPLACEMENT
from sailplane.api.safety.protection import PROTECT
from sailplane.formats.patches import merged
from sailplane.managed.annotations import ADOPT, CREATE_INTERRUPTED, CREATE_PENDING, FINALIZER, VANISHED
from tests.support.definitions import EARLY
from tests.workflows.plan.cluster import API, actions, manifest, unknown
from tests.workflows.plan.test_composites import DISK as COMPOSED_DISK
from tests.workflows.plan.test_composites import composing, of_kind, request, widget, with_widget

DISK = manifest("Disk", "d", size=1, zone="a")
MOVED = manifest("Disk", "d", size=1, zone="b")
SERVER = COMPOSED_DISK | {"name": "server", "base": COMPOSED_DISK["base"] | {"kind": "Server"}}


def approved(obj, change):
    (approval,) = change.approvals
    assert approval.on == Ref.of(obj)
    return merged(obj, {"metadata": {"annotations": {approval.annotation: approval.value}}})


async def test_a_replacement_is_marked_and_its_approval_lets_it_go_ahead(cluster):
    cluster.reconciled(DISK)
    (blocked,) = (await cluster.plan(MOVED)).changes
    assert blocked.replacement and blocked.approvals[0].annotation == APPROVE_REPLACEMENT
    plan = await cluster.plan(approved(MOVED, blocked))
    found = [(each.action, each.replacement, each.approvals) for each in plan.changes]
    assert found == [("delete", True, []), ("create", True, [])]


@pytest.mark.parametrize(
    "obstacle",
    [{"metadata": {"annotations": {PROTECT: "true"}}}, {"spec": {"deletionPolicy": "Orphan"}}],
)
async def test_no_approval_is_offered_for_a_replacement_that_it_would_not_allow(cluster, obstacle):
    cluster.reconciled(DISK)
    (change,) = (await cluster.plan(merged(MOVED, obstacle))).changes
    assert (change.action, change.replacement, change.approvals) == ("blocked", True, [])


async def test_an_immutable_field_is_no_replacement_where_nothing_is_updated(cluster):
    cluster.reconciled(DISK)
    plan = await cluster.plan(
        merged(MOVED, {"spec": {"managementPolicies": ["Observe", "Create", "Delete"]}})
    )
    assert not any(each.replacement for each in plan.changes)


async def test_an_adoption_is_offered_unless_the_object_forbids_it(cluster):
    cluster.cloud.resources["d"] = {"size": 1, "zone": "a"}
    (blocked,) = (await cluster.plan(DISK)).changes
    assert actions(await cluster.plan(approved(DISK, blocked))) == [("adopt", "Disk d")]
    (forbidden,) = (await cluster.plan(manifest("Disk", "d", annotations={ADOPT: "false"}))).changes
    assert (forbidden.action, forbidden.approvals) == ("blocked", [])


@pytest.mark.parametrize("is_noticed", [True, False])
async def test_a_vanished_resource_has_an_approval_once_its_controller_has_noticed(cluster, is_noticed):
    disk = merged(DISK, {"metadata": {"annotations": {PROTECT: "true"}}})
    own = {"crossplane.io/external-name": "d", VANISHED: EARLY}
    if is_noticed:
        cluster.add(merged(disk, {"metadata": {"annotations": own, "finalizers": [FINALIZER]}}))
    else:
        cluster.reconciled(disk)
        cluster.cloud.resources.clear()
    (blocked,) = (await cluster.plan(disk)).changes
    assert (blocked.action, bool(blocked.approvals)) == ("blocked", is_noticed)
    if is_noticed:
        assert actions(await cluster.plan(approved(disk, blocked))) == [("create", "Disk d")]


async def test_a_held_resource_is_approved_on_its_xr(cluster):
    with_widget(cluster)
    held = of_kind(await cluster.plan(composing(SERVER)), "Disk")
    assert held.approvals[0].annotation == APPROVE_DELETION
    plan = await cluster.plan(composing(SERVER), approved(widget(), held))
    assert of_kind(plan, "Disk").action == "delete"


async def test_a_held_resource_beneath_a_claim_is_approved_on_the_claim(cluster):
    with_widget(
        cluster, {"claimRef": {"apiVersion": API, "kind": "Request", "namespace": "default", "name": "r"}}
    )
    cluster.add(
        merged(request(), {"spec": {"resourceRef": {"apiVersion": API, "kind": "Widget", "name": "w"}}})
    )
    held = of_kind(await cluster.plan(composing(SERVER)), "Disk")
    plan = await cluster.plan(composing(SERVER), approved(request(), held))
    assert of_kind(plan, "Disk").action == "delete"


@pytest.mark.parametrize("refresh", [True, False])
@pytest.mark.parametrize("kind", ["Disk", "Server"])
async def test_a_create_that_is_under_way_is_not_said_to_have_broken_off(cluster, kind, refresh):
    obj = manifest(kind, "d", size=1)
    cluster.add(
        merged(obj, {"metadata": {"annotations": {CREATE_PENDING: EARLY}, "finalizers": [FINALIZER]}})
    )
    plan = await cluster.plan(obj, refresh=refresh)
    assert "Its create is under way" in unknown(plan) and actions(plan) == [("none", f"{kind} d")]


async def test_a_create_that_the_controller_found_broken_off_is_said_to_be(cluster):
    marks = {CREATE_PENDING: EARLY, CREATE_INTERRUPTED: "2999-01-01T00:00:00Z"}
    cluster.add(merged(DISK, {"metadata": {"annotations": marks, "finalizers": [FINALIZER]}}))
    assert "A create broke off" in unknown(await cluster.plan(DISK))
