"""The four rules for a field, through the managed reconciler and the Terraform bridge, on a plugin in memory."""

import json
import re
from dataclasses import replace

import pytest

from sailplane.api.conditions import find_condition
from sailplane.api.objects import clone
from sailplane.errors import SailplaneError
from sailplane.managed import annotations as a
from sailplane.managed.fields.ignored import IGNORE_FIELDS, places_of
from sailplane.managed.fields.risky_resets import is_guarded
from sailplane.managed.lifecycle.convergence import UpdateBackoff
from sailplane.managed.lifecycle.decisions import Create, Delete, Keep, Update
from sailplane.terraform.catalog.behaviour import Behaviour
from sailplane.terraform.plugin.values import Diagnostic
from tests.managed.cases import DATABASE, said
from tests.managed.tables import BLOCK_SCHEMA, Table, owned_by


def changes(decision):
    found = decision.found.observation.changes
    return {each.path.removeprefix("spec.forProvider."): (each.before, each.after) for each in found}


def approval(decision):
    return dict([re.search(r"annotation (\S+)=(\w+)", said(decision)).groups()])


async def test_a_field_that_the_user_sets_is_enforced_even_if_the_cloud_may_choose_it():
    table = await Table.made(capacity=2)
    table.cloud["capacity"] = 9
    assert changes(await table.step()) == {"capacity": (9, 2)}


@pytest.mark.parametrize("policies", [["*"], ["Observe", "Create", "Update", "Delete"]])
async def test_a_removed_field_is_reset_once_and_never_filled_in_again(policies):
    table = await Table.made(policies=policies, description="old", mode="fast", logs=["a"])
    table.apply()
    assert changes(await table.step()) == {
        "description": ("old", None),
        "mode": ("fast", "slow"),
        "logs": (["a"], None),
    }
    # A read that lags shows the old value once more.
    table.cloud["description"] = "old"
    assert (
        isinstance(await table.step(), Keep) and not {"description", "mode", "logs"} & table.parameters.keys()
    )


async def test_a_field_that_is_set_again_after_its_removal_counts_again():
    table = await Table.made(description="old")
    for parameters, expected in (({}, None), ({"description": "new"}, "new"), ({}, None)):
        table.apply(**parameters)
        await table.step()
        assert table.cloud.get("description") == expected


@pytest.mark.parametrize("field", ["capacity", "zone"])
async def test_a_removed_field_that_the_cloud_chooses_or_that_needs_a_replacement_stays_and_says_so(field):
    table = await Table.made(**{field: {"capacity": 2, "zone": "a"}[field]})
    table.apply(description="new")
    decision = await table.step()
    assert changes(decision) == {"description": (None, "new")}
    assert f"spec.forProvider.{field} stays" in said(decision)
    assert "stays" not in said(await table.step())


async def test_a_reset_that_the_cloud_ignores_is_sent_only_once():
    table = await Table.made(description="old")
    table.apply()
    assert isinstance(await table.step(), Update)
    table.cloud["description"] = "old"
    assert isinstance(await table.step(), Keep)


async def test_a_block_goes_with_its_last_field_although_parts_of_it_were_filled_in():
    table = await Table.made(scaling={"min": 1})
    assert table.parameters["scaling"] == {"min": 1, "max": 4}
    table.apply()
    assert changes(await table.step()) == {"scaling": ({"min": 1, "max": 4}, None)}
    assert "scaling" not in table.parameters


@pytest.mark.parametrize(
    "how",
    [
        {"initial": {"description": "old"}},
        {"annotations": {IGNORE_FIELDS: "descr*"}},
        {"policies": ["Observe", "Create", "Delete"]},
    ],
)
async def test_a_field_that_was_not_enforced_when_it_went_is_not_reset_later(how):
    table = await Table.made(description="old")
    table.apply(**how)
    assert isinstance(await table.step(), Keep)
    table.apply(policies=["*"], annotations={IGNORE_FIELDS: None})
    assert isinstance(await table.step(), Keep) and table.cloud["description"] == "old"


async def test_a_reset_that_lifts_a_protection_is_held_alone_and_its_approval_works_once():
    table = await Table.made(deletionProtection=True, description="old")
    table.apply(description="new")
    held = await table.step()
    assert changes(held) == {"description": ("old", "new")} and "deletionProtection from true" in said(held)
    assert isinstance(await table.step(), Keep) and table.cloud["deletion_protection"] is True

    table.apply(description="new", annotations=approval(held))
    assert changes(await table.step()) == {"deletionProtection": (True, None)}
    table.apply(deletionProtection=True)
    await table.step()
    table.apply()
    assert (
        "approves another change" in said(await table.step()) and table.cloud["deletion_protection"] is True
    )


