from sailplane.builtin.providers.aws.conventions import ERRORS
from sailplane.formats.redaction import Redactor
from sailplane.managed.contract import Change
from sailplane.terraform.catalog.rows import Field
from sailplane.terraform.diagnostics import explain
from sailplane.terraform.diff.changes import changes_in, unrecorded_defaults
from sailplane.terraform.diff.late_init import zeros_to_late_init
from sailplane.terraform.diff.proposal import propose
from sailplane.terraform.plugin.cty import UNKNOWN
from sailplane.terraform.plugin.schema import Attribute, Block
from sailplane.terraform.plugin.values import Diagnostic, ResourcePlan, State
from tests.terraform.server_kind import BLOCK, FIELDS, STATE


def changes(edit, *, computed=None, prior=STATE, replace=()):
    config = {name: STATE[name] for name in STATE if name not in ("id", "zone", "force_destroy")} | edit
    planned = STATE | edit | (computed or {})
    return changes_in(ResourcePlan(State(prior), config, State(planned), replace), FIELDS, BLOCK)


def test_a_proposal_keeps_computed_values_even_in_a_reordered_set():
    config = {
        "cidr_block": "x",
        "root_disk": [{"size_gb": 9}],
        "extra_disk": [{"size_gb": 2}, {"size_gb": 3}],
    }
    proposed = propose(STATE, config, BLOCK)
    assert (proposed["id"], proposed["zone"], proposed["tags"]) == ("srv-1", "a", None)
    assert proposed["root_disk"] == [{"size_gb": 9, "disk_id": "d-0", "unlock_key": None}]
    assert [disk["disk_id"] for disk in proposed["extra_disk"]] == ["d-2", None]


def test_the_order_of_a_set_and_null_against_empty_are_no_change():
    assert changes({"log_types": ["error", "audit"]}) == []
    assert changes({"tags": {}}, prior=STATE | {"tags": None}) == []


def test_a_change_is_narrowed_to_its_key_or_field():
    disk = STATE["root_disk"][0] | {"size_gb": 9}
    assert changes({"tags": {"team": "web"}, "root_disk": [disk]}) == [
        Change("spec.forProvider.tags[team]", "db", "web"),
        Change("spec.forProvider.rootDisk.sizeGb", 8, 9),
    ]


def test_a_replacement_blames_the_edit_and_not_what_follows_from_it():
    found = changes(
        {"cidr_block": "10.1.0.0/16", "log_types": ["audit"]},
        computed={"id": UNKNOWN, "zone": UNKNOWN},
        replace=[("cidr_block",), ("zone",), ("id",)],
    )
    assert found == [
        Change("spec.forProvider.cidrBlock", "10.0.0.0/16", "10.1.0.0/16", immutable=True),
        Change("spec.forProvider.logTypes", ["audit", "error"], ["audit"]),
    ]


def test_a_replacement_with_no_visible_cause_blocks_every_change():
    assert [change.immutable for change in changes({"log_types": []}, replace=[("id",)])] == [True]


def test_changes_show_no_secret():
    disks = [{"size_gb": 5, "disk_id": UNKNOWN, "unlock_key": "new-key"}]
    root = [STATE["root_disk"][0] | {"unlock_key": "new-key"}]
    found = changes({"admin_password": "new-pass", "extra_disk": disks, "root_disk": root})
    assert len(found) == 3
    assert not any(secret in repr(found) for secret in ("hunter2", "sesame", "new-key", "new-pass"))


def test_a_default_that_an_import_left_out_is_not_drift():
    imported = STATE | {"force_destroy": None}
    assert changes({}, prior=imported) == []
    assert unrecorded_defaults(ResourcePlan(State(imported), {}, State(STATE), ()), BLOCK) == {
        "force_destroy": False
    }


def test_errors_use_the_manifests_names_and_hide_secrets():
    diagnostics = [
        Diagnostic(
            "Conflict", '"root_disk.0.size_gb": conflicts with log_types', ("root_disk", 0, "size_gb")
        ),
        Diagnostic('expected admin_password to be longer, got "hun\\"ter2"'),
    ]
    assert explain(diagnostics, FIELDS, Redactor(['hun"ter2']), ERRORS) == (
        'spec.forProvider.rootDisk.sizeGb: Conflict: "rootDisk.sizeGb": conflicts with logTypes; '
        'expected adminPasswordSecretRef to be longer, got "(redacted)"'
    )


def test_one_lasting_failure_gives_one_message():
    def failure(request_id):
        text = (
            "creating EC2 Subnet: operation error EC2: CreateSubnet, https response error StatusCode: 400, "
            f"RequestID: {request_id}, api error InvalidVpcID.NotFound: no such VPC"
        )
        return explain([Diagnostic(text)], FIELDS, Redactor(), ERRORS)

    expected = "creating EC2 Subnet: EC2 CreateSubnet: InvalidVpcID.NotFound: no such VPC"
    assert failure("a-1") == failure("b-2") == expected


def test_a_zero_that_a_default_would_overwrite_is_kept():
    block = Block({name: Attribute("bool", optional=True) for name in ("dns", "ipv6", "skip_destroy")})
    fields = {name: Field(name, "boolean") for name in block.attributes}
    prior = State(dict.fromkeys(fields, False))
    plan = ResourcePlan(prior, {}, State({"dns": True, "ipv6": False, "skip_destroy": True}), ())
    assert zeros_to_late_init(plan, fields, block) == {"dns": False}
