"""Whole reconciles: what is written to the object and to the cloud, and in which order."""

import re
from dataclasses import replace

import pytest
from prometheus_client import REGISTRY

from sailplane.api import writes
from sailplane.api.errors import Conflict, Forbidden, NotFound, Unreachable
from sailplane.api.objects import GVK, controller_of, finalizers_of
from sailplane.engine.sharding.shard import LeaseLost, checking_lease
from sailplane.errors import SailplaneError
from sailplane.managed import annotations as a
from sailplane.managed.contract import CreateFailed, ExternalState, SavedState, SecretInput
from sailplane.managed.lifecycle.stages import Reason
from tests.managed.cases import DATABASE, VOLUME, managing, new
from tests.managed.doubles import Bench, raising, secret, values_of

OUT = {"writeConnectionSecretToRef": {"name": "out", "namespace": "apps"}}


async def ready(obj=None, kind=VOLUME, others=()):
    bench = Bench(obj or new(forProvider={"size": 1}), kind, others)
    await bench.reconcile()
    assert bench.condition("Ready") == "Available"
    bench.seconds = 1000
    return bench


def stores(write, annotation):
    return isinstance(write, writes.Patch) and write.changes["metadata"]["annotations"].get(annotation)


def failing_once(bench, annotation, error, *, is_stored=False):
    """The first write of the annotation fails. With `is_stored`, only its response is lost."""

    def fail(write):
        if stores(write, annotation):
            bench.ctx.before_write = lambda _: None
            if is_stored:
                bench.edit(**write.changes)
            raise error

    bench.ctx.before_write = fail


async def test_one_reconcile_creates_a_resource_and_makes_its_object_ready():
    bench = Bench(new(forProvider={"size": 1}))
    result = await bench.reconcile()
    assert bench.cloud.resources == {"vol-1": {"size": 1}}
    assert bench.annotation(a.EXTERNAL_NAME) == "vol-1"
    assert bench.obj["status"]["atProvider"] == {"id": "vol-1", "size": 1}
    assert (bench.condition("Ready"), bench.condition("Synced")) == ("Available", "ReconcileSuccess")
    assert (result.requeue_after, result.failed) == (60, False)
    assert sum(isinstance(each, writes.SetStatus) for each in bench.ctx.writes) == 1


async def test_the_finalizer_and_the_intent_are_stored_before_the_create_is_sent():
    bench, seen = Bench(new()), []
    bench.cloud.during["create"] = lambda: seen.append(bench.obj)
    await bench.reconcile()
    assert finalizers_of(seen[0]) == [a.FINALIZER]
    assert a.CREATE_PENDING in seen[0]["metadata"]["annotations"]


async def test_a_resource_that_is_up_to_date_causes_no_write():
    bench = await ready(new(**OUT))
    bench.ctx.writes.clear()
    await bench.reconcile()
    assert (bench.ctx.writes, bench.cloud.calls) == ([], ["create"])


@pytest.mark.parametrize(("interval", "requeue_after", "failed"), [("5m", 300, False), ("soon", None, True)])
async def test_an_object_can_set_its_own_poll_interval(interval, requeue_after, failed):
    result = await Bench(new(annotations={"crossplane.io/poll-interval": interval})).reconcile()
    assert (result.requeue_after, result.failed) == (requeue_after, failed)


async def test_a_requested_reconcile_is_acknowledged_in_the_status():
    bench = await ready(new(annotations={"crossplane.io/reconcile-requested-at": "now"}))
    assert bench.obj["status"]["lastHandledReconcileAt"] == "now"


async def test_a_refused_create_is_recorded_and_sent_again():
    bench = Bench(new())
    bench.cloud.during["create"] = raising(CreateFailed("over quota"))
    assert (await bench.reconcile()).failed
    assert bench.annotation(a.CREATE_FAILED) and bench.condition("Synced", "message") == "over quota"
    bench.cloud.during.clear()
    await bench.reconcile()
    assert bench.condition("Ready") == "Available" and not bench.annotation(a.CREATE_FAILED)


async def test_a_failed_create_that_left_a_resource_records_its_name():
    bench = Bench(new())
    bench.cloud.during["create"] = raising(CreateFailed("not tagged", ExternalState("vol-9", {})))
    assert (await bench.reconcile()).failed
    assert bench.annotation(a.EXTERNAL_NAME) == "vol-9"
    assert bench.annotation(a.CREATE_SUCCEEDED) and bench.annotation(a.CREATE_FAILED)


async def test_a_create_with_an_unknown_outcome_is_not_sent_again():
    bench = Bench(new())
    bench.cloud.during["create"] = raising(SailplaneError("timed out"))
    await bench.reconcile()
    bench.seconds = 1000
    await bench.reconcile()
    assert bench.cloud.calls == ["create"]
    assert re.match("It is not known whether.*timed out$", bench.condition("Synced", "message"))


