"""How a plan reads, as text and as Markdown."""

import re
import shlex

import pytest
from msgspec.structs import replace

from sailplane.workflows.plan.printing import approval_command, lines, markdown, summary, within
from sailplane.workflows.plan.results import Approval, Caveat, Change, Field, Plan, Saved


@pytest.mark.parametrize(
    ("action", "heading", "counted"),
    [
        ("adopt", "+ Bucket logs: adopt: the resource exists already", "1 to adopt"),
        ("orphan", "- Bucket logs: orphan: the resource stays in the cloud", "1 to orphan"),
    ],
)
def test_an_action_is_explained_and_counted(action, heading, counted):
    plan = Plan([Change(action, "s3.aws.upbound.io/v1beta2", "Bucket", "logs", "", in_cloud=True)], [], [])
    assert heading in [text for _, text in lines(plan)] and heading in markdown(plan)
    assert summary(plan) == f"In the cloud: {counted}." and plan.has_changes


def text(*changes, full=False):
    return "\n".join(line for _, line in lines(Plan(list(changes), [], []), full=full))


def queue(xr, *fields, action="update", **more):
    more = {"parent": f"Db {xr}, as queue", "in_cloud": True} | more
    return Change(action, "example.org/v1", "Queue", f"{xr}-q", "team", list(fields), **more)


def field(before, after):
    return text(queue("a", Field("x", before, after))).split("\n")[1:-2]


def held(xr, value):
    approval = Approval("sailplane.dev/approve-deletion", value, "example.org/v1", "Db", xr, "team")
    return queue(xr, action="hold", approvals=[approval])


def test_the_same_change_is_shown_once_after_what_destroys():
    changes = [queue(f"shop{n:03}", Field("dlq", f"shop{n:03}-old", None)) for n in range(300)]
    assert text(*changes, queue("z", action="delete")).split("\n") == [
        "- Queue team/z-q: delete (of Db z, as queue)",
        "",
        "~ 300 x Queue: update (of Db <parent>, as queue)",
        "    # team/shop000-q, team/shop001-q, team/shop002-q and 297 more",
        '    dlq: "<parent>-old" => (unset)',
        "",
        "In the cloud: 300 to update, 1 to delete.",
    ]
    assert text(*changes, full=True).count("~ Queue team/shop") == 300


def test_changes_that_differ_by_their_claims_names_are_shown_once():
    changes = [
        queue(f"{claim}-x7k2p-1a2b", Field("x", 1, f"{space}.{claim}"), claim=f"{space}/{claim}")
        for space, claim in (("red", "orders"), ("blue", "users"))
    ]
    assert 'x: 1 => "<namespace>.<claim>"' in text(*changes)


def test_drift_and_unknown_parts_are_grouped_too():
    changes = [queue(xr, drift=[Field("x", 1, 2)]) for xr in "ab"]
    caveats = [Caveat(f"Db team/{xr}", f"The Secret {xr}-pw is missing.") for xr in ("orders", "users")]
    printed = [line for _, line in lines(Plan(changes, caveats, []))]
    assert printed[1:4] == ["~ 2 x Queue", "    # team/a-q, team/b-q", "    x: 1 => 2"]
    assert printed[6:8] == ["? Db team/orders, Db team/users", "    The Secret <name>-pw is missing."]


def test_an_approval_is_a_command_that_approves_nothing_else():
    printed = text(held("a", "d1"), replace(held("a", "d2"), kind="Topic"))
    command = "    kubectl annotate --overwrite -n team db.example.org a sailplane.dev/approve-deletion="
    assert f"{command}d1\n" in printed and f"{command}d2\n" in printed and "with commas" in printed
    odd = Approval("a", "$(x) y", "v1", "Namespace", "n", "")
    assert shlex.split(approval_command(odd))[3:] == ["namespace", "n", "a=$(x) y"]


def test_each_members_approval_can_be_had():
    changes = [held(f"shop{n}", f"d{n:012}") for n in range(300)]
    assert text(*changes).count("kubectl") == 3 and "297 more, which --full" in text(*changes)
    assert all(approval_command(each.approvals[0]) in text(*changes, full=True) for each in changes[::50])


