import pytest

from sailplane.api.objects import annotations_of, name_of, uid_of
from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.composition.composites.naming import MOVED_FROM
from sailplane.composition.composites.removal.identity import is_same
from sailplane.formats.patches import patched
from tests.composition.bench import EXTERNAL_NAME, Bench, held, thing
from tests.composition.widgets import GROUP, composition


def moved(old, kind="Disk"):
    return thing(kind, notes={MOVED_FROM: old})


def claim(name):
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}}


@pytest.mark.parametrize(
    ("desired", "existing", "expected"),
    [
        (thing("Disk", "x"), thing("Disk", "x"), True),
        (thing("Disk", "y"), thing("Disk", "x"), False),
        (thing("Disk"), thing("Disk", "x", "vol-1"), None),
        (thing("Disk", external="a"), thing("Disk", "x", "a"), True),
        (thing("Disk", "a"), thing("Disk", "x", "a"), True),
        (thing("Disk", external="a", size=2), thing("Disk", "x", "a", size=1), True),
        (thing("Disk", external="b"), thing("Disk", "x", "a"), False),
        (thing("Disk", external="a", region="r"), thing("Disk", "x", "a", region="s"), False),
        (
            thing("Disk", external="a", instanceRef={"name": "i"}),
            thing("Disk", "x", "a", instanceRef={"name": "j"}),
            False,
        ),
        (
            thing("Disk", external="a", spec={"providerConfigRef": {"name": "b"}}),
            thing("Disk", "x", "a"),
            False,
        ),
        (thing("Queue", name=None, queueName="q"), thing("Queue", "x", "https://q", queueName="q"), True),
        (thing("Instance", identifier="db"), thing("Instance", "x", "db-1", identifier="db"), True),
        (thing("Instance", identifier="db"), thing("Instance", "x", "db-1", identifier="other"), False),
        (thing("Role", path="/"), thing("Role", "x", path="/"), None),
        (thing("Object", manifest=claim("c")), thing("Object", "x", "x", manifest=claim("c")), True),
        (thing("Object", manifest=claim("d")), thing("Object", "x", "x", manifest=claim("c")), False),
    ],
)
def test_identity(desired, existing, expected):
    assert is_same(desired, existing) is expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (thing("Bucket", "x"), thing("Bucket", "x")),
        (thing("Bucket", external="logs"), thing("Bucket", external="logs")),
        (thing("Bucket", bucketName="logs"), thing("Bucket", bucketName="logs")),
        (thing("Versioning", bucket="logs", on=True), thing("Versioning", bucket="logs", on=True)),
        (thing("Disk"), moved("old")),
        (thing("Disk"), moved(' older, "old" ')),
        (thing("Network"), moved("old", "Network")),
    ],
)
async def test_a_rename_keeps_the_object_and_can_be_taken_back(before, after):
    bench = Bench()
    await bench.run({"old": before})
    uid = uid_of(bench["old"])
    for name, resource in (("new", after), ("new", after), ("old", before)):
        plan = await bench.run({name: resource})
        assert (bench.created, bench.deleted, held(plan), plan.failure) == ([], [], [], "")
        assert uid_of(bench[name]) == uid


async def test_alike_parameters_do_not_hand_one_disks_data_to_another():
    bench = Bench()
    await bench.run({"ada": thing("Disk", subnetId="s")})
    plan = await bench.run({"bob": thing("Disk", subnetId="s")})
    assert (held(plan), list(plan.problems)) == (["ada"], ["bob"])


async def test_nothing_is_applied_that_took_a_moved_resource_for_absent():
    def pipeline(bucket, setting):
        def desired(observed):
            password = (
                observed[bucket]["spec"]["forProvider"]["word"] if bucket in observed else f"of {bucket}"
            )
            dependants = {setting: thing("Versioning", bucket="logs")} if bucket in observed else {}
            return {bucket: thing("Bucket", external="logs", word=password)} | dependants

        return desired

    bench = Bench()
    await bench.run(pipeline("a", "b"))
    await bench.run(pipeline("c", "d"))
    assert (bench.created, bench.deleted, bench["d"]["kind"]) == ([], [], "Versioning")
    assert {each["spec"]["forProvider"].get("word") for each in bench.applied} == {"of a", None}


async def test_the_old_name_is_free_for_another_resource():
    bench = Bench()
    await bench.run({"old": thing("Disk")})
    first = name_of(bench["old"])
    await bench.run({"new": moved("old")})
    await bench.run({"new": moved("old"), "old": thing("Disk")})
    assert name_of(bench["new"]) == first != name_of(bench["old"])