async def test_an_interrupted_create_under_a_users_name_is_sent_again_after_the_grace_period():
    bench = Bench(new(), DATABASE)
    bench.cloud.during["create"] = raising(SailplaneError("timed out"))
    await bench.reconcile()
    bench.cloud.during.clear()
    await bench.reconcile()
    assert bench.cloud.resources == {}
    bench.seconds = 31
    await bench.reconcile()
    assert list(bench.cloud.resources) == ["db"]


async def test_a_create_that_returns_no_name_stays_pending():
    bench = Bench(new())
    bench.cloud.extra = {"external_name": ""}
    await bench.reconcile()
    assert "did not say what the new resource is called" in bench.condition("Synced", "message")
    assert not bench.annotation(a.CREATE_SUCCEEDED) and not bench.annotation(a.CREATE_FAILED)


async def test_a_stale_object_creates_nothing():
    bench = Bench(new())
    failing_once(bench, a.CREATE_PENDING, Conflict("changed"))
    with pytest.raises(Conflict):
        await bench.reconcile()
    assert bench.cloud.calls == []


@pytest.mark.parametrize("is_stored", [True, False])
async def test_an_intent_whose_write_failed_does_not_block_the_next_create(is_stored):
    bench = Bench(new())
    failing_once(bench, a.CREATE_PENDING, Unreachable("no answer"), is_stored=is_stored)
    assert (await bench.reconcile()).failed
    assert bench.cloud.calls == [] and bool(bench.annotation(a.CREATE_FAILED)) is is_stored
    await bench.reconcile()
    assert bench.condition("Ready") == "Available"


async def test_the_name_of_a_new_resource_is_stored_even_if_the_first_write_fails():
    bench = Bench(new())
    failing_once(bench, a.EXTERNAL_NAME, Unreachable("no answer"))
    await bench.reconcile()
    assert (bench.annotation(a.EXTERNAL_NAME), bench.cloud.calls) == ("vol-1", ["create"])


@pytest.mark.parametrize(("policies", "left"), [(["*"], []), (["Observe", "Create"], ["vol-1"])])
async def test_a_create_is_undone_if_its_object_was_removed_meanwhile_unless_it_orphans(policies, left):
    bench = Bench(new(policies=policies))

    def remove():
        bench.ctx.remove(bench.obj)
        bench.ctx.before_write = raising(NotFound("gone"))

    bench.cloud.during["create"] = remove
    assert not (await bench.reconcile()).failed
    assert list(bench.cloud.resources) == left


@pytest.mark.parametrize("is_deletable", [True, False])
async def test_a_duplicate_from_a_resent_create_is_deleted_or_else_reported(is_deletable):
    bench = Bench(new())
    bench.cloud.resources["copy"] = {}
    bench.cloud.extra = {"copies": [ExternalState("copy", {})]}
    if not is_deletable:
        bench.cloud.during["delete"] = raising(SailplaneError("busy"))
    await bench.reconcile()
    assert ("copy" not in bench.cloud.resources) is is_deletable
    assert (Reason.CANNOT_DELETE not in bench.reasons()) is is_deletable
    assert bench.annotation(a.EXTERNAL_NAME) == "vol-1"


async def test_no_call_starts_without_the_lease():
    bench = Bench(new())
    with checking_lease(lambda: False), pytest.raises(LeaseLost):
        await bench.reconcile()
    assert (bench.cloud.calls, bench.ctx.writes) == ([], [])


@pytest.mark.parametrize(
    ("kind", "recorded_by_other", "name", "left"),
    [
        (VOLUME, {}, "vol-1", ["vol-1"]),
        (VOLUME, {a.EXTERNAL_NAME: "vol-1"}, "vol-1", ["vol-1"]),
        (VOLUME, {a.EXTERNAL_NAME: "vol-other"}, "vol-other", []),
        (DATABASE, {a.CREATE_PENDING: "2026-01-01T00:05:00Z"}, "db", ["db"]),
    ],
)
async def test_a_create_that_outlasts_the_lease_leaves_one_resource(kind, recorded_by_other, name, left):
    bench = Bench(new(), kind)
    bench.cloud.during["create"] = lambda: bench.edit(metadata={"annotations": recorded_by_other})
    with checking_lease(lambda: not bench.cloud.calls), pytest.raises(LeaseLost):
        await bench.reconcile()
    assert (bench.annotation(a.EXTERNAL_NAME), list(bench.cloud.resources)) == (name, left)


