import re

import pytest

from sailplane.api.objects import Ref, annotations_of, controller_of, controller_reference
from sailplane.api.safety.destruction import APPROVE_DELETION
from sailplane.api.safety.protection import PROTECT, PROTECTED_BY
from sailplane.composition.composites.deletion import decide_deletion
from sailplane.composition.composites.removal.holds import APPROVE_CREATION, DISPOSABLE, HOLDING
from sailplane.formats.patches import patched
from tests.composition.bench import Bench, core, held, thing
from tests.composition.widgets import GROUP, definition, part, stored, widget

NESTED = part("Widget", name="inner")
CLAIM_REF = {"apiVersion": f"{GROUP}/v1", "kind": "Request", "namespace": "team", "name": "mine"}


def tokens(bench, type_="Held", annotation=APPROVE_DELETION):
    return re.findall(rf"{annotation}=(\w+)", bench.condition(type_)[1])


async def after_dropping(resources, bench=None):
    bench = bench or Bench()
    await bench.run(resources)
    assert sorted(bench.created) == sorted(resources)
    return bench, await bench.run({})


def wrapping(manifest):
    return thing("Object", manifest=manifest) | {"apiVersion": "kubernetes.crossplane.io/v1"}


@pytest.mark.parametrize(
    ("resource", "is_held"),
    [
        (thing("Disk"), True),
        (thing("Mystery"), True),
        (core("PersistentVolumeClaim", "c", "lab"), True),
        (core("Namespace", "n"), True),
        (wrapping(core("PersistentVolumeClaim", "c")), True),
        (thing("Disk", spec={"deletionPolicy": "Orphan"}), True),
        (thing("Disk", notes={DISPOSABLE: "false"}), True),
        (thing("Disk", notes={DISPOSABLE: "maybe"}), True),
        (thing("Network", notes={PROTECT: "true"}), True),
        (thing("Disk", notes={DISPOSABLE: "true"}), False),
        (thing("Disk", notes={DISPOSABLE: ' "True" '}), False),
        (thing("Disk", spec={"managementPolicies": ["Observe"]}), False),
        (thing("Network"), False),
        (wrapping(core("ConfigMap", "c")), False),
        (NESTED, False),
    ],
)
async def test_what_is_held(resource, is_held):
    bench = Bench()
    bench.put(core(resource["kind"], "unrelated", resource["metadata"].get("namespace")))
    bench, plan = await after_dropping({"a": resource}, bench)
    assert (held(plan), bench.deleted) == ((["a"], []) if is_held else ([], ["a"]))
    assert len(bench.xr.resource_refs) == is_held
    assert bench.condition("Held")[0] == ("True" if is_held else None)


@pytest.mark.parametrize("scope", ["LegacyCluster", "Cluster"])
async def test_a_held_resource_is_told_of_and_comes_back_into_use(scope):
    bench, _ = await after_dropping({"a": thing("Disk")}, Bench(widget(xrd=definition(scope))))
    message = bench.condition("Held")[1]
    assert f"a ({Ref.of(bench['a'])}) is held" in message and len(tokens(bench)) == 1
    assert [(each.reason, each.message) for each in bench.events] == [("Held", message)]
    assert [bench.condition(each)[0] for each in ("Ready", "Synced")] == ["True", "True"]
    await bench.run({"a": thing("Disk")})
    assert (bench.created, bench.deleted, bench.condition("Held")) == ([], [], ("False", ""))


async def test_a_held_resource_goes_with_its_composite():
    bench, _ = await after_dropping({"a": thing("Disk")})
    assert list((await decide_deletion(bench.xr, bench.reader)).deletes) == [str(Ref.of(bench["a"]))]


async def test_each_approval_deletes_its_own_resource():
    bench, _ = await after_dropping({name: thing("Disk", name) for name in "abc"})
    first, _, third = tokens(bench)
    bench.annotate(APPROVE_DELETION, f"{first}, {third}")
    assert (held(await bench.run({})), bench.deleted) == (["b"], ["a", "c"])


async def test_an_approval_for_another_change_stops_and_destroys_nothing():
    bench = Bench()
    bench.annotate(APPROVE_DELETION, "true")
    await after_dropping({"a": thing("Disk"), "b": thing("Network")}, bench)
    status, message = bench.condition("Synced")
    assert (bench.deleted, status) == ([], "False") and "approves another change" in message
    assert len(bench.xr.resource_refs) == 2 and tokens(bench)


@pytest.mark.parametrize("was_acted_on", [True, False])
async def test_an_approval_does_not_outlast_its_drop(was_acted_on):
    bench, _ = await after_dropping({"a": thing("Disk")})
    (first,) = tokens(bench)
    bench.annotate(APPROVE_DELETION, first)
    if was_acted_on:
        await bench.run({})
    await bench.run({"a": thing("Disk")})
    assert bench.created == (["a"] if was_acted_on else [])
    assert (held(await bench.run({})), bench.deleted) == (["a"], [])
    assert tokens(bench) != [first]


