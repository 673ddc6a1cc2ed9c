"""What a plan says about deletions."""

import pytest

from sailplane.api.kinds import CLUSTER_USAGE
from sailplane.api.packages import PARENT_LABEL
from sailplane.api.safety.data import HOLDS_DATA
from sailplane.api.safety.protection import PROTECT, PROTECTED_BY
from sailplane.api.usages import IN_USE
from sailplane.composition.claims import decide as claims
from sailplane.composition.definitions.deletion_guard import GUARD
from sailplane.formats.unknown import SHOWN
from sailplane.managed.annotations import EXTERNAL_NAME
from sailplane.managed.contract import Account
from sailplane.managed.fields.record import FieldRecord, Resolved, digest
from sailplane.managed.provider_configs import usage as provider_configs
from sailplane.managed.references.digests import ref_digest
from sailplane.packages.types import PROVIDER_FINALIZER
from sailplane.protection import decide as usages
from tests.composition.widgets import GROUP, stored
from tests.support import objects as k
from tests.support.definitions import (
    CLAIM_CRD,
    EARLY,
    ESTABLISHED,
    PACKAGE,
    XR_CRD,
    XRD,
    approval_in,
    approved,
    changed,
    family,
    thing,
)
from tests.support.registry import crd
from tests.workflows.plan.cluster import API, actions, fields, managed_crd, manifest, unknown
from tests.workflows.plan.test_composites import composing, widget, with_widget

DISK = manifest("Disk", "d")
SERVER = {"name": "server", "base": {"apiVersion": API, "kind": "Server", "spec": {"forProvider": {}}}}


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
    assert (change.action, change.in_cloud, change.deletion) == (action, True, action == "blocked")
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
    assert change.notes == ["Deletion waits for the objects that still use this resource: Server s."]
    assert actions(await cluster.plan(DISK, server, delete=True)) == [
        ("delete", "Disk d"),
        ("delete", "Server s"),
    ]


async def test_deleting_the_last_user_lets_a_waiting_deletion_go_on(cluster):
    cluster.reconciled(DISK, deletionTimestamp=EARLY)
    cluster.reconciled(manifest("Disk", "going-anyway"), deletionTimestamp=EARLY)
    cluster.reconciled(manifest("Disk", "stuck", spec={"managementPolicies": []}), deletionTimestamp=EARLY)
    cluster.reconciled(server := manifest("Server", "s", diskIdRef={"name": "d"}, diskId="id-d"))
    plan = await cluster.plan(server, delete=True)
    assert actions(plan) == [("delete", "Server s"), ("delete", "Disk d")]
    assert plan.changes[1].in_cloud and "began earlier" in plan.changes[1].notes[0]


@pytest.mark.parametrize(
    ("before", "edit", "goes_on"),
    [
        ({"diskIdRef": {"name": "d"}}, {"diskIdRef": {"name": "other"}}, True),
        ({}, {"diskId": "other"}, True),
        ({"diskIdRef": {"name": "d"}}, {"spec": {"managementPolicies": ["Observe"]}}, True),
        ({"diskIdRef": {"name": "d"}}, {"diskIdRef": {"name": "absent"}}, False),
        ({"diskIdRef": {"name": "d"}}, {"size": 2}, False),
    ],
)
async def test_an_edit_of_the_last_user_lets_a_waiting_deletion_go_on(cluster, before, edit, goes_on):
    cluster.reconciled(DISK, deletionTimestamp=EARLY)
    cluster.reconciled(manifest("Disk", "other"))
    # The record says that the controller took the ID from the reference.
    taken = {"spec.forProvider.diskId": Resolved(digest("id-d"), ref_digest([{"name": "d"}]), "", "x")}
    server = manifest("Server", "s", diskId="id-d" if before else "d", **before)
    cluster.reconciled(FieldRecord().edited(resolved=taken).onto(server) if before else server)
    plan = await cluster.plan(manifest("Server", "s", **edit))
    assert (("delete", "Disk d") in actions(plan)) == goes_on


