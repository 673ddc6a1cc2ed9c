"""An XR that an earlier release composed with KCL keeps its resources, whatever its program returns now."""

import pytest

from sailplane.api.backups import STAMP
from sailplane.api.objects import Ref, annotations_of, name_of
from sailplane.composition.composites.naming import RESULTS
from sailplane.composition.composites.plan import decide
from sailplane.composition.composites.removal.changed_values import changed_texts, changed_values
from sailplane.composition.composites.removal.differences import Comparison
from sailplane.composition.composites.removal.kcl_upgrade import APPROVE_RESULTS, checked_after_upgrade
from sailplane.composition.revisions import history_of
from sailplane.composition.rollouts.admission import Admission
from sailplane.errors import SailplaneError
from sailplane.formats.patches import patched
from sailplane.pipeline.contract import Item, Response, State
from tests.composition.bench import Bench, core, thing
from tests.composition.widgets import composition, widget

INPUT = {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": "items = []"}}
WITH_KCL = composition(pipeline=[{"step": "only", "functionRef": {"name": "f"}, "input": INPUT}])
BEFORE = {"net": thing("Network", cidr="a"), "disk": thing("Disk", external="ab", script="x\n")}


async def store_revision(bench, composed_by):
    bench.put(composed_by)
    _, revision = await history_of(composed_by, bench.reader)
    bench.put(revision)
    return name_of(revision)


async def upgraded(composed_by=WITH_KCL, desired=BEFORE, **options):
    bench = Bench(**options)
    await store_revision(bench, composed_by)
    bench.checks_upgrade = False
    await bench.run(desired)
    bench.checks_upgrade = True
    return bench


def is_marked(bench):
    return RESULTS in annotations_of(bench.xr.obj)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"net": None}, "net ({net}) is no longer returned."),
        ({"net": None, "n-et": BEFORE["net"]}, "is no longer returned.\nNew: n-et."),
        ({"disk": None}, "disk ({disk}) is no longer returned."),
        ({"disk": thing("Disk", external="a-b")}, "in metadata.annotations[crossplane.io/external-name]."),
        ({"disk": thing("Disk", script="x")}, "disk ({disk}) would change in spec.forProvider.script."),
    ],
)
async def test_other_results_wait_for_an_approval(changes, said):
    bench, after = await upgraded(), patched(BEFORE, changes)
    said = said.format(**{name: Ref.of(bench[name]) for name in BEFORE})
    stored = dict(bench.objects)
    for size in (1, 2):
        bench.edit({"spec": {"size": size}})
        await bench.run(after)
        assert (bench.applied, bench.objects, is_marked(bench)) == ([], stored, False)
    status, message = bench.condition("Synced")
    assert status == "False" and said in message and f"{APPROVE_RESULTS}=true" in message
    assert bench.condition("Ready")[0] == "True"

    bench.annotate(APPROVE_RESULTS, "true")
    await bench.run(after)
    assert bench.objects != stored and is_marked(bench) and bench.condition("Synced")[0] == "True"
    assert "disk" not in bench.deleted


async def test_the_composition_can_approve():
    bench = await upgraded()
    bench.put(patched(WITH_KCL, {"metadata": {"annotations": {APPROVE_RESULTS: "true"}}}))
    await bench.run({"disk": BEFORE["disk"]})
    assert bench.deleted == ["net"]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"more": thing("Subnet")},
        {"net": thing("Network", tags={"a": "b"})},
        {"disk": None, "d": BEFORE["disk"]},
    ],
    ids=["the same", "another resource", "another field", "a move"],
)
async def test_results_that_take_nothing_away_are_checked_once(changes):
    bench, after = await upgraded(), patched(BEFORE, changes)
    await bench.run(after)
    assert (bench.condition("Synced")[0], bench.deleted, is_marked(bench)) == ("True", [], True)
    await bench.run(patched(after, {"net": None}))
    assert bench.deleted == ["net"]


async def test_a_program_that_is_mended_needs_no_approval():
    bench = await upgraded()
    await bench.run({})
    await store_revision(bench, patched(WITH_KCL, {"metadata": {"labels": {"mended": "yes"}}}))
    await bench.run({})
    assert bench.condition("Synced")[0] == "False"
    await bench.run(BEFORE)
    assert (bench.condition("Synced")[0], is_marked(bench)) == ("True", True)


def failing(observed):
    raise SailplaneError("no")


