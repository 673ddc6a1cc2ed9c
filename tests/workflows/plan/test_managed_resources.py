"""What a plan says about managed resources."""

import asyncio
import base64
import re

import pytest

from sailplane.api.objects import Ref
from sailplane.api.redaction import HIDDEN
from sailplane.api.safety.destruction import APPROVE_REPLACEMENT
from sailplane.formats.unknown import SHOWN
from sailplane.managed.annotations import ADOPT, EXTERNAL_NAME
from sailplane.managed.contract import ExternalState
from sailplane.workflows.plan import printing
from tests.support import objects as k
from tests.workflows.plan.cluster import actions, fields, manifest, unknown

DISK = manifest("Disk", "d", size=1, zone="a")
BIGGER = manifest("Disk", "d", size=2, zone="a")
PASSWORD = {"passwordSecretRef": {"namespace": "default", "name": "pw", "key": "k"}}


def text(plan):
    return [line for _, line in printing.lines(plan)]


async def test_an_unchanged_resource_is_no_change(cluster):
    cluster.reconciled(DISK)
    plan = await cluster.plan(DISK)
    assert actions(plan) == [("none", "Disk d")] and text(plan) == ["No changes."]


async def test_a_reference_to_a_new_resource_is_known_only_later(cluster):
    plan = await cluster.plan(manifest("Server", "s", diskIdRef={"name": "d"}), DISK)
    assert actions(plan) == [("create", "Server s"), ("create", "Disk d")] and not plan.unknown
    assert fields(plan.changes[0].fields) == {"diskId": (None, SHOWN)}
    assert fields(plan.changes[1].fields) == {"size": (None, 1), "zone": (None, "a")}


@pytest.mark.looptime
async def test_a_selector_waits_for_the_preview_of_a_new_sibling(cluster):
    async def slowly(desired, observe=cluster.cloud.observe):
        await asyncio.sleep(1)
        return await observe(desired)

    cluster.cloud.observe = slowly
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "x", "uid": "1", "controller": True}
    both = manifest("Server", "s", diskIdSelector={"matchControllerRef": True}), DISK
    plan = await cluster.plan(
        *(each | {"metadata": each["metadata"] | {"ownerReferences": [owner]}} for each in both)
    )
    assert not plan.unknown and fields(plan.changes[0].fields)["diskId"] == (None, SHOWN)


async def test_an_id_that_the_provider_predicts_reaches_those_who_refer_to_it(cluster):
    cluster.cloud.predicted = ExternalState("d", {"id": "id-d"}, connection_details={"url": b"there"})
    disk = manifest("Disk", "d", spec={"writeConnectionSecretToRef": {"namespace": "default", "name": "c"}})
    plan = await cluster.plan(disk, manifest("Server", "s", diskIdSelector={"matchLabels": {}}))
    assert actions(plan) == [("create", "Disk d"), ("create", "Server s")]
    assert fields(plan.changes[0].fields) == {"status.atProvider.id": (None, "id-d")}
    assert fields(plan.changes[1].fields)["diskId"] == (None, "id-d")


@pytest.mark.parametrize(("exists", "action"), [(False, "create"), (True, "none")])
async def test_a_reference_to_nothing_leaves_the_plan_incomplete(cluster, exists, action):
    server = manifest("Server", "s", diskIdRef={"name": "lost"})
    cluster.add(*([server] if exists else []))
    plan = await cluster.plan(server)
    assert actions(plan) == [(action, "Server s")] and "lost" in unknown(plan)


async def test_drift_is_told_apart_from_what_the_files_change(cluster):
    cluster.reconciled(manifest("Server", "s", size=1, diskId="a"))
    cluster.cloud.resources["s"]["diskId"] = "b"
    plan = await cluster.plan(manifest("Server", "s", size=2, diskId="a"))
    (change,) = plan.changes
    assert (fields(change.fields), fields(change.drift)) == ({"size": (1, 2)}, {"diskId": ("b", "a")})
    assert text(plan)[:2] == ["~ Server s: update", "    spec.forProvider.size: 1 => 2"]


async def test_a_difference_that_the_files_remove_is_no_drift(cluster):
    cluster.reconciled(manifest("Server", "s", size=1, diskId="a"))
    cluster.cloud.resources["s"] |= {"size": 2, "diskId": "b"}
    plan = await cluster.plan(manifest("Server", "s", size=2, diskId="a"))
    assert fields(plan.changes[0].drift) == {"diskId": ("b", "a")}


