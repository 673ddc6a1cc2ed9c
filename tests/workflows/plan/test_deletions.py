"""What a plan says about deletions."""

import pytest

from sailplane.api.kinds import CLUSTER_USAGE
from sailplane.api.safety.protection import PROTECT
from sailplane.api.usages import IN_USE
from sailplane.managed.annotations import EXTERNAL_NAME
from tests.support import objects as k
from tests.support.definitions import CLAIM_CRD, PACKAGE, XR_CRD, XRD, approved, family
from tests.workflows.plan.cluster import API, actions, managed_crd, manifest, unknown

DISK = manifest("Disk", "d")


@pytest.mark.parametrize(
    ("spec", "annotations", "action", "note"),
    [
        ({}, {}, "delete", ""),
        ({"deletionPolicy": "Orphan"}, {}, "orphan", ""),
        ({"managementPolicies": ["Observe"]}, {}, "orphan", ""),
        ({}, {PROTECT: "true"}, "blocked", "It is protected"),
        ({"deletionPolicy": "Orphan"}, {PROTECT: "true"}, "blocked", "It is protected"),
        ({}, {"crossplane.io/paused": "true"}, "blocked", "It is paused."),
        ({"managementPolicies": []}, {}, "blocked", "spec.managementPolicies is empty"),
        ({"managementPolicies": ["Delete"]}, {}, "blocked", "must include Observe"),
        ({}, {EXTERNAL_NAME: ""}, "blocked", "is gone although the resource exists"),
    ],
)
async def test_a_deletion_ends_as_the_driver_would_end_it(cluster, spec, annotations, action, note):
    cluster.reconciled(manifest("Disk", "d", spec=spec), annotations=annotations)
    (change,) = (await cluster.plan(DISK, delete=True)).changes
    assert (change.action, change.in_cloud) == (action, True)
    assert note in change.notes[0] if note else not change.notes


async def test_another_providers_resource_needs_no_external_name_to_be_deleted(cluster):
    cluster.reconciled(foreign := manifest("Foreign", "f"), annotations={EXTERNAL_NAME: ""})
    assert actions(await cluster.plan(foreign, delete=True)) == [("delete", "Foreign f")]


async def test_an_object_that_never_had_a_resource_is_deleted_in_kubernetes_only(cluster):
    cluster.add(DISK)
    (change,) = (await cluster.plan(DISK, delete=True)).changes
    assert (change.action, change.in_cloud) == ("delete", False)


async def test_deleting_what_does_not_exist_is_no_change(cluster):
    plan = await cluster.plan(DISK, manifest("Unheard", "u"), delete=True)
    assert not (plan.changes or plan.unknown)


async def test_a_resource_waits_for_those_that_refer_to_it(cluster):
    cluster.reconciled(DISK)
    cluster.reconciled(server := manifest("Server", "s", diskIdRef={"name": "d"}, diskId="id-d"))
    (change,) = (await cluster.plan(DISK, delete=True)).changes
    assert change.notes == ["The deletion waits for the objects that still use it: Server s."]
    assert actions(await cluster.plan(DISK, server, delete=True)) == [
        ("delete", "Disk d"),
        ("delete", "Server s"),
    ]


async def test_users_that_cannot_be_listed_leave_the_plan_incomplete(cluster):
    cluster.reconciled(DISK)
    cluster.forbidden.add("Server")
    plan = await cluster.plan(DISK, delete=True)
    assert actions(plan) == [("delete", "Disk d")]
    assert "Whether something still uses it is not known" in unknown(plan)


async def test_a_usage_blocks_a_deletion_unless_its_user_goes_too(cluster):
    parties = {
        role: {"apiVersion": API, "kind": "Disk", "resourceRef": {"name": name}}
        for role, name in (("of", "d"), ("by", "user"))
    }
    cluster.add(k.make(CLUSTER_USAGE.api_version, CLUSTER_USAGE.kind, "u", spec=parties))
    cluster.reconciled(DISK, labels={IN_USE: "true"})
    cluster.reconciled(user := manifest("Disk", "user"))
    assert (await cluster.plan(DISK, delete=True)).changes[0].notes == ["It is in use, by ClusterUsage u."]
    assert {each.action for each in (await cluster.plan(DISK, user, delete=True)).changes} == {"delete"}


async def test_what_a_namespace_holds_is_unknown(cluster):
    cluster.add(namespace := k.make("v1", "Namespace", "team"))
    assert "What it holds is deleted too" in unknown(await cluster.plan(namespace, delete=True))


def with_claim(cluster, package=PACKAGE, **more):
    claim, xr, volume = family("a", **more)
    cluster.add(package, XRD, XR_CRD, CLAIM_CRD, managed_crd("Volume"), claim, xr, volume)
    return claim


async def test_a_claim_takes_its_composite_and_what_that_composes_along(cluster):
    plan = await cluster.plan(with_claim(cluster), delete=True)
    assert actions(plan) == [("delete", "Request team/a"), ("delete", "Widget a"), ("delete", "Volume a")]
    assert plan.changes[1].parent == "Request team/a"


@pytest.mark.parametrize("annotation", [PROTECT, "crossplane.io/paused"])
async def test_a_protected_or_paused_claim_takes_nothing_along(cluster, annotation):
    claim = with_claim(cluster, claim={"annotations": {annotation: "true"}})
    assert actions(await cluster.plan(claim, delete=True)) == [("blocked", "Request team/a")]


async def test_protection_that_a_parent_no_longer_has_blocks_nothing(cluster):
    claim = with_claim(cluster, xr={"annotations": {"sailplane.dev/protected-by": "Request team/a"}})
    assert {each.action for each in (await cluster.plan(claim, delete=True)).changes} == {"delete"}


async def test_a_configuration_that_takes_data_along_needs_an_approval(cluster):
    with_claim(cluster)
    blocked, *others = (await cluster.plan(PACKAGE, delete=True)).changes
    assert blocked.action == "blocked" and "Volume a" in blocked.notes[0]
    assert {each.kind for each in others} == {XRD["kind"], "Request", "Widget", "Volume"}
    cluster.objects[cluster.objects.index(PACKAGE)] = approved(PACKAGE, blocked.notes[0].rstrip("."))
    assert {each.action for each in (await cluster.plan(PACKAGE, delete=True)).changes} == {"delete"}


async def test_an_xrd_needs_no_approval_for_the_claims_that_are_deleted_with_it(cluster):
    plan = await cluster.plan(XRD, with_claim(cluster), delete=True)
    assert {each.action for each in plan.changes} == {"delete"}