@pytest.mark.parametrize("desired", [failing, BEFORE | {"net": {"kind": "Network"}}])
async def test_results_that_cannot_be_compared_are_checked_later(desired):
    bench = await upgraded()
    await bench.run(desired)
    await bench.run({})
    assert (bench.deleted, is_marked(bench)) == ([], False)


async def test_a_new_xr_is_never_stopped_and_its_pipeline_does_not_see_the_mark():
    seen = []

    async def function(request):
        seen.append(annotations_of(request.observed.composite.resource))
        return Response(State(Item(), {"net": Item(thing("Network", round=len(seen)))}))

    async def functions(name, reader):
        return function

    bench = Bench(objects=[WITH_KCL], functions=functions)
    await bench.run()
    assert is_marked(bench) and bench["net"]["spec"]["forProvider"] == {"round": len(seen)}
    assert not any(RESULTS in each for each in seen)


@pytest.mark.parametrize("moved_by", ["itself", "a user", "a rollout"])
async def test_a_composition_that_is_rewritten_in_kcl_is_not_stopped(moved_by):
    policy = {"compositionUpdatePolicy": "Manual"} if moved_by == "a user" else {}
    bench = await upgraded(composition(), xr=widget(policy, resourceVersion="1"))
    await bench.run(BEFORE)
    assert not is_marked(bench)
    revision = await store_revision(bench, WITH_KCL)
    if moved_by == "a user":
        await bench.run(BEFORE)  # A new revision wakes the XRs that are pinned to another.
    if moved_by != "itself":
        bench.edit({"spec": {"compositionRevisionRef": {"name": revision}}})
    if moved_by == "a rollout":
        bench.edit(Admission(revision, 2, 1, ()).changes)
    await bench.run({"disk": BEFORE["disk"]})
    assert bench.deleted == ["net"]


def running(program):
    """Functions that return the `State` that `program` makes of a request."""

    async def function(request):
        return Response(program(request))

    async def functions(name, reader):
        return function

    return functions


def composing(program):
    return running(
        lambda request: State(Item(), {k: Item(v, ready=True) for k, v in program(request).items()})
    )


@pytest.mark.parametrize("is_ready", [True, False])
async def test_what_others_may_take_from_the_status_and_the_connection_secret_counts(is_ready):
    """A value that is only passed on from a resource has not been computed by the engine."""
    composite = Item({"status": {"id": "ab", "ids": ["one", "ab"]}}, {"password": b"ab", "host": b"one"})
    functions = running(
        lambda _: State(composite, {"net": Item(thing("Network", cidr="two"), ready=is_ready)})
    )
    xr = widget({"writeConnectionSecretToRef": {"name": "s", "namespace": "lab"}}, resourceVersion="1")
    bench = await upgraded(xr=xr, functions=functions)
    bench.put((await bench.run()).publish.obj)
    bench.annotate(RESULTS, None)
    status = {"id": "ab", "ids": ["two", "ab"]}
    composite = Item({"status": status}, {"password": b"ab", "host": b"two"})
    assert not (await checked(bench)).failure
    composite = Item({"status": {"id": "a b", "ids": ["two", "a-b"]}}, {"password": b"ab\n"})
    said = (await checked(bench)).failure
    assert "would change in status.id" in said and "The connection secret would change in password." in said
    assert ("status.ids[1]" in said) == is_ready


async def checked(bench, **options):
    plan = await decide(bench.xr, bench.reader, bench.functions)
    return await checked_after_upgrade(plan, Comparison(bench.xr, bench.reader, bench.functions), **options)


@pytest.mark.parametrize("engine_matters", [False, True])
@pytest.mark.parametrize("cause", ["the XR", "the Composition", "the time"])
async def test_another_cause_stops_an_xr_only_together_with_the_engine(cause, engine_matters):
    now, gap = 1, ""

    def program(request):
        spec = request.observed.composite.resource["spec"]
        own = {"size": spec["size"], "zones": spec["zones"], "script": f"a{gap}b"}
        disk = thing("Disk", **own, at=now + request.variation if cause == "the time" else 0)
        return {"disk": disk} | ({} if "less" in request.input else {"net": BEFORE["net"]})

    xr = widget({"size": 10, "zones": ["a", "b"]}, resourceVersion="1", generation=1)
    bench = await upgraded(xr=xr, functions=composing(program))
    now, gap, stored = 5, " " * engine_matters, dict(bench.objects)
    if cause == "the XR":
        bench.edit({"metadata": {"generation": 2}, "spec": {"size": 20, "zones": ["a"]}})
    if cause == "the Composition":
        step = WITH_KCL["spec"]["pipeline"][0] | {"input": INPUT | {"less": True}}
        await store_revision(bench, patched(WITH_KCL, {"spec": {"pipeline": [step]}}))
        stored = dict(bench.objects)
    await bench.run()
    assert is_marked(bench) != engine_matters and (bench.objects == stored) == engine_matters