async def test_a_vanished_resource_is_recreated_and_its_old_status_is_cleared_first():
    bench, seen = await ready(), []
    bench.cloud.resources.clear()
    bench.cloud.during["create"] = lambda: seen.append(bench.obj["status"]["atProvider"])
    await bench.reconcile()
    assert seen == [{}] and bench.annotation(a.EXTERNAL_NAME) == "vol-2"
    assert Reason.VANISHED in bench.reasons()


async def test_drift_is_corrected_and_counted():
    gvk = GVK("db.example.org", "v1", "Drifting")
    bench = await ready(new(forProvider={"size": 1}) | {"kind": gvk.kind}, replace(VOLUME, gvk=gvk))
    bench.cloud.resources["vol-1"]["size"] = 5
    await bench.reconcile()
    assert bench.cloud.resources["vol-1"] == {"size": 1}
    labels = {"gvk": "db.example.org/v1, Kind=Drifting"}
    assert REGISTRY.get_sample_value("sailplane_drift_total", labels) == 1
    assert REGISTRY.get_sample_value("crossplane_managed_resource_ready", labels) == 1
    bench.delete()
    await bench.reconcile()
    await bench.reconcile()
    assert REGISTRY.get_sample_value("crossplane_managed_resource_exists", labels) == 0


async def test_a_removed_field_is_reset_by_one_update():
    bench = await ready(new(forProvider={"size": 1, "note": "x"}))
    bench.edit(spec={"forProvider": {"note": None}})
    await bench.reconcile()
    assert bench.cloud.resources["vol-1"] == {"size": 1}
    bench.cloud.resources["vol-1"]["note"] = "set in the console"
    await bench.reconcile()
    assert bench.cloud.calls == ["create", "update"]


async def test_an_update_does_not_overwrite_an_external_name_that_was_edited_meanwhile():
    bench = await ready()
    bench.edit(spec={"forProvider": {"size": 2}})

    def meanwhile():
        bench.edit(metadata={"annotations": {a.EXTERNAL_NAME: "vol-7"}})
        bench.cloud.extra = {"saved_state": SavedState({"etag": "2"})}

    bench.cloud.during["update"] = meanwhile
    await bench.reconcile()
    assert bench.annotation(a.EXTERNAL_NAME) == "vol-7" and "etag" in bench.annotation(a.SAVED_STATE)


async def test_an_update_that_renames_the_resource_stores_the_name_and_drops_the_old_identity():
    bench = await ready()
    bench.edit(spec={"forProvider": {"size": 2}})
    bench.cloud.during["update"] = lambda: bench.cloud.extra.update(external_name="big", identity="thing/big")
    await bench.reconcile()
    assert (bench.annotation(a.EXTERNAL_NAME), bench.annotation(a.IDENTITY)) == ("big", None)


async def test_updates_that_do_not_converge_are_paused_after_two():
    bench = await ready()
    for _ in range(4):
        bench.cloud.resources["vol-1"]["size"] = 5
        await bench.reconcile()
    assert bench.cloud.calls.count("update") == 2
    assert "Updates do not converge" in bench.condition("Synced", "message")


async def test_a_failed_update_is_redacted_and_does_not_hold_up_the_connection_secret():
    kind = replace(VOLUME, secret_inputs=[SecretInput(("tokenSecretRef",))])
    bench = await ready(kind=kind, others=[secret("in", token="hunter2-hunter2")])
    source = {"name": "in", "namespace": "apps", "key": "token"}
    bench.edit(spec={"forProvider": {"tokenSecretRef": source}, **OUT})
    bench.cloud.during["update"] = raising(ValueError("bad token hunter2-hunter2"))
    assert (await bench.reconcile()).failed
    assert bench.condition("Synced", "message") == "Unexpected ValueError: bad token (redacted)"
    assert values_of(bench.ctx.secrets()["apps/out"]) == {"password": "shown-once"}


async def test_an_approved_replacement_deletes_and_creates_in_one_reconcile():
    bench = await ready(new(forProvider={"zone": "a"}))
    bench.edit(spec={"forProvider": {"zone": "b"}})
    await bench.reconcile()
    assert bench.cloud.calls == ["create"]
    name, token = re.search(r"(sailplane.dev/[\w-]+)=([\w-]+)", bench.condition("Synced", "message")).groups()
    bench.edit(metadata={"annotations": {name: token}})
    await bench.reconcile()
    assert bench.cloud.resources == {"vol-2": {"zone": "b"}}
    assert Reason.VANISHED not in bench.reasons()


async def test_a_deletion_removes_the_resource_the_finalizer_and_the_saved_state():
    bench = await ready()
    assert len(bench.ctx.secrets()) == 1
    bench.delete()
    await bench.reconcile()
    assert (bench.cloud.resources, bench.ctx.objects) == ({}, [])


