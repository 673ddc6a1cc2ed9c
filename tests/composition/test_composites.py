from hashlib import sha256
from unittest.mock import ANY

import pytest

from sailplane.api.conditions import Condition, find_condition
from sailplane.api.objects import GVK, controller_reference
from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.composition.composites.deletion import decide_deletion
from sailplane.composition.composites.naming import FINALIZER, composed_name
from sailplane.composition.composites.plan import SameOutcome, decide
from sailplane.composition.composites.status import report
from sailplane.composition.revisions import history_of
from sailplane.pipeline.contract import Item, Response, Severity, State, StepCondition, StepResult
from tests.composition.widgets import (
    GROUP,
    NOW,
    STRANGER,
    composed,
    composition,
    definition,
    part,
    refs,
    stored,
    widget,
)
from tests.support.reader import Snapshot

PART = GVK(GROUP, "v1", "Part")
GOING = {"deletionTimestamp": "2026-01-01T00:00:00Z"}
TO_SECRET = {"writeConnectionSecretToRef": {"namespace": "lab", "name": "conn"}}


async def plan_for(
    xr, resources=None, objects=(), composite=None, response=None, seen=None, acted_on=None, **cluster
):
    async def function(request):
        if seen is not None:
            seen.append(request.observed)
        items = {name: Item(obj, ready=True) for name, obj in (resources or {}).items()}
        return Response(State(composite or Item(), items), **(response or {}))

    async def functions(name, reader):
        return function

    if not any(obj["kind"] == "Composition" for obj in objects):
        objects = [*objects, composition()]
    return await decide(xr, Snapshot(objects, **cluster), functions, acted_on=acted_on)


def condition(xr, plan, type_, refused=None):
    return find_condition({"status": report(xr, plan, refused or {}, False, NOW).status}, type_)


def secret(data, owner=None, type_="connection.crossplane.io/v1alpha1"):
    owners = [controller_reference(owner)] if owner else []
    metadata = {"namespace": "lab", "name": "conn", "ownerReferences": owners}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": type_, "data": data}


async def test_one_write_records_everything_before_upstreams_names_are_applied():
    xr = widget()
    plan = await plan_for(xr, {"a": part()}, [composition(writeConnectionSecretsToNamespace="lab")])
    name = "w-" + sha256(b"w-uida").hexdigest()[:12]
    assert plan.xr_patch.changes == {
        "metadata": {"finalizers": [FINALIZER], "labels": {"crossplane.io/composite": "w"}},
        "spec": {
            "compositionRef": {"name": "plain"},
            "compositionRevisionRef": {"name": ANY},
            "writeConnectionSecretToRef": {"namespace": "lab", "name": "w-uid"},
            **refs(name),
        },
    }
    assert plan.applies["a"].obj == composed(
        "a", name, generateName="w-", labels={"crossplane.io/composite": "w"}
    )
    assert plan.applies["a"].manager.endswith("/composed/" + sha256(b"wWidget.lab.example.org").hexdigest())


def test_a_long_name_is_cut_to_fit():
    assert composed_name("x" * 63 + "-", widget().obj, "a")[:-12] == "x" * 50 + "-"
    assert composed_name("x" * 50 + "-yy-", widget().obj, "a")[:-12] == "x" * 50 + "-"


async def test_a_settled_composite_records_nothing_and_keeps_its_names():
    _, revision = await history_of(composition(), Snapshot())
    chosen = {
        "compositionRef": {"name": "plain"},
        "compositionRevisionRef": {"name": revision["metadata"]["name"]},
    }
    spec = chosen | refs("old")
    xr = widget(spec, finalizers=[FINALIZER], labels={"crossplane.io/composite": "w"})
    plan = await plan_for(xr, {"a": part(name="new")}, [composed("a", "old")])
    assert (plan.xr_patch, plan.deletes, plan.applies["a"].obj["metadata"]["name"]) == (None, {}, "old")


async def test_a_change_is_bound_to_the_object_that_was_seen_and_a_create_to_none():
    seen = stored(composed("a", "old"), "seen")
    plan = await plan_for(widget(refs("old")), {"a": part(), "b": part()}, [seen])
    assert {name: apply.uid for name, apply in plan.applies.items()} == {"a": "seen", "b": ""}