async def test_a_value_of_an_xr_that_was_not_edited_explains_nothing():
    """The old engine may have passed over the field."""
    reads = False

    def program(request):
        return {
            "disk": thing("Disk", size=request.observed.composite.resource["spec"]["size"] if reads else 1)
        }

    xr = widget({"size": 10}, resourceVersion="1", generation=1)
    bench = await upgraded(xr=xr, functions=composing(program))
    reads = True
    await bench.run()
    assert (bench.applied, is_marked(bench)) == ([], False)


async def test_an_xr_from_crossplane_is_not_stopped():
    bench = await upgraded()
    bench.annotate(STAMP, None)
    await bench.run(failing)
    await bench.run({"disk": BEFORE["disk"]})
    assert bench.deleted == ["net"]


async def test_an_xr_that_was_replaced_is_checked_unless_it_is_known_to_have_passed():
    desired = BEFORE
    bench = await upgraded(functions=composing(lambda _: desired))
    desired = {"disk": BEFORE["disk"]}
    bench.edit({"metadata": {"annotations": None, "finalizers": None}})
    assert (await checked(bench)).failure
    assert len((await checked(bench, was_checked=True)).deletes) == 1


async def test_a_failed_rewrite_that_is_taken_back_does_not_pass_for_a_check():
    bench = await upgraded()
    await store_revision(bench, composition())
    await bench.run(failing)
    await store_revision(bench, WITH_KCL)
    await bench.run({"disk": BEFORE["disk"]})
    assert (bench.deleted, is_marked(bench)) == ([], False)


@pytest.mark.parametrize("policy", ["Automatic", "Manual"])
async def test_an_xr_without_kcl_is_not_written(policy):
    xr = widget({"compositionUpdatePolicy": policy}, resourceVersion="1")
    bench = await upgraded(composition(), xr=xr, functions=composing(lambda _: BEFORE))
    assert (await checked(bench)).xr_patch is None


KEYED = {"f:spec": {"f:ports": {'k:{"port":1}': {}}}}


@pytest.mark.parametrize(
    ("desired", "live", "owned", "paths"),
    [
        ({"a": 1}, {"a": 1, "default": 2}, {}, []),
        ({"a": None}, {"a": "default"}, {"f:spec": {"f:a": {}}}, []),
        ({}, {"a": 1}, {"f:spec": {"f:a": {}}}, ["spec.a"]),
        ({"limits": {"cpu": "1000m", "disks": 2}}, {"limits": {"cpu": "1", "disks": "2"}}, {}, []),
        ({"limits": {"cpu": "2"}}, {"limits": {"cpu": "1"}}, {}, ["spec.limits.cpu"]),
        ({"version": "8"}, {"version": "8.0"}, {}, ["spec.version"]),
        ({"rules": [{"a": "x "}]}, {"rules": [{"a": "x", "b": 1}]}, {}, ["spec.rules[0].a"]),
        ({"rules": [1]}, {"rules": [1, 2]}, {}, ["spec.rules"]),
        ({"rules": [1]}, {"rules": []}, {}, []),
        ({"ports": [{"port": 1}]}, {"ports": [{"port": 9}, {"port": 1, "protocol": "TCP"}]}, KEYED, []),
        ({"ports": [{"port": 2}]}, {"ports": [{"port": 1}]}, KEYED, ["spec.ports"]),
    ],
)
def test_what_counts_as_a_change(desired, live, owned, paths):
    assert changed_values(core("Part", "p", spec=desired), core("Part", "p", spec=live), owned) == paths


def test_a_secret_is_compared_as_it_is_stored():
    live = core("Secret", "s", data={"a": "eA==", "b": "eA=="})
    assert changed_values(core("Secret", "s", stringData={"a": "x", "b": "x\n"}), live, {}) == ["data.b"]


def test_white_space_has_no_excuse():
    desired, live = {"a": ["x y", "z", 1], "b": "x"}, {"a": ["xy", "y", 2]}
    assert changed_texts(desired, live, None) == changed_texts(desired, live, {b"x y", b"z"}) == ["a[0]"]
    assert changed_texts(desired, live, ()) == ["a[0]", "a[1]"]
