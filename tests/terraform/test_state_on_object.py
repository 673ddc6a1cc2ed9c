import pytest

from sailplane.managed.contract import SavedState
from sailplane.terraform.catalog.fields import to_manifest, to_terraform
from sailplane.terraform.diff.late_init import late_init_values
from sailplane.terraform.plugin.schema import TypeSchema
from sailplane.terraform.plugin.values import State
from sailplane.terraform.state.connection import attribute_details
from sailplane.terraform.state.record import StateRecord
from tests.terraform.server_kind import BLOCK, FIELDS, STATE

SCHEMA = TypeSchema(BLOCK, version=2)


def test_at_provider_has_manifest_shapes_and_no_secret():
    assert to_manifest(STATE, FIELDS, BLOCK) == {
        "id": "srv-1",
        "cidrBlock": "10.0.0.0/16",
        "zone": "a",
        "forceDestroy": False,
        "logTypes": ["audit", "error"],
        "tags": {"team": "db"},
        "rootDisk": {"sizeGb": 8, "diskId": "d-0"},
        "extraDisk": [{"sizeGb": 1, "diskId": "d-1"}, {"sizeGb": 2, "diskId": "d-2"}],
    }


def test_status_and_record_together_restore_the_state():
    memory = StateRecord.of(State(STATE, b"opaque"), "srv-1", "srv-1@west", FIELDS, SCHEMA).saved_state
    record = StateRecord.load(memory, "srv-1")
    restored = to_terraform(to_manifest(STATE, FIELDS, BLOCK), FIELDS, BLOCK) | record.values

    assert restored == STATE | {"extra_disk": [{"size_gb": n, "disk_id": f"d-{n}"} for n in (1, 2)]}
    assert (record.private, record.import_id, record.schema_version) == (b"opaque", "srv-1@west", 2)
    assert not any(secret in str(memory.public) for secret in ("hunter2", "sesame", "opaque"))


def test_a_type_without_an_importer_records_its_whole_state():
    memory = StateRecord.of(State(STATE), "srv-1", "", FIELDS, SCHEMA).saved_state
    assert StateRecord.load(memory, "srv-1").values == STATE


def test_the_record_of_another_resource_or_a_damaged_one_is_ignored():
    memory = StateRecord.of(State(STATE), "srv-1", "", FIELDS, SCHEMA).saved_state
    assert StateRecord.load(memory, "srv-2").values == {}
    assert not StateRecord.load(SavedState({"name": "srv-1", "state": 3}), "srv-1").name


def test_sensitive_attributes_become_connection_details():
    assert attribute_details(STATE, FIELDS, BLOCK) == {
        "attribute.admin_password": b"hunter2",
        "attribute.root_disk.0.unlock_key": b"sesame",
    }


def test_late_values_fill_only_what_is_unset_settable_and_not_zero():
    asked = {"cidrBlock": "10.9.0.0/16", "logTypes": [], "rootDisk": {}}
    assert late_init_values(asked, STATE, FIELDS, BLOCK, skip={("tags",)}) == {
        "zone": "a",
        "rootDisk": {"sizeGb": 8},
        "extraDisk": [{"sizeGb": 1}, {"sizeGb": 2}],
    }


@pytest.mark.parametrize(
    ("private", "import_id", "public", "secret"),
    [
        (b"opaque", "srv-1@west", {"importId": "srv-1@west", "schema": 2}, {"private": "b3BhcXVl"}),
        (b"{}", "", {"schema": 2, "private": "{}", "state": {"id": "srv-1"}}, {}),
    ],
)
def test_the_stored_form_of_a_record(private, import_id, public, secret):
    state = State({"id": "srv-1", "zone": None, "admin_password": "hunter2"}, private)
    record = StateRecord.of(state, "srv-1", import_id, FIELDS, SCHEMA, ["admin_password"])
    assert record.saved_state == SavedState(
        {"name": "srv-1", "id": "srv-1", **public, "unconfirmed": ["admin_password"]},
        {"state": {"admin_password": "hunter2"}, **secret},
    )
    assert "hunter2" not in repr(record)
