"""A create leaves exactly one resource that the object knows of, or says why it cannot be sure."""

import pytest

from sailplane.errors import SailplaneError
from sailplane.managed.contract import CreateFailed, Search
from sailplane.terraform.plugin.values import Diagnostic
from tests.terraform.acme import OWNER, Acme, failure, wanting


@pytest.fixture
def acme():
    return Acme()


async def raised_by_create(acme, desired=None, **naming):
    with pytest.raises(SailplaneError) as raised:
        await acme.external(**naming).create(desired or wanting())
    return raised.value


async def test_a_create_tags_its_resource_and_reports_its_id(acme):
    external = acme.external()
    await external.check(wanting(sizeGb=20))
    made = await external.create(wanting(sizeGb=20))
    assert (made.external_name, made.at_provider["sizeGb"], made.copies) == ("disk-1", 20, [])
    assert acme.disks["disk-1"]["labels"] == OWNER


async def test_an_invalid_manifest_creates_nothing_and_names_the_field(acme):
    acme.problems = lambda _: [Diagnostic("too small", path=("size_gb",))]
    error = await raised_by_create(acme)
    assert (type(error), str(error), acme.disks) == (CreateFailed, "spec.forProvider.sizeGb: too small", {})


@pytest.mark.parametrize(
    ("text", "made", "is_known_to_have_failed"),
    [
        ("acme error 400: bad size", 0, True),
        ("acme error 409: the resent request found its own disk", 1, False),
        ("acme error 503", 0, False),
        ("words that no pattern knows", 0, False),
    ],
)
async def test_only_a_refusal_that_left_nothing_is_a_known_failure(acme, text, made, is_known_to_have_failed):
    acme.create_error, acme.copies_per_create = failure(text), made
    assert isinstance(await raised_by_create(acme), CreateFailed) == is_known_to_have_failed


@pytest.mark.parametrize(("labels", "name"), [(OWNER, "logs"), ({}, None)])
async def test_a_refused_create_keeps_a_named_resource_only_if_it_has_the_owner_tag(acme, labels, name):
    acme.add(name="logs", labels=labels)
    acme.create_error, acme.copies_per_create = failure("acme error 409"), 0
    error = await raised_by_create(acme, wanting("logs"), argument="name")
    assert (error.state and error.state.external_name) == name


async def test_a_forgotten_resource_with_the_owner_tag_stops_a_second_create(acme):
    acme.add(labels=OWNER)
    assert "disk-1" in str(await raised_by_create(acme))
    assert list(acme.disks) == ["disk-1"]


async def test_a_resource_that_the_object_had_before_is_no_duplicate(acme):
    acme.add(labels=OWNER)
    made = await acme.external().create(wanting("disk-1"))
    assert (made.external_name, made.copies) == ("disk-2", [])


@pytest.mark.parametrize(
    ("failing", "copies"), [(range(0), ["disk-1"]), ({1, 2, 4}, ["disk-1"]), ({1, 2, 3}, [])]
)
async def test_duplicates_are_found_unless_every_search_before_the_create_fails(acme, failing, copies):
    acme.copies_per_create, acme.failing_searches = 2, failing
    made = await acme.external().create(wanting())
    assert (made.external_name, [each.external_name for each in made.copies]) == ("disk-2", copies)


async def test_a_search_that_fails_only_after_the_create_is_reported_with_the_new_id(acme):
    acme.failing_searches = range(2, 99)
    error = await raised_by_create(acme)
    assert "disk-1 was created, but the search failed" in str(error)
    assert error.state.external_name == "disk-1"


async def test_duplicates_that_cannot_be_read_are_named_for_the_user_to_delete(acme):
    acme.copies_per_create, acme.read_error = 2, failure("QuotaWindow")
    error = await raised_by_create(acme)
    assert str(error).endswith("Delete them by hand: disk-1.")
    assert error.state.external_name == "disk-2"


async def test_a_lost_create_is_found_by_its_owner_tag(acme):
    acme.add(labels={})
    assert await acme.external().search(wanting()) == Search(is_conclusive=True, doubt="")
    acme.add(labels=OWNER)
    assert await acme.external().search(wanting()) == Search("disk-2")


async def test_the_previous_resource_is_not_taken_for_the_lost_one(acme):
    acme.stale_hits = [["disk-0"]]
    assert (await acme.external().search(wanting("disk-0"))).is_conclusive


@pytest.mark.parametrize(
    ("tagged", "settings", "doubt"),
    [
        (2, {}, "on disk-1, disk-2"),
        (0, {"stale_hits": [["disk-9"]]}, "on disk-9, which has gone or cannot be read"),
        (1, {"read_error": failure("acme error 403")}, "on disk-1, which has gone or cannot be read"),
        (0, {"failing_searches": {1}}, "the search failed"),
    ],
)
async def test_an_unclear_search_neither_adopts_nor_allows_another_create(acme, tagged, settings, doubt):
    for _ in range(tagged):
        acme.add(labels=OWNER)
    vars(acme).update(settings)
    found = await acme.external().search(wanting())
    assert (found.external_name, found.is_conclusive) == ("", False)
    assert found.doubt.endswith(doubt)


async def test_a_lost_create_whose_id_follows_from_the_spec_needs_no_tag(acme):
    external = acme.external(import_id="{.name}")
    desired = wanting()
    desired.parameters["name"] = "logs"
    assert await external.search(desired) == Search(is_conclusive=True)
    acme.add(name="logs")
    assert await external.search(desired) == Search("logs")