async def test_a_held_reset_ends_when_the_field_is_back_and_an_explicit_value_needs_no_approval():
    table = await Table.made(deletionProtection=True)
    table.apply()
    await table.step()
    table.apply(deletionProtection=True)
    assert "Holding" not in said(await table.step())
    table.apply(deletionProtection=False)
    assert changes(await table.step()) == {"deletionProtection": (True, False)}


@pytest.mark.parametrize(
    "remaining",
    [
        {},
        {"replica": []},
        {"replica": [{"region": "a"}]},
        {"replica": [{"region": "a"}, {"region": "c"}]},
        {"replica": [{"region": x} for x in "cda"]},
    ],
)
async def test_a_list_that_holds_data_loses_no_item_unapproved(remaining):
    table = await Table.made(replica=[{"region": "a"}, {"region": "b"}])
    table.apply(**remaining)
    assert "Holding" in said(await table.step()) and table.cloud["replica"] == [
        {"region": "a"},
        {"region": "b"},
    ]


TIERED, PLAIN = {"region": "a", "tier": "cold"}, {"region": "b"}


@pytest.mark.parametrize(
    ("edited", "is_held"),
    [
        ([{"region": "a"}, PLAIN], True),
        ([{"region": "a"}, PLAIN, {"region": "c"}], True),
        ([PLAIN, {"region": "a"}], True),
        ([PLAIN, TIERED], False),
        ([{"region": "c"}, TIERED, PLAIN], False),
        ([TIERED | {"tier": "warm"}, PLAIN], False),
    ],
)
async def test_a_guarded_field_in_a_list_is_traced_to_its_item_and_holds_the_whole_list(edited, is_held):
    table = await Table.made(
        replica=[TIERED, PLAIN], behaviour=Behaviour(guarded=frozenset({"replica.tier"}))
    )
    table.apply(replica=edited)
    assert ("Holding" in said(await table.step())) is is_held
    standing = [{key: value for key, value in each.items() if value} for each in table.cloud["replica"]]
    assert standing == ([TIERED, PLAIN] if is_held else edited)


async def test_a_tag_guards_nothing_whatever_its_name():
    table = await Table.made(tags={"backup": "daily", "a": "b"})
    table.apply(tags={"a": "b"})
    assert changes(await table.step()) == {"tags[backup]": ("daily", None)}


@pytest.mark.parametrize(
    "how",
    [
        {"annotations": {IGNORE_FIELDS: "replica[*].tier"}},
        {"initial": {"replica": [{"tier": "z"}, {"tier": "y"}]}},
    ],
)
async def test_an_ignored_field_keeps_the_value_of_its_own_item_in_whatever_order_the_cloud_has_them(how):
    tiers = [{}, {}] if "initial" in how else [{"tier": "z"}, {"tier": "y"}]
    table = await Table.made(replica=[{"region": "b"} | tiers[0], {"region": "a"} | tiers[1]], **how)
    table.cloud["replica"] = [{"region": "a", "tier": "of-a"}, {"region": "b", "tier": "of-b"}]
    await table.step()
    assert {each["region"]: each["tier"] for each in table.cloud["replica"]} == {"a": "of-a", "b": "of-b"}


async def test_a_value_that_the_plugin_merely_respells_neither_differs_nor_blocks_a_held_reset():
    table = await Table.made(description="{ }", behaviour=Behaviour(guarded=frozenset({"description"})))
    table.plugin.respellings = {"{ }": "{}"}
    assert isinstance(await table.step(), Keep)
    table.apply(logs=["a"])
    decision = await table.step()
    assert changes(decision) == {"logs": (None, ["a"])} and approval(decision)


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        (("backupRetentionPeriod",), 7, 1, True),
        (("messageRetentionSeconds",), 60, 345600, False),
        (("kmsKeyId",), "arn", None, True),
        (("blockPublicAcls",), True, False, True),
        (("deletionProtection",), False, None, False),
        (("skipFinalSnapshot",), True, False, False),
        (("copyTagsToSnapshot",), True, False, False),
        (("permissionsBoundary",), "arn", None, False),
        (("storage",), {"encrypted": True}, None, True),
        (("storage",), {"encrypted": False, "size": 1}, None, False),
        (("disk", "deleteOnTermination"), False, True, True),
        (("retentionInDays",), 7, 0, False),
    ],
)
def test_what_a_reset_can_lose(path, before, after, expected):
    kind = replace(
        DATABASE,
        blocks=[("storage",)],
        guarded=[("disk", "deleteOnTermination")],
        unguarded=[("retentionInDays",)],
    )
    assert is_guarded(before, after, path, kind, is_reset=True) is expected


