import pytest

from sailplane.api.objects import controller_reference
from sailplane.api.safety.cascades import deletion_objection, objects_at_risk
from sailplane.api.safety.destruction import APPROVE_DELETION, Ground, kind_approval
from tests.support.definitions import (
    CLAIM_CRD,
    DEFINITIONS,
    EARLY,
    LATE,
    PACKAGE,
    RULE_CRD,
    VOLUME_CRD,
    XR_CRD,
    XRD,
    approval_in,
    approved,
    changed,
    family,
    thing,
)
from tests.support.reader import Snapshot

GOING = {"deletionTimestamp": EARLY}
PROTECTED = {"annotations": {"sailplane.dev/protect": "true"}}
USED = {"labels": {"crossplane.io/in-use": "true"}}
DOORS = pytest.mark.parametrize(
    "door", [PACKAGE, XRD, XR_CRD, CLAIM_CRD, VOLUME_CRD], ids=["package", "xrd", "xrs", "claims", "volumes"]
)


async def judged(door, *objects, going=()):
    others = [each for each in DEFINITIONS if each["metadata"]["uid"] != door["metadata"]["uid"]]
    return deletion_objection(door, await objects_at_risk(door, Snapshot([door, *others, *objects]), going))


@DOORS
async def test_data_is_named_with_a_value_that_approves_this_deletion_alone(door):
    found = await judged(door, *family("a"))
    assert found.ground is Ground.UNAPPROVED
    assert "Volume a" in found.message
    door = approved(door, found.message)
    assert await judged(door, *family("a")) is None
    more = await judged(door, *family("a"), *family("b"))
    assert "approves another change" in more.message
    assert approval_in(more.message) != approval_in(found.message)


@DOORS
@pytest.mark.parametrize(
    "objects",
    [
        [],
        family("a", "Rule"),
        family("a", spec={"deletionPolicy": "Orphan"}),
        family("a", spec={"managementPolicies": ["Observe"]}),
        family("a", claim=GOING),
        family("a", claim=GOING, xr=GOING | PROTECTED | USED),
    ],
    ids=["none", "no data", "orphaned", "observed", "claim deleted", "both deleted"],
)
async def test_what_loses_no_data_or_was_deleted_does_not_count(door, objects):
    assert await judged(door, *objects) is None


async def test_an_xr_that_is_deleted_does_not_count_unless_it_orphans_what_it_has_composed():
    assert await judged(XRD, *family("a", xr=GOING)[1:]) is None
    assert await judged(VOLUME_CRD, *family("a", xr=GOING)[1:]) is None
    assert await judged(VOLUME_CRD, *family("a", xr=GOING | {"finalizers": ["orphan"]})[1:])


async def test_what_is_about_to_be_deleted_does_not_count():
    found = await judged(XRD, *family("a"), *family("b"), going={"Request-a"})
    assert "Widget b" in found.message
    assert "Widget a" not in found.message


async def test_a_claim_that_is_bound_to_another_xr_excuses_nothing():
    claim, *rest = family("a", claim=GOING)
    claim["spec"]["resourceRef"]["name"] = "other"
    assert await judged(XRD, claim, *rest)


@pytest.mark.parametrize("where", ["claim", "xr", "part"])
async def test_no_approval_lifts_a_protection(where):
    door = approved(XRD, (await judged(XRD, *family("a"))).message)
    for kind in ("Volume", "Rule"):
        found = await judged(door, *family("a", kind, **{where: PROTECTED}))
        assert found.ground is Ground.PROTECTED
        assert "sailplane.dev/protect" in found.message


async def test_an_object_that_is_in_use_counts_without_data():
    found = await judged(RULE_CRD, thing("Rule", "r", **USED))
    assert "Rule r (which a Usage protects)" in found.message
    assert await judged(approved(RULE_CRD, found.message), thing("Rule", "r", **USED)) is None


@pytest.mark.parametrize("value", ["true", "", "k-", "k000000000000-00000000ffffffff"])
@pytest.mark.parametrize("state", [{}, GOING])
async def test_no_other_value_approves(value, state):
    assert await judged(changed(XRD, annotations={APPROVE_DELETION: value}, **state), *family("a"))


async def test_once_begun_an_approval_covers_what_is_left_but_nothing_newer():
    found = await judged(XRD, *family("a"), *family("b"))
    door = changed(approved(XRD, found.message), **GOING)
    assert await judged(door, *family("b")) is None
    assert "Widget c" in (await judged(door, *family("b"), *family("c", created=LATE))).message


async def test_the_approval_of_a_crd_is_the_one_that_its_objects_look_for():
    crd = approved(VOLUME_CRD, (await judged(VOLUME_CRD, *family("a"))).message)
    approval = kind_approval(family("a")[2], crd)
    assert approval.needed in approval.given


async def test_an_object_that_only_goes_with_its_crd_still_counts():
    objects = family("a", xr={"deletionTimestamp": LATE})[1:]
    crd = changed(XR_CRD, deletionTimestamp=LATE)
    found = await judged(crd, *objects)
    assert "Widget a" in found.message
    assert await judged(approved(crd, found.message), *objects) is None


@pytest.mark.parametrize(
    "owners", [[], [controller_reference(PACKAGE), controller_reference(thing("App", "a"))]]
)
async def test_a_package_answers_only_for_the_xrds_that_would_go_with_it(owners):
    cluster = Snapshot([changed(XRD, ownerReferences=owners), XR_CRD, VOLUME_CRD, *family("a")])
    assert await objects_at_risk(PACKAGE, cluster) == []