async def test_a_live_object_can_be_planned_without_a_file(cluster):
    cluster.reconciled(DISK)
    cluster.cloud.resources["d"]["size"] = 5
    assert text(await cluster.plan(only=[Ref.of(DISK)]))[:3] == [
        "Changed outside Sailplane (in the cloud => as wanted):",
        "~ Disk d",
        "    spec.forProvider.size: 5 => 1",
    ]


async def test_a_resource_that_has_vanished_is_created_again(cluster):
    cluster.reconciled(DISK)
    cluster.cloud.resources.clear()
    (change,) = (await cluster.plan(DISK)).changes
    assert (change.action, change.notes) == ("create", ["The resource no longer exists in the cloud."])


async def test_a_replacement_is_blocked_until_it_is_approved(cluster):
    cluster.reconciled(DISK)
    plan = await cluster.plan(manifest("Disk", "d", size=1, zone="b"))
    assert actions(plan) == [("blocked", "Disk d")]
    assert '    spec.forProvider.zone: "a" => "b" (needs a replacement)' in text(plan)
    approval = {APPROVE_REPLACEMENT: re.search(rf"{APPROVE_REPLACEMENT}=(\w+)", plan.changes[0].notes[0])[1]}
    plan = await cluster.plan(manifest("Disk", "d", annotations=approval, size=1, zone="b"))
    assert actions(plan) == [("delete", "Disk d"), ("create", "Disk d")]


@pytest.mark.parametrize(
    ("more", "action"),
    [({}, "blocked"), ({"annotations": {ADOPT: "true"}}, "adopt")],
)
async def test_a_resource_that_exists_is_adopted_only_on_request(cluster, more, action):
    cluster.cloud.resources["d"] = {"size": 1}
    assert actions(await cluster.plan(manifest("Disk", "d", size=1, **more))) == [(action, "Disk d")]


async def test_an_observer_creates_nothing_in_the_cloud(cluster):
    cluster.cloud.resources["d"] = {"size": 1}
    (change,) = (await cluster.plan(manifest("Disk", "d", spec={"managementPolicies": ["Observe"]}))).changes
    assert (change.action, change.in_cloud) == ("create", False)
    assert change.notes == ["The resource exists already, and is only taken up."]


async def test_an_edit_of_a_paused_resource_stays_in_kubernetes(cluster):
    cluster.reconciled(DISK, annotations={"crossplane.io/paused": "true"})
    (change,) = (await cluster.plan(BIGGER)).changes
    assert (change.action, change.in_cloud, fields(change.fields)) == ("update", False, {"size": (1, 2)})


async def test_a_change_that_the_provider_would_refuse_is_blocked(cluster):
    cluster.cloud.errors["dry_run"] = "too big"
    (change,) = (await cluster.plan(DISK)).changes
    assert change.action == "blocked" and "too big" in change.notes[0]


async def test_a_cloud_that_fails_leaves_the_plan_incomplete(cluster):
    cluster.cloud.errors["observe"] = "throttled"
    assert "throttled" in unknown(await cluster.plan(DISK))


async def test_without_credentials_the_stored_state_is_compared(cluster):
    cluster.reconciled(manifest("Disk", "d", size=1, token="old-token"))
    cluster.cloud.errors["connect"] = "no credentials"
    plan = await cluster.plan(manifest("Disk", "d", size=2, token="new-token"), manifest("Disk", "new"))
    assert actions(plan) == [("update", "Disk d"), ("create", "Disk new")]
    assert fields(plan.changes[0].fields) == {"size": (1, 2), "token": (HIDDEN, HIDDEN)}
    assert "no credentials" in plan.drift_unchecked[0].reason
    assert "has not checked it" in plan.changes[1].notes[0]


async def test_without_a_refresh_drift_is_said_to_be_unchecked(cluster):
    cluster.reconciled(DISK)
    cluster.cloud.resources.clear()
    plan = await cluster.plan(DISK, refresh=False)
    assert text(plan)[-1] == "The files match the stored state. Drift is unchecked."