def test_a_saved_plan_says_first_what_its_approvals_destroy():
    waiting = held("a", "d1")
    saved = Saved(waiting.approvals, [queue("a", action="delete")], [Caveat("Queue b", "It is protected.")])
    plan = Plan([waiting], [], [], saved)
    printed = [line for _, line in lines(plan)]
    assert "gives 1 approval" in printed[0] and "=d1 on Db team/a" in printed[1]
    assert printed[3:5] == ["With those approvals:", "- Queue team/a-q: delete (of Db a, as queue)"]
    assert "? Queue b" in printed and "1 to delete" in markdown(plan).split("```")[0]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("a", "b", ['x: "a" => "b"']),
        ("a\nb\n", "a\nc\n", ["x:", "    a", "  - b", "  + c"]),
        (None, "a\nb", ["x: (new)", "  + a", "  + b"]),
        ("a\nb", None, ["x: (removed)", "  - a", "  - b"]),
        ('{"a":1}', '{"a":2}', ["x:", "    {", '  -   "a": 1', '  +   "a": 2', "    }"]),
        ("a\nb", "(known after apply)", ['x: "a\\nb" => (known after apply)']),
        ("(sensitive)", "(sensitive)", ["x: (sensitive) changes"]),
        ("a\n(redacted)", "a\n(redacted)", ["x: a secret part of it changes"]),
        ("\xe9", "e\u0301", ['x: "\\u00e9" => "e\\u0301"']),
        ("[1]", [1], ['x: "[1]" => [1]']),
    ],
)
def test_a_field(before, after, expected):
    assert [each[4:] for each in field(before, after)] == expected


def test_a_long_list_shows_the_item_that_changes():
    ranges = [f"10.0.{n}.0/24" for n in range(200)]
    marked = [each.split() for each in field(ranges, ranges[:150] + ranges[151:]) if each[6:7] in ("+", "-")]
    assert marked == [["-", '"10.0.150.0/24"']]


def test_what_is_shortened_says_so_and_is_whole_under_full():
    fields = [Field("text", None, "line\n" * 500), *(Field(f"f{n}", 1, 2) for n in range(70))]
    change = queue("a", *fields, Field("zone", 1, 2, True))
    assert "more lines, which --full" in text(change) and "12 more fields" in text(change)
    assert "zone: 1 => 2 (needs a replacement)" in text(change)
    assert text(change, full=True).count("+ line") == 500


def large(updates, deletes):
    changes = [queue(f"u{n}", Field("x", n, "\xe9" * 90)) for n in range(updates)]
    changes += [queue(f"d{n}", action="delete", notes=[f"{n + 1} " * 50]) for n in range(deletes)]
    return Plan(changes, [Caveat("Db lost", "It cannot be read.")], [])


def test_markdown_fits_a_comment_and_keeps_the_totals_and_what_destroys():
    comment = markdown(large(2000, 100))
    assert 60_000 < len(comment.encode()) <= 65_536 and comment.endswith("\n```\n")
    assert "2000 to update, 100 to delete" in comment and "It cannot be read." in comment
    assert comment.count(": delete (of") == 100 and "100 " * 50 in comment
    assert f"{2000 - comment.count(': update (of'):,} that destroy nothing" in comment
    assert "To see all: sailplane plan --full" in comment


def test_deletions_that_do_not_fit_are_counted():
    comment = markdown(large(0, 2000))
    assert len(comment) <= 65_536
    assert f"{2000 - comment.count(': delete (of'):,} that destroy or are blocked" in comment


def test_one_huge_change_is_shown_in_part_beside_the_others():
    huge = queue("a", notes=["\n".join(f"line {n}" for n in range(20_000))])
    comment = markdown(Plan([huge, queue("b", Field("x", 1, 2))], [], []))
    assert len(comment) <= 65_536 and "x: 1 => 2" in comment
    assert "line 100\n" in comment and "The rest is left out." in comment and "details of 1." in comment


@pytest.mark.parametrize("most", range(400, 3000, 137))
def test_text_within_a_size(most):
    printed = within(plan := large(20, 5), most, "a command")
    assert len(printed.encode()) <= most and printed.endswith(summary(plan)) and "a command" in printed


@pytest.mark.parametrize(
    "nasty", ["```\n@team <b>\n/merge", "`" * 300 + "\n~~~\r# a\x1b[2J\u2028\u202e\ud800"]
)
def test_users_text_starts_no_line_and_stays_in_the_code_block(nasty):
    approval = Approval(nasty, nasty, "v1", nasty, nasty, nasty)
    fields = [Field(nasty, f"{nasty}\na", f"{nasty}\n{nasty}")]
    changes = [
        queue(nasty + each, *fields, notes=[nasty], approvals=[approval], drift=fields) for each in "ab"
    ]
    plan = Plan(changes, [Caveat(nasty, nasty)], [])
    _, _, _, _, opening, *body, closing, _ = markdown(plan).split("\n")
    assert opening == f"{closing}diff"
    for line in (*body, *(each for _, each in lines(plan))):
        assert line.isprintable() and re.match(r"$| {4}|[-+~?] |Changed outside|Unknown:|In the cloud", line)
