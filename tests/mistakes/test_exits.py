"""What holds for every message, since it is bounded where it leaves: a condition, an event or the command."""

import pytest

from sailplane import clock
from sailplane.api.conditions import merge_conditions, reconcile_error
from sailplane.api.objects import GVK, Resource
from sailplane.builtin.providers.azure import hints as azure
from sailplane.builtin.providers.azure.conventions import ERRORS as AZURE_ERRORS
from sailplane.builtin.providers.gcp import hints as gcp
from sailplane.cli import main
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.formats.text import cause_and_cure
from sailplane.terraform.diagnostics import explain
from sailplane.terraform.plugin.values import Diagnostic
from sailplane.workflows.embedded.down import outlives_control_plane
from sailplane.workflows.objects.cures import explained
from sailplane.workflows.objects.readiness import progress_of

LONG = "spec.a: " + "word " * 2000 + "is too long. Use less."
OBJ = {"apiVersion": "b.org/v1", "kind": "A", "metadata": {"name": "a"}, "spec": {}}


def test_a_long_condition_keeps_its_field_and_its_cure():
    (condition,) = merge_conditions({}, [reconcile_error(LONG)], clock.now())
    said = condition["message"]
    assert len(said) < 1000 and said.startswith("spec.a: word") and said.endswith("Use less.")


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        (SailplaneError(LONG), 1, "Use less."),
        (
            SailplaneError(LONG + " To go on, set sailplane.dev/approve-it=1."),
            1,
            "sailplane.dev/approve-it=1.",
        ),
        (ExceptionGroup("", [SailplaneError("inner")]), 1, "error: inner"),
        (PermissionError(13, "Permission denied", "/a"), 1, "cannot use /a: Permission denied"),
        (KeyError("hunter2"), 70, "has a bug: KeyError at mistakes/test_exits.py:"),
    ],
    ids=["long", "approval", "group", "file", "bug"],
)
def test_no_error_ends_a_command_with_a_traceback_or_a_long_line(error, status, said, monkeypatch, capsys):
    def failing(**_):
        raise error

    monkeypatch.setattr(main, "app", failing)
    monkeypatch.setattr(main, "buffer_stdout", lambda: None)
    monkeypatch.setattr(main.gc, "set_threshold", lambda _: None)
    monkeypatch.setattr(main.gc, "freeze", lambda: None)
    with pytest.raises(SystemExit) as caught:
        main.main()
    printed = capsys.readouterr().err
    assert caught.value.code == status and said in printed and "hunter2" not in printed
    assert max(map(len, printed.splitlines())) < 1000


@pytest.mark.parametrize("hint", [*gcp._CURES.values(), *(cure for _, cure in azure._CURES)])
def test_each_hint_of_a_cloud_is_recognized_as_a_cure(hint):
    assert cause_and_cure(f"It failed. {hint}")[1]


@pytest.mark.parametrize(
    ("message", "cure"),
    [
        ("Acme reports the state storage-full.", "Look up in the cloud why the resource is storage-full"),
        ("Acme reports the state creating.", "Wait for it."),
        (
            "Read-only, because of the flag --read-only: it would update a.",
            "start the controller without --read-only",
        ),
        (
            "Read-only, because of the annotation a of the B c: it would d.",
            "remove the annotation a of the B c.",
        ),
        ('pipeline step "a" failed: KCL, line 3: no\n  3 | b', "Correct line 3 of the step a"),
        ("spec.a: expected a to be in the range (0 - 900), got 5000", "Set spec.a to a value from 0 to 900."),
        ('spec.a: "a" contains an invalid JSON policy', "Correct the JSON in spec.a"),
        (
            "spec.a: expected a valid network Value, expected 10.0.0.0/16, got 10.0.0.5/16",
            "such as 10.0.0.0/16.",
        ),
        ('Pipeline step "a": the required spec.b is not set', "Otherwise set it, or correct that patch"),
        ("Held by a.org/b.", "the controller of a.org/b"),
        ("creating: AccessDenied", "the identity of the ProviderConfig default"),
    ],
)
def test_a_message_without_a_cure_gets_its_own(message, cure):
    cause, given = explained(message, OBJ, failing=False)
    assert cause == message and cure in given


def test_a_new_usage_is_not_ready():
    usage = OBJ | {"apiVersion": "protection.crossplane.io/v1beta1", "kind": "Usage"}
    assert not progress_of(usage, Resource(GVK.of(usage), "usages", True)).ready


def test_a_cure_is_chosen_from_the_whole_of_a_long_error():
    error = Diagnostic(f"{'word ' * 300}ScopeLocked {'word ' * 300}")
    assert "ScopeLocked" in explain([error], {}, Redactor(), AZURE_ERRORS)


def test_azure_s_list_of_an_id_s_segments_is_left_out():
    error = Diagnostic(
        'parsing "mine": parsing the StorageAccount ID: the number of segments didn\'t match\n\nExpected a '
        "StorageAccount ID that matched (containing 8 segments):\n\n> /subscriptions/1/storageAccounts/a\n\n"
        "However this value was provided (which was parsed into 0 segments):\n\n> mine"
    )
    said = 'invalid StorageAccount ID: "mine" is not of the form /subscriptions/1/storageAccounts/a'
    assert explain([error], {}, Redactor(), AZURE_ERRORS) == said


@pytest.mark.parametrize(
    ("group", "is_listed"),
    [
        ("s3.aws.m.upbound.io", True),
        ("vault.tf.m.sailplane.dev", True),
        ("storage.gcp.upbound.io", False),
        ("random.tf.m.sailplane.dev", False),
        ("nop.crossplane.io", False),
    ],
)
def test_down_lists_only_what_exists_elsewhere(group, is_listed):
    assert outlives_control_plane(group, ["gcp"]) is is_listed
