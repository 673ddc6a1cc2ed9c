"""Conversion between a kind's versions, and the fields that a kind accepts but cannot act on."""

import pytest
from msgspec.structs import replace

from sailplane.errors import SailplaneError
from sailplane.terraform.catalog.conversion import KEPT_ANNOTATION, convert
from sailplane.terraform.catalog.managed_kind import former_values, refuse_unsupported
from sailplane.terraform.catalog.rows import Field, Kind, ReferenceSpec, Row, Version
from tests.terraform.server_kind import FIELDS

OLD, NEW = "acme.test/v1", "acme.test/v2"
V1 = Version(
    "v1",
    reshaped=("rootDisk",),
    own_fields={"oldZone": Field("zone", "string"), "gone": Field("", "string")},
    own_links=(ReferenceSpec("oldZone", "zoneRef", "zoneSelector", OLD, "Zone", "id"),),
)
ROW = Row("acme_server", FIELDS | {"hook": Field("", "string")})
KIND = Kind("Server", "acme.test", "servers", "v2", (V1, Version("v2")), ROW)


def server(api_version, **parameters):
    return {"apiVersion": api_version, "metadata": {"name": "a"}, "spec": {"forProvider": parameters}}


@pytest.mark.parametrize(
    ("old", "stored"),
    [
        ({"rootDisk": [{"sizeGb": 8}]}, {"rootDisk": {"sizeGb": 8}}),
        ({"rootDisk": []}, {}),
        ({"oldZone": "a", "zoneRef": {"name": "z"}, "zone": "b"}, {"zone": "b"}),
    ],
)
def test_an_object_survives_the_storage_version(old, stored):
    new = convert(server(OLD, **old), NEW, KIND)
    assert new["spec"]["forProvider"] == stored
    assert convert(new, OLD, KIND) == server(OLD, **old)
    assert convert(new, NEW, KIND) == new


def test_the_merge_key_is_not_stored():
    old = server(OLD, rootDisk=[{"sizeGb": 8, "mergeKey": "0"}])
    assert convert(old, NEW, KIND) == server(NEW, rootDisk={"sizeGb": 8})


def test_a_later_edit_wins_over_a_kept_value():
    new = convert(server(OLD, rootDisk=[]), NEW, KIND)
    new["spec"]["forProvider"]["rootDisk"] = {"sizeGb": 9}
    assert convert(new, OLD, KIND) == server(OLD, rootDisk=[{"sizeGb": 9}])


@pytest.mark.parametrize(
    "kept",
    [
        "not JSON",
        '{"v1": [[["metadata", "labels", "x"], "y"]]}',
        '{"v1": [[["spec", "forProvider", "absent", "x"], "y"]]}',
        '{"v1": [[["spec", "forProvider", "zone", "x"], "y"]]}',
    ],
)
def test_a_damaged_annotation_changes_nothing(kept):
    new = server(NEW, zone="a")
    new["metadata"]["annotations"] = {KEPT_ANNOTATION: kept}
    assert convert(new, OLD, KIND) == server(OLD, zone="a")


def test_an_unknown_version_is_refused():
    with pytest.raises(SailplaneError, match=r"has no version acme.test/v3; it has v1, v2"):
        convert(server(OLD), "acme.test/v3", KIND)


def test_an_older_field_still_sets_its_attribute():
    stored = convert(server(OLD, oldZone="a", rootDisk=[]), NEW, KIND)
    refuse_unsupported(stored, KIND)
    assert former_values(stored, KIND) == {"zone": "a"}


@pytest.mark.parametrize(
    ("obj", "kind", "message"),
    [
        (server(OLD, gone="x"), KIND, "gone is not supported: only an older version of Server has it"),
        (server(NEW, hook="x"), KIND, "hook is not supported: the plugin lacks it"),
        (server(NEW), replace(KIND, naming_is_known=False), "Server is not supported yet"),
    ],
)
def test_a_field_that_would_have_no_effect_is_refused(obj, kind, message):
    with pytest.raises(SailplaneError, match=message):
        refuse_unsupported(convert(obj, NEW, kind), kind)


def test_a_field_that_the_provider_handles_itself_is_accepted():
    refuse_unsupported(server(NEW, hook="x"), KIND, harmless=frozenset({"hook"}))
