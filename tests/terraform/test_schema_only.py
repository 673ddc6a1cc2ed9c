"""Kinds that come from a plugin's schema alone: their names, their fields, and their creates."""

import pytest

from sailplane.builtin.providers.any_plugin.cloud import AnyCloud
from sailplane.errors import SailplaneError
from sailplane.managed.contract import Account, Search
from sailplane.terraform.catalog.from_schema import fields_of, kind_names, row_of
from sailplane.terraform.catalog.rows import Field
from sailplane.terraform.plugin.schema import Attribute, Block, Nested
from sailplane.terraform.schema_only_external import SchemaOnlyExternal
from tests.terraform.acme import DISK, Acme, failure
from tests.terraform.scripted import asking

TEXT = Attribute("string", optional=True)


def external(acme, config_key="default"):
    return SchemaOnlyExternal(acme, row_of("acme_disk", DISK), AnyCloud("mine", config_key, Account()), {})


def test_kinds_get_valid_names_that_do_not_clash():
    assert kind_names(["x_policy", "x_policy_list", "x_provider_config", "x_2fa"]) == {
        "Policy": "x_policy",
        "PolicyListResource": "x_policy_list",
        "ProviderConfigResource": "x_provider_config",
        "Resource2fa": "x_2fa",
    }


def test_long_kinds_are_shortened_and_stay_distinct():
    assert [len(kind) for kind in kind_names([f"x_{'a' * 70}_{end}" for end in "bc"])] == [59, 59]


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [
        (Attribute(["map", ["list", "bool"]], optional=True), {"a": Field("a", "boolean", "map-of-lists")}),
        (Attribute("dynamic", computed=True), {"a": Field("a", "any", settable=False)}),
        (
            Attribute("string", optional=True, sensitive=True),
            {"aSecretRef": Field("a", "string", secret=True)},
        ),
        (Attribute("dynamic", optional=True, sensitive=True), {"a": Field("a", "any", sensitive=True)}),
        (Attribute("string", computed=True, sensitive=True), {}),
    ],
)
def test_the_field_for_an_attribute(attribute, expected):
    assert fields_of(Block({"a": attribute})) == expected


@pytest.mark.parametrize(("sensitive", "type_"), [(False, "any"), (True, "object")])
def test_a_deep_block_is_untyped_unless_it_holds_a_secret(sensitive, type_):
    inner = Block({"key": Attribute("string", optional=True, sensitive=sensitive)})
    assert fields_of(Block(blocks={"deep": Nested(inner, "list")}), depth=0)["deep"].type == type_


def test_a_type_too_large_for_a_crd_loses_its_deepest_fields():
    wide = Nested(Block({f"a{number}": TEXT for number in range(2600)}), "list")
    row = row_of("x_rule", Block(blocks={"outer": Nested(Block(blocks={"wide": wide}), "list")}))
    assert row.fields["outer"].fields == {"wide": Field("wide", "any")}
    assert row.naming.external_name == "{object}"


async def test_a_name_that_is_taken_stops_a_create_and_is_found_after_a_lost_one():
    acme, desired = Acme(), asking("", {"name": "logs"})
    await external(acme).check(desired)
    assert not (await external(acme).search(desired)).is_conclusive
    acme.add(name="logs")
    with pytest.raises(SailplaneError, match="logs exists already"):
        await external(acme).check(desired)
    assert (await external(acme).search(desired)).external_name == "logs"


async def test_a_denied_read_of_the_name_does_not_stop_a_create():
    acme = Acme()
    acme.read_error = failure("Code: 403. Errors: * permission denied")
    assert (await external(acme).create(asking("", {"name": "logs"}))).external_name == "logs"


async def test_a_local_resource_has_no_identity_and_can_always_be_created_again():
    local = external(Acme(), config_key="")
    assert (await local.create(asking(""))).identity == ""
    assert await local.search(asking("")) == Search(is_conclusive=True)


async def test_the_id_of_a_random_password_is_never_imported():
    acme = Acme()
    acme.add(name="none")
    assert await external(acme).observe(asking("none")) is None


async def test_a_type_without_an_importer_is_read_by_its_id():
    async def refuse(*_):
        raise failure("this resource does not support import")

    acme = Acme()
    acme.add()
    acme.import_state = refuse
    assert (await external(acme).observe(asking("disk-1"))).state.at_provider["sizeGb"] == 10
