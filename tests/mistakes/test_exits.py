"""What holds for every message, since it is bounded where it leaves: a condition, an event or the command."""

import pytest

from sailplane import clock
from sailplane.api.conditions import merge_conditions, reconcile_error
from sailplane.api.objects import GVK, Resource
from sailplane.builtin.providers.azure import hints as azure
from sailplane.builtin.providers.gcp import hints as gcp
from sailplane.cli import main
from sailplane.errors import SailplaneError
from sailplane.formats.text import cause_and_cure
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