@pytest.mark.parametrize(("bound_to", "deleted"), [("w", ["a"]), ("another", [])])
async def test_only_its_own_claim_can_approve(bound_to, deleted):
    bench, _ = await after_dropping({"a": thing("Disk")}, Bench(widget({"claimRef": CLAIM_REF})))
    claim = part("Request", name="mine", namespace="team", annotations={APPROVE_DELETION: tokens(bench)[0]})
    bench.put(claim | {"spec": {"resourceRef": {"name": bound_to}}})
    await bench.run({})
    assert bench.deleted == deleted


async def test_a_nested_composite_takes_approvals_and_protection_from_above():
    top = stored(part("Widget", name="top"), "top-uid") | {"spec": {"resourceRefs": [CLAIM_REF]}}
    inner = widget(ownerReferences=[controller_reference(top)])
    bench, _ = await after_dropping({"a": thing("Disk")}, Bench(inner, [top]))
    assert "on Widget w or Widget top" in bench.condition("Held")[1]
    top = patched(top, {"metadata": {"annotations": {APPROVE_DELETION: tokens(bench)[0]}}})
    bench.put(patched(top, {"metadata": {"annotations": {PROTECT: "true"}}}))
    assert held(await bench.run({})) == ["a"]
    bench.put(top)
    await bench.run({})
    assert bench.deleted == ["a"]


async def test_a_parent_repeats_what_a_nested_composite_holds():
    bench = Bench()
    await bench.run({"inner": NESTED})
    bench.put_beneath("inner", thing("Disk", "d"))
    bench.put(
        bench["inner"] | {"status": {"conditions": [{"type": "Held", "status": "True", "message": "d is"}]}}
    )
    await bench.run({"inner": NESTED})
    assert bench.condition("Held") == ("True", "Widget inner: d is")


@pytest.mark.parametrize(
    ("child", "notes", "is_held"),
    [
        (thing("Disk", "d"), {}, True),
        (thing("Network", "d", notes={PROTECT: "true"}), {}, True),
        (thing("Disk", "d"), {DISPOSABLE: "true"}, False),
        (thing("Disk", "d", notes={DISPOSABLE: "true"}), {}, False),
        (thing("Network", "d"), {}, False),
    ],
)
async def test_a_nested_composite_is_held_for_what_lies_beneath(child, notes, is_held):
    bench = Bench()
    await bench.run({"inner": part("Widget", name="inner", annotations=notes)})
    bench.put_beneath("inner", child)
    await bench.run({})
    assert bench.deleted == ([] if is_held else ["inner"])
    assert (str(Ref.of(child)) in bench.condition("Held")[1]) is is_held


async def test_what_a_held_resource_needs_stays_and_goes_with_it():
    config = part("ProviderConfig", name="own") | {"spec": {"credentials": {"secretRef": {"name": "login"}}}}
    own = {"providerConfigRef": {"name": "own"}}
    link = f"[{{from: {{apiVersion: {GROUP}/v1, kind: Network, name: linked}}}}]"
    needed = {
        "config": config,
        "login": core("Secret", "login", "lab"),
        "subnet": thing("Subnet", "s", networkIdRef={"name": "n"}),
        "network": thing("Network", "n", notes={DISPOSABLE: "true"}),
        "firewall": thing("Firewall", "f", external="fw-1"),
        "rule": thing("FirewallRule", firewallId="fw-1"),
        "versioning": thing("Versioning", bucket="logs"),
        "linked": thing("Network", "linked"),
    }
    unneeded = {
        "neighbour": thing("Subnet", spec=own, networkIdRef={"name": "n"}),
        "note": core("ConfigMap", "note", "lab", spec={"bucket": "logs"}),
        "tagged": thing("Firewall", tags={"for": "logs"}),
    }
    notes = {"sailplane.dev/references": link}
    bucket = thing("Bucket", None, "logs", notes, own, subnetIdRef={"name": "s"}, firewallIds=["fw-1"])
    bench = Bench(objects=[core("ConfigMap", "other", "lab")])
    _, plan = await after_dropping({"bucket": bucket} | needed | unneeded, bench)
    assert (held(plan), sorted(bench.deleted)) == (sorted(["bucket", *needed]), sorted(unneeded))
    bench.annotate(APPROVE_DELETION, *tokens(bench))
    await bench.run({})
    assert sorted(bench.deleted) == sorted(["bucket", *needed])
    assert bench.deleted.index("bucket") < bench.deleted.index("config")


@pytest.mark.parametrize(
    ("needed", "user"),
    [
        (thing("Key", "k"), thing("Disk", keyIdRef={"name": "k"})),
        (core("Namespace", "lab"), core("PersistentVolumeClaim", "c", "lab")),
    ],
)
async def test_an_approved_resource_waits_for_a_held_one_that_needs_it(needed, user):
    bench = Bench(objects=[core("PersistentVolumeClaim", "other", "x")])
    await after_dropping({"needed": needed, "user": user}, bench)
    bench.annotate(APPROVE_DELETION, annotations_of(bench["needed"])["sailplane.dev/held-as"])
    assert (held(await bench.run({})), bench.deleted) == (["needed", "user"], [])