async def test_a_filled_value_follows_the_cloud_where_the_cloud_chooses_it_and_is_otherwise_enforced():
    table = await Table.made()
    assert table.parameters == {"capacity": 1, "mode": "slow", "publiclyAccessible": False}
    table.cloud |= {"capacity": 3, "mode": "fast", "publicly_accessible": True}
    assert changes(await table.step()) == {"mode": ("fast", "slow"), "publiclyAccessible": (True, False)}
    assert (table.cloud["capacity"], table.parameters["capacity"]) == (3, 3)


async def test_a_catalog_row_can_say_that_the_cloud_chooses_a_value():
    table = await Table.made(behaviour=Behaviour(cloud_chooses=frozenset({"mode"})))
    table.cloud["mode"] = "fast"
    assert isinstance(await table.step(), Keep) and table.parameters["mode"] == "fast"


@pytest.mark.parametrize("is_client_side", [False, True])
async def test_a_filled_value_that_the_manifest_comes_to_hold_is_the_users(is_client_side):
    table = await Table.made()
    table.apply(capacity=1, is_client_side=is_client_side)
    table.cloud["capacity"] = 3
    assert changes(await table.step()) == {"capacity": (3, 1)}


async def test_a_filled_value_never_blocks_an_edit_and_a_kept_one_gives_way_to_its_alternative():
    table = await Table.made()
    table.cloud["description"] = "by hand"
    await table.step()
    conflict = Diagnostic("Conflicting configuration arguments", '"description": conflicts with logs')
    table.plugin.objections = lambda config: (
        [conflict] if config.get("description") and config.get("logs") else []
    )
    table.apply(logs=["a"])
    assert changes(await table.step()) == {"logs": (None, ["a"]), "description": ("by hand", None)}
    assert "description" not in table.parameters


async def test_a_new_create_inherits_nothing_that_was_filled_in():
    table = await Table.made(description="mine")
    table.cloud = None
    decision = await table.decide()
    assert isinstance(decision, Create) and decision.desired.parameters == {"description": "mine"}
    assert decision.obj["spec"]["forProvider"] == {"description": "mine"}


@pytest.mark.parametrize("policies", [["*"], ["Observe", "Create", "Update", "Delete"]])
async def test_what_is_unset_or_not_settable_or_anothers_is_left_alone_and_an_update_sends_what_it_shows(
    policies,
):
    table = await Table.made(policies=policies, behaviour=Behaviour(managed_elsewhere=frozenset({"replica"})))
    theirs = {
        "replica": [{"region": "b"}],
        "rule": [{"name": "r"}],
        "deletion_protection": True,
        "logs": ["a"],
    }
    table.cloud |= theirs
    before = clone(table.cloud)
    table.apply(description="new")
    assert changes(await table.step()) == {"description": (None, "new")}
    assert {key: value for key, value in table.cloud.items() if value != before.get(key)} == {
        "description": "new"
    }
    assert "replica" not in table.parameters


async def test_a_default_in_place_of_a_blank_is_no_reason_for_an_update_and_is_shown_with_one():
    table = await Table.made(replica=[{"region": "a"}])
    table.plugin.nested_defaults = {"replica": {"tier": "standard"}}
    assert isinstance(await table.step(), Keep)
    table.apply(replica=[{"region": "a"}], description="new")
    assert changes(await table.step()) == {
        "description": (None, "new"),
        "replica[0].tier": (None, "standard"),
    }


@pytest.mark.parametrize("manager", [a.MANAGER, "provider"])
async def test_an_inherited_object_causes_no_write_and_its_managed_fields_tell_what_was_filled_in(manager):
    table = await Table.made(description="mine")
    table.cloud |= {"capacity": 3, "logs": ["removed before"]}
    del table.obj["metadata"]["annotations"][a.FIELDS]
    table.obj["metadata"]["managedFields"] = [
        owned_by("kubectl", {"description": ""}),
        owned_by(manager, {"capacity": 1, "mode": ""}, "Update"),
    ]
    assert isinstance(await table.step(), Keep) and table.parameters["capacity"] == 3
    table.apply()
    assert changes(await table.step()) == {"description": ("mine", None)}


async def test_a_value_whose_origin_is_not_told_is_the_users():
    table = await Table.made()
    del table.obj["metadata"]["annotations"][a.FIELDS]
    table.obj["metadata"]["managedFields"] = [owned_by("velero", table.parameters, "Update")]
    table.cloud["capacity"] = 3
    assert changes(await table.step()) == {"capacity": (3, 1)}


