import pytest

from tests.docs.transcripts import Step, matches, steps_of, with_last_approval


def test_commands_go_on_over_lines_and_state_their_exit_status():
    text = "$ a \\\n  b  # exits with 2\nout\n$ cat <<'EOF'\n$ c\nEOF\n"
    first, second = steps_of(text)
    assert (first, first.status) == (Step("a \\\n  b  # exits with 2", ["out"]), 2)
    assert (second, second.status) == (Step("cat <<'EOF'\n$ c\nEOF", []), 0)
    assert first.text + second.text == text


def test_a_following_echo_states_the_exit_status():
    assert [step.status for step in steps_of("$ a\n$ b\nout\n$ echo $?\n3\n")] == [0, 3, 0]


@pytest.mark.parametrize(
    ("shown", "printed", "is_match"),
    [
        ("VPC shop-0599175841fb  Ready  3s", "VPC shop-c2b0d6db027f Ready 1m4s", True),
        ("a\n...\nd", "a\nb\nc\nd", True),
        ("a ... d", "a b c d", True),
        ("2 to update", "3 to update", False),
        ("a", "a\nb", False),
        ("a\n...\nd", "a\nb", False),
        ("  a", "a", False),
        ("", "a", False),
    ],
)
def test_only_what_differs_from_run_to_run_is_free(shown, printed, is_match):
    assert matches(shown.splitlines(), printed.splitlines()) == is_match


def test_a_command_gets_the_approval_that_was_printed_last():
    printed = ["set deletion=d85a2ac097465 on it", "or deletion=k0d866e349ee2-7183c5df6b390a42."]
    command = with_last_approval("annotate deletion=r000000000000", printed)
    assert command == "annotate deletion=k0d866e349ee2-7183c5df6b390a42"
    assert matches(["set deletion=r000000000000 on it", "..."], printed)