async def test_deleting_the_last_resource_lets_its_config_and_provider_go(cluster):
    _, config = with_provider(cluster, deletionTimestamp=EARLY)
    config["metadata"]["deletionTimestamp"] = EARLY
    plan = await cluster.plan(DISK, delete=True)
    assert actions(plan) == [
        ("delete", each) for each in ("Disk d", "Provider cloud", "ProviderConfig default")
    ]


async def test_users_that_cannot_be_listed_leave_the_plan_incomplete(cluster):
    cluster.reconciled(DISK)
    cluster.forbidden.add("Server")
    plan = await cluster.plan(DISK, delete=True)
    assert actions(plan) == [("delete", "Disk d")]
    assert "Whether something still uses it is not known" in unknown(plan)


def usage(of, by=None, *, name="u", labels=None, **spec):
    """A ClusterUsage as its controller leaves it."""
    for role, obj in (("of", of), ("by", by)):
        if obj:
            named = {"name": obj["metadata"]["name"]}
            spec[role] = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "resourceRef": named}
    owners = (
        [{"apiVersion": API, "kind": by["kind"], "name": by["metadata"]["name"], "uid": "x"}] if by else []
    )
    made = k.make(CLUSTER_USAGE.api_version, CLUSTER_USAGE.kind, name, spec=spec)
    return stored(made, name, finalizers=[usages.FINALIZER], ownerReferences=owners, labels=labels or {})


@pytest.mark.parametrize("replays", [True, False])
async def test_a_usage_blocks_a_deletion_until_its_user_has_gone(cluster, replays):
    cluster.reconciled(DISK, labels={IN_USE: "true"})
    cluster.reconciled(user := manifest("Disk", "user"))
    cluster.add(usage(DISK, user, replayDeletion=replays))
    (change,) = (await cluster.plan(DISK, delete=True)).changes
    assert change.notes == ["This resource is in-use by 1 usage(s): ClusterUsage u (by Disk user)."]
    plan = await cluster.plan(DISK, user, delete=True)
    assert actions(plan) == [("delete", "Disk d"), ("delete", "Disk user"), ("delete", "ClusterUsage u")]
    assert ("must be asked for again" in str(plan.changes[0].notes)) is not replays


async def test_deleting_a_user_replays_a_deletion_that_was_refused_earlier(cluster):
    cluster.reconciled(DISK, labels={IN_USE: "true"}, annotations={usages.ATTEMPT: "Background"})
    cluster.reconciled(user := manifest("Disk", "user"))
    cluster.add(usage(DISK, user, replayDeletion=True))
    assert ("delete", "Disk d") in actions(await cluster.plan(user, delete=True))


async def test_the_cloud_is_asked_as_the_controller_would_ask_it(cluster, monkeypatch):
    cluster.reconciled(DISK)

    async def read_only():
        return Account("", read_only="its ProviderConfig")

    with monkeypatch.context() as patch:
        patch.setattr(cluster.cloud, "account", read_only)
        (change,) = (await cluster.plan(DISK, delete=True)).changes
    assert change.action == "blocked" and "Read-only" in change.notes[0]
    del cluster.cloud.resources["d"]
    (change,) = (await cluster.plan(DISK, delete=True)).changes
    assert (change.action, change.in_cloud) == ("delete", False)


@pytest.mark.parametrize(("refresh", "reason"), [(False, "--no-refresh"), (True, "no credentials")])
async def test_without_the_cloud_the_resource_is_taken_to_exist(cluster, refresh, reason):
    cluster.reconciled(DISK)
    cluster.cloud.errors["connect"] = "no credentials"
    plan = await cluster.plan(DISK, delete=True, refresh=refresh)
    assert plan.changes[0].in_cloud and reason in plan.drift_unchecked[0].reason and not plan.unknown


