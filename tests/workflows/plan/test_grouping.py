"""Which changes of a plan are shown as one."""

import random

import pytest
from msgspec.structs import replace

from sailplane.workflows.plan.grouping import EXTERNAL_NAME_PATH, grouped
from sailplane.workflows.plan.results import Approval, Change, Field

NAMES = [f"shop-{number}" for number in range(300)]


def queue(xr, before=30, after=0, action="update", **more):
    more = {"fields": [Field("spec.forProvider.x", before, after)], "parent": f"Db {xr}, as queue"} | more
    return Change(action, "example.org/v1", "Queue", f"{xr}-1a2b3c4d5e6f", "team", in_cloud=True, **more)


def sizes(changes):
    return [len(each.members) for each in grouped(changes)]


def test_the_same_change_is_one_group():
    (group,) = grouped(map(queue, NAMES))
    assert group.title == "300 x Queue"
    assert group.names(1) == "team/shop-0-1a2b3c4d5e6f and 299 more"
    assert (group.shared.parent, group.shared.fields) == ("Db <parent>, as queue", queue("a").fields)


def test_a_single_change_stays_as_it_is():
    (group,) = grouped([change := queue("shop", "shop", "shop-dlq")])
    assert (group.shared, group.title) == (change, change.title)


@pytest.mark.parametrize("names", [NAMES, ["a", "b", "db"], ["db", "micro", "orders"], ["team", "users"]])
def test_changes_that_differ_by_their_own_names_are_one_group(names):
    (group,) = grouped(queue(xr, f"team/{xr}-dlq", "db.t3.micro") for xr in names)
    assert group.shared.fields == [Field("spec.forProvider.x", "team/<parent>-dlq", "db.t3.micro")]


@pytest.mark.parametrize(
    "odd",
    [
        {"after": "shop-8"},
        {"after": "<parent>"},
        {"after": "shop-7 "},
        {"before": True},
        {"before": "1"},
        {"action": "blocked"},
        {"notes": ["It is paused."]},
        {"effects": [{"kind": "Secret"}]},
        {"parent": "Db shop-7, as other"},
        {"fields": [Field("spec.forProvider.x", 1, "shop-7", True)]},
        {"fields": [Field("spec.forProvider.y", 1, "shop-7")]},
        {"approvals": [Approval("a", "d1", "v1", "Db", "shop-7", "team")]},
    ],
)
def test_an_odd_one_out_stands_alone_and_first(odd):
    changes = [queue(xr, 1, xr) for xr in NAMES[:20]]
    changes[7] = queue("shop-7", **{"before": 1, "after": "shop-7"} | odd)
    assert grouped(changes)[0].members == [changes[7]]
    assert sizes(changes) == [1, 19]


def test_members_keep_their_own_approvals():
    def held(number, xr):
        approval = Approval("sailplane.dev/approve-deletion", f"d{number:012}", "v1", "Db", xr, "team")
        return queue(xr, action="hold", notes=[f"Set {approval.value} on {xr}."], approvals=[approval])

    (group,) = grouped(held(*each) for each in enumerate(NAMES))
    assert group.shared.notes == ["Set <approval> on <parent>."]
    assert len({each.approvals[0].value for each in group.members}) == 300


def test_deletions_are_one_group_whatever_ids_the_cloud_chose():
    ids = [[Field(EXTERNAL_NAME_PATH, f"id-{number}", None)] for number in range(3)]
    assert sizes(queue(xr, action="delete", fields=each) for xr, each in zip("abc", ids, strict=True)) == [3]


def test_what_destroys_is_first_whatever_the_order_of_the_changes():
    actions = ["delete", "blocked", "hold", "orphan", "adopt", "move", "update", "create"]
    changes = [queue(xr, action=action) for action in actions for xr in "ab"]
    changes.append(replace(changes[0], in_cloud=False))
    expected = grouped(changes)
    assert [each.shared.action for each in expected] == ["delete", *actions]
    assert expected[0].shared.in_cloud
    random.Random(1).shuffle(changes)
    assert grouped(changes) == expected
