import json
import random

import pytest

from sailplane.formats.line_diff import compared


def diff(before, after, width=200):
    return [f"{mark} {text}" for mark, text in compared(before, after, width)]


def changed(before, after):
    return [each for each in diff(before, after) if each[0] in "+-#"]


def test_each_edit_has_a_little_context():
    before = "".join(f"l{n}\n" for n in range(1, 30))
    assert diff(before, before.replace("l9\n", "new\n").replace("l20\n", "")) == [
        *("@ line 7", "  l7", "  l8", "- l9", "+ new", "  l10", "  l11"),
        *("@ line 18", "  l18", "  l19", "- l20", "  l21", "  l22"),
    ]


def test_json_on_one_line_is_laid_out_whatever_its_keys_order():
    before = {"Version": "1", "Statement": [{"Effect": "Allow", "Action": ["a"]}]}
    after = {"Statement": [{"Action": ["a", "b"], "Effect": "Allow"}], "Version": "1"}
    assert changed(json.dumps(before), json.dumps(after, indent=4)) == ['+         "b"']


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("a\nb\n", "a\nb \n", ["# Only white space differs.", '- "b\\n"', '+ "b \\n"']),
        ("a\nb\n", "a\nb", ["# Only white space differs.", '- "b\\n"', '+ "b"']),
        ("a\n b\n", "a\n  b\n", ["# Only white space differs.", "-  b", "+   b"]),
        ("a\r\n", "a\n", ["# Only the line ends differ: CRLF => LF.", '- "a\\r\\n"', '+ "a\\n"']),
        ("a\nb\n", "a\r\nc\r\n", ["# The line ends change too: LF => CRLF.", "- b", "+ c"]),
        ("a\tb\n", "a\\tb\n", ['- "a\\tb\\n"', '+ "a\\\\tb\\n"']),
        ("a: 1\nb: 2\n", "b: 2\na: 1\n", ["# Only the order of lines differs.", "- a: 1", "+ a: 1"]),
        ('{"a":1}', '{"a": 1}', ["# Only white space differs.", '- {"a":1}', '+ {"a": 1}']),
        ('{"a":1,"a":2}', '{"a":2}', ['-   "a": 1']),
        ("[1.00000000000000001]", "[1.0]", ["-   1.00000000000000001", "+   1.0"]),
    ],
)
def test_a_change_that_is_hard_to_see_is_shown_as_what_it_is(before, after, expected):
    assert changed(before, after) == expected


def test_another_order_of_keys_is_named():
    remark, old, new = changed('{"a":1,"b":2}', '{"b":2,"a":1}')
    assert "the order of keys" in remark and (old, new) == ('- {"a":1,"b":2}', '+ {"b":2,"a":1}')


def test_a_long_line_shows_each_place_that_differs():
    before = " ".join(f"w{n}" for n in range(3000))
    after = before.replace("w700 ", "one ").replace("w1500 ", "two ").replace("w2900 ", "")
    old, new = diff(before, after)
    assert all(each in old for each in ("w700 ", "w1500 ", "w2900 ")) and len(old) < 300
    assert "w699 one w701" in new and "w1499 two w1501" in new and "w2899 w2901" in new
    assert diff(before, after, None) == [f"- {before}", f"+ {after}"]


@pytest.mark.parametrize("seed", range(40))
def test_the_diff_turns_one_text_into_the_other(seed):
    chance = random.Random(seed)
    old, new = ([chance.choice("abcdefg"[: seed % 6 + 2]) for _ in range(chance.randrange(40))] for _ in "ab")
    rebuilt, at = [], 0
    for mark, text in compared(*("".join(f"{each}\n" for each in side) for side in (old, new))):
        if mark == "@":
            skipped = int(text.split()[1]) - 1 - len(rebuilt)
            rebuilt, at = rebuilt + old[at : at + skipped], at + skipped
        if mark in " -":
            assert old[at] == text
            at += 1
        rebuilt += [text] if mark in " +" else []
    assert rebuilt + old[at:] == new


def test_huge_texts_are_compared():
    same = [f"line {n % 5000}\n" for n in range(50_000)]
    edited = [each if n % 10_000 != 7 else "new\n" for n, each in enumerate(same)]
    assert changed("".join(same), "".join(edited)) == ["- line 7", "+ new"] * 5
    assert len(diff("a\nb\n" * 10_000, "b\nb\na\n" * 10_000)) > 10_000
    assert all(len(each) < 300 for each in diff("[" * 100_000, "[" * 100_000 + "]"))