GOLD = {"compositionSelector": {"matchLabels": {"tier": "gold"}}}
DEFAULT = {"defaultCompositionRef": {"name": "c"}}


@pytest.mark.parametrize(
    ("spec", "xrd", "expected"),
    [
        (GOLD, DEFAULT, "b"),
        ({}, DEFAULT, "c"),
        ({"compositionRef": {"name": "a"}}, {"enforcedCompositionRef": {"name": "c"}}, "c"),
        ({}, {}, "Several Compositions are for Widget in lab.example.org/v1: a, b, c."),
        ({"compositionRef": {"name": "nope"}}, DEFAULT, "The Composition nope does not exist."),
        ({"compositionRef": {"name": "alien"}}, {}, "The Composition alien is for Widget in other/v1"),
        ({"compositionSelector": {"matchLabels": {"x": "y"}}}, {}, "has the labels x=y"),
        ({"compositionUpdatePolicy": "Manual"}, DEFAULT, "has no revision yet"),
    ],
)
async def test_the_choice_of_composition(spec, xrd, expected):
    offered = [composition("a"), composition("b", labels={"tier": "gold"}), composition("c")]
    plan = await plan_for(widget(spec, definition(**xrd)), objects=[*offered, composition("alien", "other")])
    if plan.xr_patch:
        assert plan.xr_patch.changes["spec"]["compositionRef"]["name"] == expected
    else:
        assert expected in plan.failure and len(expected) > 1


@pytest.mark.parametrize(
    ("spec", "message"),
    [({"resources": [{"base": {}}]}, "base needs a kind"), ({}, "f is not installed")],
)
async def test_a_composition_that_cannot_run_says_why(spec, message):
    xr, functions = widget(), Functions(FunctionSettings()).for_composition
    assert (
        message
        in condition(xr, await decide(xr, Snapshot([composition(**spec)]), functions), "Synced")["message"]
    )


async def test_what_is_no_longer_desired_stays_referenced_until_it_has_gone():
    objects = [composed("a", "a"), composed("b", "b", **GOING), composed("d", "d", STRANGER), part(name="e")]
    plan = await plan_for(widget(refs("a", "b", "c", "d", "e")), {}, objects)
    assert list(plan.deletes) == ["Part a"]
    assert plan.xr_patch.changes["spec"]["resourceRefs"] == refs("a", "b")["resourceRefs"]
    assert [ref.name for ref in plan.dropped_refs] == ["c", "d", "e"]


async def test_a_new_resource_name_or_version_for_the_same_object_deletes_nothing():
    desired = part(name="db") | {"apiVersion": f"{GROUP}/v2"}
    plan = await plan_for(widget(refs("db")), {"new": desired}, [composed("old", "db")])
    assert (list(plan.applies), plan.deletes, plan.dropped_refs) == (["new"], {}, [])


@pytest.mark.parametrize(
    ("desired", "message"),
    [
        ({}, "needs an apiVersion and a kind"),
        (part(name="Bad_Name"), "is not valid"),
        (part(labels={"n": 1}), "metadata.labels[n] must be a string"),
        (part() | {"metadata": "oops"}, "metadata must be a map"),
        (part("Unknown"), "does not serve Unknown"),
        (part("Hidden"), "forbidden"),
        (part("Local"), "Set its metadata.namespace"),
        (part(name="theirs"), "belongs to Gadget g"),
        (part(name="fine"), "which is good already"),
        (part(ownerReferences=[controller_reference(STRANGER)]), "name a controller"),
    ],
)
async def test_an_invalid_resource_blocks_no_sibling_and_deletes_nothing(desired, message):
    xr = widget(refs("old"))
    plan = await plan_for(
        xr,
        {"good": part(name="fine"), "wrong": desired},
        [composed("old", "old"), composed("x", "theirs", STRANGER)],
        unserved=[PART._replace(kind="Unknown")],
        forbidden=[PART._replace(kind="Hidden")],
        namespaced=[PART._replace(kind="Local")],
    )
    assert (list(plan.applies), plan.deletes) == (["good"], {})
    assert plan.xr_patch.changes["spec"]["resourceRefs"] == refs("fine", "old")["resourceRefs"]
    assert message in condition(xr, plan, "Synced")["message"]
    assert condition(xr, plan, "Ready")["status"] == "False"


