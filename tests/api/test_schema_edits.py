import pytest

from sailplane.api.objects import GVK
from sailplane.api.safety.destruction import Ground
from sailplane.api.xrd.schema_edits import pruned_fields, pruning_objection
from tests.composition.widgets import SCHEMA, STRING, version
from tests.support.definitions import EARLY, XRD, approved, changed, crds_of, thing, xrd_with
from tests.support.reader import Snapshot

OPEN = {"x-kubernetes-preserve-unknown-fields": True}


def holding(**properties):
    return {"type": "object", "properties": properties}


NARROW = holding(spec=holding(size={"type": "integer"}), status=SCHEMA["properties"]["status"])
NOTED = thing("Widget", "a", spec={"size": 1, "note": "keep"})


@pytest.mark.parametrize(
    ("value", "schema", "lost"),
    [
        ({"a": 1, "b": 2}, holding(a={}), {"spec.b"}),
        ({"a": None}, holding(), set()),
        ({"a": False, "b": ""}, holding(), {"spec.a", "spec.b"}),
        ({"a": {"b": 1}}, holding(a=STRING), {"spec.a.b"}),
        ({"a": [{"b": 1}, {"b": 2, "c": 3}]}, holding(a={"items": holding(c={})}), {"spec.a[*].b"}),
        ({"a": {"b": 1}}, OPEN, set()),
        ({"a": [{"b": 1}]}, holding(a=OPEN), set()),
        ({"a": {"b": 1}, "c": 1}, OPEN | holding(a=holding()), {"spec.a.b"}),
        ({"a": "x"}, {"additionalProperties": STRING}, set()),
        ({"a": {"b": 1, "c": 2}}, {"additionalProperties": holding(b={})}, {"spec.a.c"}),
        ({"kind": "K", "metadata": {"a": 1}, "b": 1}, {"x-kubernetes-embedded-resource": True}, {"spec.b"}),
    ],
)
def test_pruning_is_that_of_the_api_server(value, schema, lost):
    assert pruned_fields(NOTED | {"spec": value}, holding(spec=schema)) == lost


async def judged(edited, *objects, before=XRD, is_stored=False):
    return await pruning_objection(edited, Snapshot([*crds_of(before), *objects]), is_stored=is_stored)


@pytest.mark.parametrize(
    "versions",
    [
        [version(schema=NARROW)],
        [version("v2", NARROW)],
        [version(referenceable=False), version("v2", NARROW)],
        [version(schema=NARROW, referenceable=False), version("v2")],
    ],
    ids=["field removed", "version replaced", "narrower one referenceable", "stored one narrowed"],
)
async def test_an_edit_that_prunes_names_the_objects_the_fields_and_its_approval(versions):
    edited, claim = xrd_with(versions=versions), thing("Request", "c", "team", spec={"note": "mine"})
    found = await judged(edited, NOTED, claim, thing("Widget", "b", spec={"size": 2}))
    assert "from Widget a (spec.note), Request team/c (spec.note). " in found.message
    assert await judged(approved(edited, found.message), NOTED, claim) is None


@pytest.mark.parametrize(
    ("versions", "obj"),
    [
        ([version(schema=NARROW)], thing("Widget", "a", spec={"size": 1, "resourceRefs": []})),
        ([version(schema=NARROW)], changed(NOTED, deletionTimestamp=EARLY)),
        ([version(schema=holding(spec=OPEN))], NOTED),
        ([version(), version("v2", NARROW, referenceable=False)], NOTED),
        ([version(referenceable=False), version("v2")], NOTED),
        ([version(schema={"properties": ["broken"]})], NOTED),
    ],
    ids=["unused", "being deleted", "opened", "version added", "same fields", "broken"],
)
async def test_an_edit_that_prunes_nothing_passes(versions, obj):
    assert await judged(xrd_with(versions=versions), obj) is None


async def test_a_value_in_the_status_counts():
    edited = xrd_with(versions=[version(schema=holding(spec=SCHEMA["properties"]["spec"]))])
    assert "(status.id)" in (await judged(edited, NOTED | {"status": {"id": "1"}})).message


async def test_a_conversion_webhook_may_rename_fields():
    conversion = {"strategy": "Webhook", "webhook": {}}
    renamed = holding(spec=holding(remark=STRING))
    before = xrd_with(
        conversion=conversion, versions=[version(), version("v2", renamed, referenceable=False)]
    )
    converted = NOTED | {"apiVersion": "lab.example.org/v2", "spec": {"remark": "keep"}}
    for schema, is_lost in ((renamed, False), (NARROW, True)):
        after = xrd_with(
            conversion=conversion, versions=[version(referenceable=False), version("v2", schema)]
        )
        assert bool(await judged(after, NOTED, converted, before=before)) is is_lost


async def test_an_approval_fits_one_edit():
    edited = xrd_with(versions=[version(schema=NARROW)])
    message = (await judged(edited, NOTED)).message
    other = xrd_with(versions=[version(schema=holding())])
    second = thing("Widget", "b", spec={"note": "new"})
    for xrd, objects in (
        (other, [NOTED]),
        (changed(edited, generation=3), [NOTED]),
        (edited, [NOTED, second]),
    ):
        assert "approves another change" in (await judged(approved(xrd, message), *objects)).message
    assert await judged(approved(other, message), NOTED, is_stored=True)


async def test_a_protected_xr_keeps_its_values():
    edited = xrd_with(versions=[version(schema=NARROW)])
    edited = approved(edited, (await judged(edited, NOTED)).message)
    found = await judged(edited, changed(NOTED, annotations={"sailplane.dev/protect": "true"}))
    assert found.ground is Ground.PROTECTED


async def test_no_xr_is_read_while_the_fields_stay_the_same():
    described = xrd_with(versions=[version(schema=SCHEMA | {"description": "New words."})])
    cluster = Snapshot(crds_of(XRD), forbidden=[GVK.of(NOTED)])
    assert await pruning_objection(described, cluster, is_stored=True) is None