async def test_saved_state_is_removed_when_its_object_was_removed_by_force():
    bench = await ready()
    bench.ctx.remove(bench.obj)
    await bench.reconcile()
    assert bench.ctx.objects == [] and "vol-1" in bench.cloud.resources


async def test_a_deletion_that_the_cloud_has_only_begun_keeps_the_finalizer_and_is_sent_once():
    bench = await ready()
    bench.delete()

    async def begin(_):
        bench.cloud.calls.append("delete")

    bench.cloud.delete = begin
    assert (await bench.reconcile()).requeue_after == 2
    assert (bench.condition("Ready"), bench.cloud.calls) == ("Deleting", ["create", "delete"])


async def test_nothing_is_deleted_on_the_word_of_a_stale_cache():
    bench = await ready()
    bench.delete()

    async def newer(gvk, name, namespace=""):
        found = await bench.ctx.get(gvk, name, namespace)
        return found | {"metadata": found["metadata"] | {"resourceVersion": "999"}}

    bench.ctx.get_live = newer
    with pytest.raises(Conflict):
        await bench.reconcile()
    assert "vol-1" in bench.cloud.resources


async def test_a_generated_password_is_stored_before_the_create_and_outlives_an_orphaned_resource():
    kind = replace(VOLUME, secret_inputs=[SecretInput(("passwordSecretRef",), "generate")])
    source = {"name": "pw", "namespace": "apps", "key": "p"}
    bench = await ready(new(forProvider={"generate": True, "passwordSecretRef": source}), kind)
    password = values_of(bench.ctx.secrets()["apps/pw"])["p"]
    assert bench.cloud.resources["vol-1"]["passwordSecretRef"] == password
    bench.edit(spec={"deletionPolicy": "Orphan"})
    bench.delete()
    await bench.reconcile()
    assert bench.obj is None and bench.ctx.secrets()["apps/pw"]["metadata"]["ownerReferences"] == []


async def test_a_forbidden_write_of_the_saved_state_is_reported_and_not_retried():
    bench = Bench(new())

    def forbid(write):
        if isinstance(write, writes.Apply):
            raise Forbidden("no Secrets")

    bench.ctx.before_write = forbid
    assert (await bench.reconcile()).failed
    assert (bench.annotation(a.EXTERNAL_NAME), bench.reasons()[-1]) == ("vol-1", Reason.CANNOT_STORE)


async def test_a_deleted_connection_secret_gets_back_what_only_the_create_returned():
    bench = await ready(new(**OUT))
    bench.ctx.remove(bench.ctx.secrets()["apps/out"])
    await bench.reconcile()
    assert values_of(bench.ctx.secrets()["apps/out"]) == {"password": "shown-once"}


async def test_a_renamed_connection_secret_takes_all_keys_along():
    bench = await ready(new(**OUT))
    bench.ctx.edit(bench.ctx.secrets()["apps/out"], data=secret("", older="kept")["data"])
    bench.edit(spec={"writeConnectionSecretToRef": {"name": "moved"}})
    await bench.reconcile()
    assert values_of(bench.ctx.secrets()["apps/moved"]) == {"password": "shown-once", "older": "kept"}
    assert "apps/out" not in bench.ctx.secrets()


async def test_a_connection_secret_without_an_owner_is_taken_over():
    left = secret("out", older="kept") | {"type": "connection.crossplane.io/v1alpha1"}
    taken = (await ready(new(**OUT), others=[left])).ctx.secrets()["apps/out"]
    assert controller_of(taken)["uid"] == "u1" and set(taken["data"]) == {"older", "password"}


@pytest.mark.parametrize(
    ("metadata", "why"),
    [
        ({}, "exists with the type Opaque"),
        (
            {"ownerReferences": [{"controller": True, "uid": "x", "kind": "App", "name": "b"}]},
            "belongs to App b",
        ),
    ],
)
async def test_a_secret_of_someone_else_is_not_overwritten(metadata, why):
    theirs = secret("out", password="theirs") | {"type": "Opaque"}
    theirs["metadata"] |= metadata
    bench = await ready(new(**OUT), others=[theirs])
    assert why in bench.condition("Synced", "message")
    assert bench.ctx.secrets()["apps/out"] == theirs


async def test_a_deletion_waits_for_the_objects_that_use_the_resource():
    user = managing(new("user", uid="u2", forProvider={"disk": "vol-0a1b2c3d"}), name="vol-user")
    bench = Bench(managing(new(), name="vol-0a1b2c3d"), others=[user])
    bench.cloud.resources["vol-0a1b2c3d"] = {}
    bench.delete()
    await bench.reconcile()
    assert bench.cloud.calls == [] and "still use this resource" in bench.condition("Ready", "message")
    bench.ctx.remove(user)
    await bench.reconcile()
    assert (bench.cloud.calls, bench.obj) == (["delete"], None)