async def test_a_failed_pipeline_changes_nothing_but_conditions():
    before = [{"type": type_, "status": "True", "reason": "R"} for type_ in ("Ready", "Custom")]
    xr = widget(refs("a"), status={"id": "kept", "conditions": before})
    fatal = {"results": [StepResult(Severity.FATAL, "boom")]}
    plan = await plan_for(xr, {}, [composed("a", "a")], response=fatal)
    assert (plan.applies, plan.deletes, "resourceRefs" in plan.xr_patch.changes["spec"]) == ({}, {}, False)
    status = report(xr, plan, {}, False, NOW).status
    assert status["id"] == "kept"
    assert [c["status"] for c in status["conditions"]] == ["True", "Unknown", "False"]
    assert "boom" in status["conditions"][2]["message"]


async def test_an_unreadable_resource_is_not_taken_for_absent():
    plan = await plan_for(widget(refs("a")), {}, [composed("a", "a")], forbidden=[PART])
    assert "Part a cannot be read" in plan.failure


async def test_a_resource_is_found_after_its_version_is_withdrawn():
    versions = [{"name": "v1", "served": False}, {"name": "v2", "served": True, "storage": True}]
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {}}
    crd["spec"] = {"group": GROUP, "names": {"kind": "Part"}, "versions": versions}
    v2 = {"apiVersion": f"{GROUP}/v2"}
    plan = await plan_for(
        widget(refs("a")), {"a": part() | v2}, [crd, composed("a", "a") | v2], unserved=[PART]
    )
    assert plan.applies["a"].obj["metadata"]["name"] == "a"


async def test_a_namespaced_composite_stays_in_its_namespace():
    xr = widget(xrd=definition("Namespaced"), namespace="lab")
    desired = {"away": part(name="a", namespace="other"), "global": part("Global")}
    plan = await plan_for(xr, desired, namespaced=[PART])
    assert plan.applies["away"].obj["metadata"]["namespace"] == "lab"
    assert plan.xr_patch.changes["spec"]["crossplane"]["resourceRefs"] == refs("a")["resourceRefs"]
    assert [event.reason for event in plan.events] == ["NamespaceOverridden"]
    assert "cluster-scoped" in plan.problems["global"]


async def test_ready_names_what_is_unready_and_why():
    failing = {"status": {"conditions": [{"type": "Synced", "status": "False", "message": "no quota"}]}}
    xr = widget(refs("z"))
    plan = await plan_for(xr, {name: part() for name in "abcz"}, [composed("z", "z") | failing])
    for item in plan.desired.resources.values():
        item.ready = None
    assert (
        condition(xr, plan, "Ready")["message"]
        == "Unready resources: z, a, b and 1 more\nz: Part z: no quota"
    )
    plan.desired.composite.ready = True
    assert condition(xr, plan, "Ready")["status"] == "True"


async def test_the_status_is_what_the_server_would_store():
    xr = widget(status={"id": "stale"})
    returned = [StepCondition(Condition(type_, False, "Mine")) for type_ in ("Ready", "Custom")]
    composite = Item({"status": {"id": None, "ids": [None, "b"], "typo": 1}})
    plan = await plan_for(xr, composite=composite, response={"conditions": returned})
    reported = report(xr, plan, {}, False, NOW)
    assert list(reported.status) == ["conditions"]
    assert [c["reason"] for c in reported.status["conditions"]] == ["ReconcileSuccess", "Available", "Mine"]
    assert ["status.typo" in reported.events[0].message, "status.ids" in reported.events[1].message] == [1, 1]


async def test_connection_details_are_observed_but_reach_no_message():
    seen, xr = [], widget(refs("a"))
    objects = [composed("a", "a") | {"spec": TO_SECRET}, secret({"password": "aHVudGVyMjI="})]
    plan = await plan_for(xr, {"a": part()}, objects, seen=seen)
    assert seen[0].resources["a"].connection_details == {"password": b"hunter22"}
    reported = report(xr, plan, {"a": 'Invalid value: "hunter22"'}, False, NOW)
    assert "hunter22" not in repr(reported) and "(redacted)" in repr(reported)