async def test_a_damaged_record_makes_every_value_the_users_and_resets_nothing():
    table = await Table.made(description="old")
    table.apply(annotations={a.FIELDS: '{"given": 7'})
    assert isinstance(await table.step(), Keep)
    assert "capacity" in json.loads(table.obj["metadata"]["annotations"][a.FIELDS])["given"]


async def test_a_harmless_replacement_needs_no_approval_unless_it_is_older_than_the_record_or_has_not_helped():
    table = await Table.made(zone="a", behaviour=Behaviour(replaceable=frozenset({"zone"})))
    table.apply(zone="b")
    attempts, decision = UpdateBackoff(), await table.decide()
    assert isinstance(attempts.throttle(decision, 0, 60), Delete)
    attempts.replaced(decision)
    assert "was replaced, and still differs" in said(attempts.throttle(await table.decide(), 0, 60))
    del table.obj["metadata"]["annotations"][a.FIELDS]
    assert "approve-replacement" in said(await table.step())


async def test_an_edit_that_waits_for_a_window_is_shown_as_such_is_not_sent_again_and_can_be_taken_back():
    table = await Table.made(capacity=1)
    table.apply(capacity=2)
    table.waiting = {"capacity": 2}
    decision = await table.step()
    assert isinstance(decision, Keep) and "capacity from 1 to 2, and will make it in the maintenance" in said(
        decision
    )
    assert table.obj["status"]["atProvider"]["capacity"] == 1
    table.apply(capacity=1)
    assert changes(await table.step()) == {"capacity": (2, 1)}
    assert not find_condition(table.obj, "Enforced")


async def test_a_password_is_published_only_once_it_is_known_to_be_the_resources():
    table = Table.adopting(password="assumed")
    for _ in range(2):
        decision = await table.step()
        assert isinstance(decision, Keep) and not decision.found.observation.state.connection_details
        assert "not known to have the value of spec.forProvider.passwordSecretRef" in said(decision)
    table.password = "new"
    assert list(changes(await table.step())) == ["passwordSecretRef"]
    assert (await table.step()).found.observation.state.connection_details == {"attribute.password": b"new"}


@pytest.mark.parametrize(
    ("is_creator", "published", "is_readable", "expected"),
    [
        (True, None, False, True),
        (True, "other", False, False),
        (False, "pw", False, True),
        (False, None, True, True),
    ],
)
async def test_what_confirms_a_password(is_creator, published, is_readable, expected):
    table = Table.adopting(password="pw", published=published)
    if is_creator:
        table.apply(annotations={a.CREATE_SUCCEEDED: "2025-01-01T00:00:00Z"})
    table.cloud |= {"password": "pw"} if is_readable else {}
    assert bool((await table.step()).found.observation.state.connection_details) is expected


@pytest.mark.parametrize(
    "pattern", ["tags[*]", "tags.*", "*", "tags[aws-*]", "tags", "spec.forProvider.t*s[*-backup]"]
)
async def test_a_pattern_keeps_a_tag_that_the_cloud_has_gained(pattern):
    table = await Table.made(tags={"a": "b"}, annotations={IGNORE_FIELDS: pattern})
    table.cloud["tags"] = {"a": "b", "aws-backup": "x"}
    assert isinstance(await table.step(), Keep)


async def test_a_pattern_ignores_only_what_it_matches():
    table = await Table.made(
        tags={"a": "b"}, scaling={"min": 1}, annotations={IGNORE_FIELDS: "tags[aws-*] scaling.m*"}
    )
    table.cloud |= {"tags": {"a": "b", "aws-backup": "x", "z": "x"}, "scaling": [{"min": 2, "max": 9}]}
    assert changes(await table.step()) == {"tags[z]": ("x", None)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("replica[*].region", [("replica", "*", "region")]),
        ("replica.region", [("replica", "*", "region")]),
        ("scaling[0].min", [("scaling", "min")]),
        ("scaling[*].min", [("scaling", "min")]),
        ("scaling.m*", [("scaling", "min"), ("scaling", "max")]),
        ("tags[kubernetes.io/*]", [("tags", "kubernetes.io/*")]),
        ("tags[7]", [("tags", "7")]),
    ],
)
def test_the_places_of_a_pattern(text, expected):
    assert places_of(text, BLOCK_SCHEMA) == expected


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("tgs", "Did you mean tags?"),
        ("x*", "there is no field x*"),
        ("capacity.max", "capacity is a single value"),
        ("tags[a].b", "single value"),
        ("replica[*].regoin", "Did you mean region?"),
        ("scaling[3].min", "there is no field 3"),
        ("tags[", "malformed"),
    ],
)
def test_a_pattern_that_can_match_no_field_is_refused(text, why):
    with pytest.raises(SailplaneError, match=re.escape(why)):
        places_of(text, BLOCK_SCHEMA)
