"""What a reference or a selector waits for before it gives a value."""

from dataclasses import replace

import pytest

from sailplane.managed.contract import Reference
from sailplane.managed.references.resolve import Resolver
from tests.managed.cases import NOW, THING, VOLUME, ago, deleted, managing, new
from tests.support.reader import Snapshot

ONE = Reference((), "id", "idRef", "idSelector", False, THING, "status.atProvider.id")
MANY = Reference((), "ids", "idRefs", "idsSelector", True, THING, "status.atProvider.id")
OPTIONAL, ALWAYS = {"policy": {"resolution": "Optional"}}, {"policy": {"resolve": "Always"}}


def target(name, tier="db", age=5000, is_ready=True):
    obj = new(name, uid=name)
    obj["metadata"] |= {"labels": {"tier": tier}, "creationTimestamp": ago(age)}
    return managing(obj, name=f"id-{name}") if is_ready else obj


TARGETS = [target("a"), target("b"), target("slow", "web", is_ready=False), deleted(target("leaving"))]
DB, WEB, NONE = ({"matchLabels": {"tier": tier}} for tier in ("db", "web", "none"))


async def resolve(parameters, targets=TARGETS, **options):
    kind = replace(VOLUME, references=[ONE, MANY])
    return await Resolver(kind, Snapshot(targets, **options), NOW, 2).resolve(new(forProvider=parameters))


@pytest.mark.parametrize(
    ("parameters", "added"),
    [
        ({"idsSelector": DB}, {"ids": ["id-a", "id-b"], "idRefs": [{"name": "a"}, {"name": "b"}]}),
        ({"idRefs": [{"name": "b"}, {"name": "absent", **OPTIONAL}]}, {"ids": ["id-b"]}),
        ({"idRef": {"name": "absent", **OPTIONAL}}, {}),
        ({"idSelector": NONE | OPTIONAL}, {}),
        ({"id": "mine", "idRef": {"name": "a"}}, {}),
        ({"id": "mine", "idRef": {"name": "a", **ALWAYS}}, {"id": "id-a"}),
        ({"id": "mine", "idSelector": DB | ALWAYS}, {"id": "id-a", "idRef": {"name": "a"}}),
    ],
)
async def test_what_is_filled_in(parameters, added):
    resolution = await resolve(parameters)
    assert (resolution.problems, resolution.obj["spec"]["forProvider"]) == ([], parameters | added)


@pytest.mark.parametrize(
    ("parameters", "why"),
    [
        ({"idRef": {"name": "leaving"}}, "is being deleted"),
        ({"idRef": {"name": "a", "namespace": "other"}}, "it names the namespace other"),
        ({"idSelector": NONE}, "there is no such Thing"),
        ({"id": "mine", "idSelector": NONE | ALWAYS}, "there is no such Thing"),
        ({"idSelector": DB | {"matchControllerRef": True}}, "under the same controller"),
        ({"idsSelector": WEB | OPTIONAL}, "slow"),
    ],
)
async def test_what_is_waited_for(parameters, why):
    [problem] = (await resolve(parameters)).problems
    assert why in problem


@pytest.mark.parametrize(("age", "retry_after"), [(1, 1), (2, None), (-60, None)])
async def test_a_list_waits_for_more_matches_unless_the_clocks_disagree(age, retry_after):
    resolution = await resolve({"idsSelector": DB}, [target("a", age=age)])
    assert (resolution.retry_after, bool(resolution.problems)) == (retry_after, bool(retry_after))


async def test_a_kind_that_is_not_served_blocks_only_a_required_reference():
    [problem] = (await resolve({"idRef": {"name": "a"}}, unserved=[THING])).problems
    assert "is its Provider installed?" in problem
    assert not (await resolve({"idRef": {"name": "a", **OPTIONAL}}, unserved=[THING])).problems