async def test_without_a_refresh_a_new_external_name_is_unknown(cluster):
    cluster.reconciled(DISK)
    plan = await cluster.plan(manifest("Disk", "d", annotations={EXTERNAL_NAME: "e"}), refresh=False)
    assert "Its external name changes, so only the cloud can tell" in unknown(plan)


async def test_a_generated_password_is_no_change_of_its_own(cluster):
    plan = await cluster.plan(manifest("Server", "s", generatePassword=True, **PASSWORD))
    assert actions(plan) == [("create", "Server s")] and not plan.unknown


async def test_a_secret_that_the_caller_may_not_read_falls_back_to_the_stored_state(cluster):
    cluster.reconciled(server := manifest("Server", "s", **PASSWORD))
    cluster.forbidden.add("Secret")
    plan = await cluster.plan(server)
    assert not plan.unknown and "you may not read Secret" in plan.drift_unchecked[0].reason


def following(name, disk):
    return manifest("Server", name, size=1, diskIdRef={"name": disk, "policy": {"resolve": "Always"}})


async def test_a_stuck_or_drifted_resource_that_the_change_cannot_reach_stays_out_of_the_plan(cluster):
    for each in (DISK, manifest("Disk", "theirs", size=1), following("drifted", "theirs")):
        cluster.reconciled(each)
    cluster.cloud.resources["drifted"]["size"] = 2
    cluster.add(following("stuck", "lost"))
    plan = await cluster.plan(BIGGER)
    assert actions(plan) == [("update", "Disk d")] and not plan.unknown


async def test_a_resource_that_only_shares_a_name_with_a_changed_secret_stays_out_of_the_plan(cluster):
    cluster.add(
        k.make("v1", "Secret", "lost", "default"), manifest("Server", "s", diskIdRef={"name": "lost"})
    )
    plan = await cluster.plan(k.make("v1", "Secret", "lost", stringData={"k": "new-password"}))
    assert actions(plan) == [("update", "Secret default/lost")] and not plan.unknown


async def test_a_resource_that_follows_a_changed_one_is_planned(cluster):
    cluster.reconciled(DISK)
    cluster.reconciled(following("s", "d"))
    plan = await cluster.plan(BIGGER)
    assert actions(plan) == [("update", "Disk d"), ("update", "Server s")]


async def test_without_a_refresh_a_resource_that_names_a_changed_secret_is_unchecked_and_unknown(cluster):
    cluster.add(k.make("v1", "Secret", "pw", "default", data={"k": base64.b64encode(b"old-one").decode()}))
    cluster.reconciled(manifest("Server", "user", size=1, **PASSWORD))
    plan = await cluster.plan(k.make("v1", "Secret", "pw", stringData={"k": "new-password"}), refresh=False)
    assert [each.subject for each in (*plan.drift_unchecked, *plan.unknown)] == ["Server user"] * 2


async def test_a_changed_secret_is_hidden_and_the_resources_that_name_it_are_planned(cluster):
    secret = k.make("v1", "Secret", "pw", "default", data={"k": base64.b64encode(b"old-password").decode()})
    cluster.add(secret)
    for name, parameters in (("user", PASSWORD), ("other", {})):
        cluster.reconciled(manifest("Server", name, size=1, **parameters))
        cluster.cloud.resources[name]["size"] = 2
    plan = await cluster.plan(k.make("v1", "Secret", "pw", stringData={"k": "new-password"}))
    assert actions(plan) == [("update", "Secret default/pw"), ("update", "Server user")]
    assert fields(plan.changes[0].fields) == {"data.k": (HIDDEN, HIDDEN)}


@pytest.mark.parametrize(("exists", "action"), [(False, "create"), (True, "update")])
async def test_a_kind_of_another_provider_shows_the_objects_own_difference(cluster, exists, action):
    cluster.add(*([manifest("Foreign", "f", size=1)] if exists else []))
    (change,) = (await cluster.plan(manifest("Foreign", "f", size=2))).changes
    assert (change.action, change.in_cloud, fields(change.fields)["size"][1]) == (action, False, 2)
    assert "not built in" in change.notes[0]


async def test_an_edit_of_an_object_that_is_being_deleted_is_unknown(cluster):
    cluster.reconciled(DISK, deletionTimestamp="2026-01-01T00:00:00Z")
    assert unknown(await cluster.plan(BIGGER)) == "Disk d: It is being deleted."
