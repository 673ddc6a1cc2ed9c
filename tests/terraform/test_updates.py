"""Updates, dry runs, deletes and imports of a resource that exists."""

from dataclasses import replace

import pytest

from sailplane.api.safety.destruction import APPROVE_REPLACEMENT
from sailplane.errors import SailplaneError
from sailplane.formats.unknown import UNKNOWN_MARKER
from sailplane.terraform.plugin.values import Diagnostic
from tests.terraform.acme import OWNER, Acme, failure, wanting


@pytest.fixture
def acme():
    acme = Acme()
    acme.add(zone="a", tier="ssd", iops=3000, labels=OWNER)
    return acme


def refusing(attribute, value):
    return lambda config: [Diagnostic("refused", path=(attribute,))] if config.get(attribute) == value else []


async def test_an_update_changes_only_what_the_manifest_sets(acme):
    external, desired = acme.external(), wanting("disk-1", sizeGb=20)
    [change] = (await external.observe(desired)).changes
    assert (change.path, change.before, change.after) == ("spec.forProvider.sizeGb", 10, 20)
    await external.update(desired)
    assert (acme.disks["disk-1"]["size_gb"], acme.disks["disk-1"]["tier"]) == (20, "ssd")


async def test_a_dry_run_shows_the_result_and_changes_nothing(acme):
    external = acme.external()
    await external.observe(wanting("disk-1", sizeGb=20))
    assert (await external.dry_run(wanting("disk-1", sizeGb=20))).state.at_provider["sizeGb"] == 20
    await external.check(wanting())
    assert (await external.dry_run(wanting())).state.external_name == UNKNOWN_MARKER
    assert [disk["size_gb"] for disk in acme.disks.values()] == [10]


async def test_an_invalid_update_is_not_sent(acme):
    external, desired = acme.external(), wanting("disk-1", sizeGb=1)
    acme.problems = refusing("size_gb", 1)
    await external.observe(desired)
    with pytest.raises(SailplaneError, match="sizeGb: refused"):
        await external.update(desired)
    assert acme.disks["disk-1"]["size_gb"] == 10


async def test_an_approved_replacement_is_reported_only_if_the_new_resource_is_valid(acme):
    desired = wanting("disk-1", zone="b")
    desired.obj["metadata"]["annotations"] = {APPROVE_REPLACEMENT: "yes"}
    assert [each.immutable for each in (await acme.external().observe(desired)).changes] == [True]
    acme.problems = refusing("zone", "b")
    with pytest.raises(SailplaneError, match="zone: refused"):
        await acme.external().observe(desired)


async def test_late_initialization_leaves_out_a_value_that_the_plugin_refuses(acme):
    acme.problems = refusing("iops", 3000)
    found = await acme.external().observe(wanting("disk-1"))
    assert found.late_init == {"zone": "a", "tier": "ssd", "sizeGb": 10}


async def test_a_failed_read_is_an_error_and_not_an_absence(acme):
    acme.read_error = failure("acme error 500, request id: 7f3a")
    with pytest.raises(SailplaneError, match=r"^acme error 500$"):
        await acme.external().observe(wanting("disk-1"))


async def test_a_deleted_resource_is_gone_without_another_read(acme):
    external, desired = acme.external(), wanting("disk-1")
    await external.observe(desired)
    await external.delete(desired)
    acme.read_error = failure("acme error 500")
    assert (acme.disks, await external.observe(desired)) == ({}, None)


async def test_an_imported_manifest_has_the_valid_fields_that_are_never_late_initialized(acme):
    acme.problems = refusing("iops", 3000)
    external, desired = acme.external(no_late_init=("zone", "iops")), replace(wanting(), compare=False)
    [values] = await external.list_all(wanting(zone="a"))
    state, parameters = await external.describe(desired, values)
    assert (state.external_name, parameters) == ("disk-1", {"zone": "a", "tier": "ssd", "sizeGb": 10})