async def test_a_namespace_takes_its_contents_along(cluster):
    cluster.add(namespace := k.make("v1", "Namespace", "team"))
    with_claim(cluster)
    cluster.add(k.make("v1", "Secret", "s", "team"), k.make("v1", "Secret", "s", "other"))
    plan = await cluster.plan(namespace, delete=True)
    titles = ["Namespace team", "Request team/a", "Secret team/s", "Widget a", "Volume a"]
    assert actions(plan) == [("delete", each) for each in titles] and not plan.unknown
    cluster.forbidden.add("Secret")
    assert "of the kinds Secret is deleted too" in unknown(await cluster.plan(namespace, delete=True))


async def test_a_namespace_waits_for_what_is_protected_in_it(cluster):
    cluster.add(
        namespace := k.make("v1", "Namespace", "team"), default := k.make("v1", "Namespace", "default")
    )
    with_claim(cluster, claim={"annotations": {PROTECT: "true"}})
    cluster.add(k.make("v1", "Secret", "s", "default"))
    assert actions(await cluster.plan(namespace, default, delete=True)) == [
        ("blocked", "Namespace team"),
        ("blocked", "Namespace default"),
        ("blocked", "Request team/a"),
    ]


def with_provider(cluster, **metadata):
    """The Provider of Disks and their ProviderConfig, as their controllers leave them."""
    provider = next(each for each in cluster.objects if each["kind"] == "Provider")
    provider["metadata"] |= {"finalizers": [PROVIDER_FINALIZER], **metadata}
    configs = stored(crd(GROUP, "ProviderConfig"), "configs") | ESTABLISHED
    configs["spec"]["names"]["categories"] = ["providerconfig"]
    for each in (cluster.cloud.crds[0], configs):
        each["metadata"]["annotations"] = {"sailplane.dev/provider": "cloud"}
    cluster.add(
        configs, config := thing("ProviderConfig", "default", finalizers=[provider_configs.FINALIZER])
    )
    cluster.reconciled(DISK)
    return provider, config


async def test_a_provider_and_its_config_wait_for_their_resources(cluster):
    provider, config = with_provider(cluster)
    plan = await cluster.plan(provider, config, delete=True)
    assert actions(plan) == [("blocked", "Provider cloud"), ("blocked", "ProviderConfig default")]
    assert all("Disk d" in each.notes[0] for each in plan.changes)
    plan = await cluster.plan(provider, config, DISK, delete=True)
    assert [each.action for each in plan.changes] == ["delete"] * 3 and not plan.unknown


async def test_a_providers_own_protection_ends_with_its_resources(cluster):
    provider, config = with_provider(cluster, labels={IN_USE: "true"})
    cluster.add(usage(provider, labels={"crossplane.io/provider-protection": "true", PARENT_LABEL: "cloud"}))
    assert actions(await cluster.plan(provider, delete=True)) == [("blocked", "Provider cloud")]
    plan = await cluster.plan(provider, config, DISK, delete=True)
    assert [each.action for each in plan.changes] == ["delete"] * 3


async def test_a_crd_takes_its_objects_along_once_that_is_approved(cluster):
    cluster.reconciled(DISK)
    plan = await cluster.plan(disks := cluster.cloud.crds[0], delete=True)
    assert [each.action for each in plan.changes] == ["blocked", "delete"] and plan.changes[0].approvals
    cluster.objects[0] = approved(disks, plan.changes[0].notes[0].rstrip("."))
    assert [each.action for each in (await cluster.plan(disks, delete=True)).changes] == ["delete"] * 2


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
    claim = with_claim(cluster, claim={"annotations": {annotation: "true"}, "finalizers": [claims.FINALIZER]})
    assert actions(await cluster.plan(claim, delete=True)) == [("blocked", "Request team/a")]


async def test_protection_that_a_parent_no_longer_has_blocks_nothing(cluster):
    claim = with_claim(cluster, xr={"annotations": {"sailplane.dev/protected-by": "Request team/a"}})
    assert {each.action for each in (await cluster.plan(claim, delete=True)).changes} == {"delete"}


