"""A cloud's own ID scheme and error texts decide, and no other cloud's."""

import pytest

from sailplane.builtin.providers.any_plugin.cloud import AnyCloud
from sailplane.builtin.providers.aws import conventions
from sailplane.terraform.catalog.from_schema import row_of
from sailplane.terraform.error_patterns import ErrorPatterns
from sailplane.terraform.finding.identity import identity_of
from sailplane.terraform.ids import IdScheme
from sailplane.terraform.plugin.schema import Attribute, Block
from tests.terraform.acme import IDS, Acme, wanting

BLOCK = Block(dict.fromkeys(("id", "arn", "self_link"), Attribute("string", computed=True)))
PATHS = IdScheme("id", ("/subscriptions/",), ignores_case=True)


@pytest.mark.parametrize(
    ("ids", "values", "identity"),
    [
        (IdScheme(), {"arn": "arn:x", "region": "north"}, "t None d-1 []"),
        (conventions.IDS, {"arn": "arn:X", "region": "north"}, "t arn:X"),
        (conventions.IDS, {"region": "north"}, "t north d-1 []"),
        (conventions.IDS, {}, "t None d-1 []"),
        (AnyCloud.ids, {"arn": "arn:X"}, "t arn:X"),
        (AnyCloud.ids, {"region": "north", "self_link": "https://x"}, "t north d-1 []"),
        (IDS, {"self_link": "acme://p/d-1"}, "t acme://p/d-1"),
        (IDS, {"project": "p", "zone": "a"}, "t p/a d-1 []"),
        (PATHS, {"id": "/subscriptions/1/resourceGroups/Web"}, "t /subscriptions/1/resourcegroups/web"),
    ],
)
def test_the_stored_form_of_an_identity(ids, values, identity):
    assert identity_of(row_of("t", BLOCK), BLOCK, values, "d-1", (), ids) == identity


def test_a_required_global_id_is_another_resources():
    block = Block({"self_link": Attribute("string", required=True)})
    assert IDS.global_id(block, {"self_link": "acme://p/parent"}) == ""


@pytest.mark.parametrize(("project", "is_found"), [("p", True), ("other", False)])
async def test_a_global_id_finds_its_resource_and_not_one_of_that_name_in_another_project(project, is_found):
    acme = Acme()
    acme.add()
    assert bool(await acme.external().observe(wanting(f"acme://{project}/disks/disk-1"))) == is_found


def test_an_error_in_another_clouds_words_has_an_unknown_outcome():
    assert not Acme.errors.may_have_acted("acme error 400")
    assert ErrorPatterns().may_have_acted("acme error 400")
    assert Acme.errors.is_throttled("QuotaWindow") and not ErrorPatterns().is_throttled("QuotaWindow")