async def test_holding_can_be_switched_off_and_plans_can_see_that():
    bench, _ = await after_dropping({"a": thing("Disk")}, Bench(holds_dropped=False))
    assert (bench.deleted, annotations_of(bench.xr.obj)[HOLDING]) == (["a"], "off")
    bench.holds_dropped = True
    await after_dropping({"a": thing("Disk")}, bench)
    assert bench.deleted == [] and HOLDING not in annotations_of(bench.xr.obj)


@pytest.mark.parametrize("holds_dropped", [True, False])
@pytest.mark.parametrize(
    ("annotation", "named"), [(PROTECT, "Widget w"), (PROTECTED_BY, "Request team/mine")]
)
async def test_nothing_is_dropped_beneath_protection_until_it_is_lifted(annotation, named, holds_dropped):
    bench = Bench(holds_dropped=holds_dropped)
    bench.annotate(annotation, named)
    resources = {"a": thing("Network"), "b": thing("Disk", notes={DISPOSABLE: "true"})}
    await bench.run(resources)
    assert {annotations_of(each)[PROTECTED_BY] for each in bench.applied} == {named}
    assert held(await bench.run({})) == ["a", "b"] and f"of {named}" in bench.condition("Held")[1]
    bench.annotate(annotation, None)
    await bench.run({"b": resources["b"]})
    assert bench.deleted == ["a"] and PROTECTED_BY not in annotations_of(bench["b"])


async def test_a_function_cannot_keep_a_protection_that_was_lifted():
    bench = Bench()
    await bench.run({"a": thing("Disk", notes={PROTECTED_BY: "Widget w"})})
    assert PROTECTED_BY not in annotations_of(bench.applied[-1])


@pytest.mark.parametrize("answer", ["approve", "both", "take back"])
@pytest.mark.parametrize(("name", "kind"), [("new", "Disk"), ("old", "Bucket")])
async def test_an_empty_successor_waits_for_an_answer(name, kind, answer):
    bench, desired = Bench(), {name: thing(kind), "other": thing("Key")}
    await bench.run({"old": thing("Disk")})
    await bench.run(desired)
    status, message = bench.condition("Synced")
    assert (bench.created, status, bench.condition("Ready")[0]) == (["other"], "False", "False")
    assert ("moved-from: old" in message) is (kind == "Disk")
    if answer == "approve":
        bench.annotate(APPROVE_DELETION, *tokens(bench))
    elif answer == "both":
        bench.annotate(APPROVE_CREATION, *tokens(bench, "Synced", APPROVE_CREATION))
    else:
        desired = {"old": thing("Disk"), "other": thing("Key")}
    await bench.run(desired)
    expected = {"approve": ([name], ["old"]), "both": ([name], []), "take back": ([], [])}[answer]
    assert (bench.created, bench.deleted, bench.condition("Synced")[0]) == (*expected, "True")


def without_owner(bench, name, **metadata):
    bench.put(patched(bench[name], {"metadata": {"ownerReferences": None, **metadata}}))


@pytest.mark.parametrize(
    ("kind", "is_restored", "labels", "fate"),
    [
        ("Network", True, {}, "deleted"),
        ("Disk", True, {}, "held"),
        ("Disk", False, {}, "held"),
        ("Network", False, {}, "left"),
        ("Disk", True, {"crossplane.io/composite": "another"}, "left"),
    ],
)
async def test_a_dropped_resource_without_an_owner(kind, is_restored, labels, fate):
    bench = Bench()
    await bench.run({"a": thing(kind)})
    without_owner(bench, "a", labels=labels)
    bench.edit({"metadata": {"uid": "restored"}} if is_restored else {})
    plan = await bench.run({})
    assert ("deleted" if bench.deleted else "held" if held(plan) else "left") == fate
    if fate != "deleted":
        assert bool(controller_of(bench["a"])) is bool(bench.xr.resource_refs) is (fate == "held")


@pytest.mark.parametrize(
    ("existing", "labels", "is_taken"),
    [
        (thing("Disk", "x"), {}, False),
        (core("Namespace", "x"), {}, False),
        (thing("Disk", "x"), {"crossplane.io/composite": "another"}, False),
        (thing("Disk", "x"), {"crossplane.io/composite": "w"}, True),
        (thing("Network", "x"), {}, True),
    ],
)
async def test_an_ownerless_object_with_data_is_taken_only_if_it_was_its_own(existing, labels, is_taken):
    bench = Bench(objects=[patched(existing, {"metadata": {"labels": labels}})])
    plan = await bench.run({"a": existing})
    assert bool(bench.applied) is bool(bench.xr.resource_refs) is is_taken
    assert is_taken or "label it crossplane.io/composite=w" in plan.problems["a"]