async def test_the_connection_secret_follows_the_keys_and_is_not_rewritten():
    xr = widget(TO_SECRET, definition(connectionSecretKeys=["host", "port"]))

    async def publish(existing, **details):
        return (await plan_for(xr, objects=existing, composite=Item(connection_details=details))).publish

    assert (await publish([], host=b"h", debug=b"x")).obj["data"] == {"host": "aA=="}
    assert await publish([secret({"host": "aA=="}, xr.obj)], host=b"h") is None
    assert await publish([secret({"host": "aA=="}, xr.obj)]) is None
    assert (await publish([secret({"debug": "eA=="}, xr.obj)])).changes == {"data": {"debug": None}}


async def test_a_renamed_connection_secret_hands_on_its_keys_and_is_still_observed():
    seen, xr = [], widget({"writeConnectionSecretToRef": {"namespace": "lab", "name": "renamed"}})
    xr.obj["status"] = {"connectionDetails": {"lastPublishedTime": "2026-01-01T00:00:00Z"}}
    old = secret({"password": "aA=="}, xr.obj)
    plan = await plan_for(xr, objects=[old], seen=seen)
    assert seen[0].composite.connection_details == {"password": b"h"}
    assert (plan.publish.obj["data"], plan.former_secret) == (old["data"], old)


@pytest.mark.parametrize("theirs", [secret({"k": "eA=="}, STRANGER), secret({"k": "eA=="}, type_="Opaque")])
async def test_anothers_secret_is_neither_read_nor_written_nor_deleted(theirs):
    seen, xr = [], widget(TO_SECRET, finalizers=[FINALIZER])
    plan = await plan_for(xr, objects=[theirs], seen=seen)
    assert (plan.publish, seen[0].composite.connection_details) == (None, {})
    assert "lab/conn exists and belongs to" in condition(xr, plan, "Synced")["message"]
    assert (await decide_deletion(xr, Snapshot([theirs]))).deletes == {}


async def test_deletion_needs_no_composition_and_waits_for_what_it_controls():
    xr = widget(refs("a", "b", "c") | TO_SECRET, finalizers=[FINALIZER], **GOING)
    others = [composed("c", "c", STRANGER), secret({}, xr.obj)]
    first = await decide_deletion(xr, Snapshot([composed("a", "a"), composed("b", "b", **GOING), *others]))
    assert (list(first.deletes), first.release, first.waiting[-6:]) == (["Part a"], None, ": a, b")
    last = await decide_deletion(xr, Snapshot(others))
    assert (list(last.deletes), last.release.changes) == (
        ["Secret lab/conn"],
        {"metadata": {"finalizers": []}},
    )


async def test_orphaning_deletes_nothing():
    xr = widget(refs("a"), finalizers=[FINALIZER, "orphan"], **GOING)
    deletion = await decide_deletion(xr, Snapshot([composed("a", "a")]))
    assert (deletion.deletes, deletion.release.changes["metadata"]) == ({}, {"finalizers": ["orphan"]})


async def test_planning_ends_early_only_if_the_pipeline_repeats_itself():
    def desired(value):
        return {"a": part() | {"spec": {"on": value}}}

    acted_on = (await plan_for(widget(), desired(1))).outcome
    with pytest.raises(SameOutcome):
        await plan_for(widget(), desired(1), acted_on=acted_on)
    assert (await plan_for(widget(), desired(True), acted_on=acted_on)).applies["a"].obj["spec"]["on"] is True
    for other in (
        {"composite": Item(connection_details={"password": b"new"})},
        {"response": {"results": [StepResult(Severity.WARNING, "look")]}},
        {"response": {"conditions": [StepCondition(Condition("Tested", True, "Passed"))]}},
        {"response": {"ttl": 60}},
    ):
        assert (await plan_for(widget(), desired(1), acted_on=acted_on, **other)).applies.keys() == {"a"}