async def test_moved_from_is_harmless_for_a_new_composite():
    bench = Bench()
    await bench.run(lambda observed: {"first": thing("Disk")} | ({"new": moved("old")} if observed else {}))
    assert (bench.created, bench.condition("Synced")[0]) == (["first", "new"], "True")


async def test_a_nested_composites_own_move_is_not_its_resources():
    bench = Bench()
    bench.annotate(MOVED_FROM, "old")
    await bench.run({"a": moved("old"), "b": moved("old")})
    assert bench.created == ["a", "b"] and MOVED_FROM not in annotations_of(bench["a"])


@pytest.mark.parametrize(
    ("desired", "reason"),
    [
        ({"new": moved("typo")}, "names nothing that Widget w has. The pipeline no longer returns a ("),
        ({"a": moved("a")}, "form a cycle: a > a"),
        ({"a": moved("b"), "b": moved("a")}, "form a cycle"),
        ({"x": moved("a"), "y": moved("a")}, "x and y both have"),
        ({name: thing("Bucket", external="logs") for name in "xy"}, "x and y would both be"),
        ({"a": thing("Disk"), "new": moved("a")}, "still returns that"),
        ({"new": moved("a", "Key")}, "a move cannot make it Key"),
        ({"b": moved("a")}, "already"),
        ({"new": moved("a, b")}, "all exist"),
    ],
)
async def test_a_bad_move_stops_and_destroys_nothing(desired, reason):
    bench = Bench()
    await bench.run(
        {
            "a": thing("Disk", "a"),
            "b": thing("Disk", "b"),
            "c": thing("Bucket", external="logs"),
            "n": thing("Network"),
        }
    )
    await bench.run(desired)
    status, message = bench.condition("Synced")
    assert (bench.applied, bench.deleted, len(bench.xr.resource_refs), status) == ([], [], 4, "False")
    assert reason in message


@pytest.mark.parametrize(
    "malformed",
    [
        {"metadata": "oops"},
        {"metadata": {"name": [1], "annotations": 1}},
        {"spec": {"forProvider": [], "providerConfigRef": 1}},
    ],
)
async def test_a_malformed_successor_destroys_nothing(malformed):
    bench = Bench()
    await bench.run({"old": thing("Disk", external="a")})
    plan = await bench.run({"new": thing("Disk") | malformed})
    assert (list(plan.problems), held(plan), bench.deleted) == (["new"], ["old"], [])


async def test_a_pipeline_observes_the_kind_that_it_has_gone_back_to():
    bench, seen = Bench(), []
    await bench.run({"a": thing("Disk")})
    await bench.run({"a": thing("Network")})

    def back(observed):
        seen.append(observed["a"]["kind"])
        return {"a": thing("Disk", saw=seen[-1])}

    await bench.run(back)
    assert ({each["spec"]["forProvider"]["saw"] for each in bench.applied}, bench.created) == ({"Disk"}, [])


@pytest.mark.parametrize(("names", "created", "left"), [("bc", 0, 1), ("cba", 0, 0), ("zabc", 1, 0)])
async def test_unnamed_templates_that_shift_keep_their_resources(names, created, left):
    bench = Bench(functions=Functions(FunctionSettings()).for_composition)

    async def compose(externals):
        resources = [{"base": thing("Bucket", external=each)} for each in externals]
        bench.put(patched(composition(mode="Resources", resources=resources), {"spec": {"pipeline": None}}))
        plan = await bench.run()
        assert (plan.failure, plan.problems) == ("", {})
        buckets = [each for each in bench.objects.values() if each["apiVersion"] == f"{GROUP}/v1"]
        return plan, {annotations_of(each)[EXTERNAL_NAME]: uid_of(each) for each in buckets}

    _, before = await compose("abc")
    plan, after = await compose(names)
    assert before.items() <= after.items()
    assert (len(bench.created), len(held(plan)), bench.deleted) == (created, left, [])


async def test_objects_that_have_kept_their_names_are_not_shuffled():
    bench = Bench()
    await bench.run({"first": thing("Network", "a"), "second": thing("Network", "b")})
    await bench.run({"first": thing("Network", "b"), "second": thing("Network", "c")})
    assert (bench.created, bench.deleted, name_of(bench["first"])) == ([], [], "a")