async def test_a_configuration_that_takes_data_along_needs_an_approval(cluster):
    with_claim(cluster)
    blocked, *others = (await cluster.plan(PACKAGE, delete=True)).changes
    assert blocked.action == "blocked" and "Volume a" in blocked.notes[0]
    assert {each.kind for each in others} == {XRD["kind"], "Request", "Widget", "Volume"}
    assert all("only once the deletion of the Configuration platform" in each.notes[-1] for each in others)
    assert [each.value for each in blocked.approvals] == [approval_in(blocked.notes[0].rstrip("."))]
    cluster.objects[cluster.objects.index(PACKAGE)] = approved(PACKAGE, blocked.notes[0].rstrip("."))
    assert {each.action for each in (await cluster.plan(PACKAGE, delete=True)).changes} == {"delete"}


async def test_an_xrd_needs_no_approval_for_the_claims_that_are_deleted_with_it(cluster):
    plan = await cluster.plan(XRD, with_claim(cluster), delete=True)
    assert {each.action for each in plan.changes} == {"delete"}


@pytest.mark.parametrize(("policy", "action"), [("Background", "delete"), ("Foreground", "blocked")])
async def test_nothing_beneath_an_xr_that_a_usage_holds_is_deleted(cluster, policy, action):
    claim = with_claim(cluster, xr={"labels": {IN_USE: "true"}})
    claim["spec"]["compositeDeletePolicy"] = policy
    cluster.add(usage(thing("Widget", "a"), reason="kept"))
    assert actions(await cluster.plan(claim, delete=True)) == [
        (action, "Request team/a"),
        ("blocked", "Widget a"),
    ]


async def test_an_xr_waits_for_a_resource_that_cannot_go(cluster):
    plan = await cluster.plan(with_claim(cluster, part={"annotations": {PROTECT: "true"}}), delete=True)
    assert actions(plan) == [("delete", "Request team/a"), ("blocked", "Widget a"), ("blocked", "Volume a")]


async def test_an_xr_waits_for_a_resource_that_is_being_deleted_already(cluster):
    plan = await cluster.plan(with_claim(cluster, part={"deletionTimestamp": EARLY}), delete=True)
    assert actions(plan) == [("delete", "Request team/a"), ("delete", "Widget a")]


async def test_deleting_a_usage_lets_a_deletion_go_on_that_it_has_held_up(cluster):
    with_claim(cluster, xr={"deletionTimestamp": EARLY}, part={"labels": {IN_USE: "true"}})
    cluster.add(holder := usage(thing("Volume", "a"), reason="kept"))
    assert actions(await cluster.plan(holder, delete=True)) == [
        ("delete", "ClusterUsage u"),
        ("delete", "Widget a"),
        ("delete", "Volume a"),
    ]


async def test_an_xr_that_orphans_takes_nothing_along(cluster):
    with_claim(
        cluster, claim={"deletionTimestamp": EARLY}, xr={"deletionTimestamp": EARLY, "finalizers": ["orphan"]}
    )
    assert actions(await cluster.plan(thing("Widget", "a"), delete=True)) == [("delete", "Widget a")]


async def test_what_its_parent_still_wants_is_deleted_and_made_again(cluster):
    with_claim(cluster)
    plan = await cluster.plan(thing("Widget", "a"), delete=True)
    assert actions(plan)[:2] == [("delete", "Widget a"), ("create", "Widget a")]
    assert ("delete", "Volume a") in actions(plan)


async def test_a_guarded_xrd_is_refused_while_it_has_xrs(cluster):
    claim = with_claim(cluster)
    cluster.objects[cluster.objects.index(XRD)] = changed(XRD, annotations={GUARD: "true"})
    assert [each.action for each in (await cluster.plan(XRD, delete=True)).changes] == ["blocked"]
    assert {each.action for each in (await cluster.plan(XRD, claim, delete=True)).changes} == {"delete"}


async def test_an_xrd_with_a_protected_claim_takes_nothing_along(cluster):
    with_claim(cluster, claim={"annotations": {PROTECT: "true"}})
    (change,) = (await cluster.plan(XRD, delete=True)).changes
    assert change.action == "blocked" and not change.approvals


async def test_a_resource_that_cannot_be_read_leaves_the_plan_incomplete(cluster):
    claim = with_claim(cluster)
    cluster.forbidden.add("Volume")
    plan = await cluster.plan(claim, delete=True)
    assert ("delete", "Widget a") in actions(plan) and "Volume a cannot be read" in unknown(plan)


async def test_a_dropped_resource_that_a_usage_holds_stays(cluster):
    with_widget(cluster)
    cluster.cloud.crds[0]["metadata"]["annotations"] = {HOLDS_DATA: "false"}
    cluster.objects[-1]["metadata"]["labels"] = {IN_USE: "true"}
    cluster.add(usage(cluster.objects[-1], reason="kept"))
    plan = await cluster.plan(composing(SERVER))
    assert ("blocked", "Disk w-disk") in actions(plan) and not plan.unknown


async def test_a_composed_resource_that_is_deleted_by_hand_loses_its_data(cluster):
    with_widget(cluster)
    plan = await cluster.plan(manifest("Disk", "w-disk"), delete=True)
    assert [(each.action, each.in_cloud) for each in plan.changes] == [("delete", True), ("create", True)]


@pytest.mark.parametrize(
    ("kind", "said"), [("Composition", "plain does not exist"), ("Function", "f is not installed")]
)
async def test_deleting_what_an_xr_still_uses_names_that_xr(cluster, kind, said):
    with_widget(cluster)
    used = next(each for each in cluster.objects if each["kind"] == kind)
    plan = await cluster.plan(used, delete=True)
    assert [each.action for each in plan.changes] == ["delete"]
    assert [each.subject for each in plan.unknown] == ["Widget w"] and said in unknown(plan)
    assert not (await cluster.plan(used, thing("Widget", "w"), delete=True)).unknown


async def test_lifting_an_xrs_protection_shows_on_its_resources(cluster):
    with_widget(cluster, annotations={PROTECT: "true"})
    cluster.objects[-1]["metadata"]["annotations"][PROTECTED_BY] = "Widget w"
    _, disk = (await cluster.plan(widget(annotations={PROTECT: "false"}))).changes
    assert fields(disk.fields) == {f"metadata.annotations[{PROTECTED_BY}]": ("Widget w", None)}


async def test_what_takes_a_value_from_a_resource_that_is_made_again_is_updated(cluster):
    with_widget(cluster)
    up = {"type": "ToCompositeFieldPath", "fromFieldPath": "status.atProvider.id", "toFieldPath": "status.id"}
    down = {"fromFieldPath": "status.id", "toFieldPath": "spec.forProvider.note"}
    disk = {"name": "disk", "base": manifest("Disk", "w-disk", size=1), "patches": [up]}
    cluster.objects = [each for each in cluster.objects if each["kind"] != "Composition"]
    cluster.add(composing(disk, SERVER | {"patches": [down]}))
    _, made, *others = (await cluster.plan(manifest("Disk", "w-disk"), delete=True)).changes
    assert (made.action, fields(made.fields)) == ("create", {"size": (None, 1)})
    assert [fields(each.fields) for each in others if each.kind == "Server"] == [{"note": (None, SHOWN)}]


async def test_an_xr_that_its_claim_makes_again_composes_new_resources(cluster):
    named = {"apiVersion": API, "kind": "Request", "namespace": "default", "name": "r"}
    with_widget(cluster, {"claimRef": named})
    cluster.add(
        thing("Request", "r", "default", {"resourceRef": {"apiVersion": API, "kind": "Widget", "name": "w"}})
    )
    plan = await cluster.plan(widget(), delete=True)
    assert actions(plan)[:2] == [("delete", "Widget w"), ("create", "Widget w")] and not plan.unknown
    assert {("delete", "Disk w-disk"), ("create", "Disk w-*")} < set(actions(plan))
