import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sailplane.formats.yaml import MAX_BYTES, YamlError, dump, load, read_documents

STREAM = """\
# A header.
---
name: one
text: |
  a
  ---
  b
--- # note
name: two
---
---
# Nothing.
---
name: three
---
"""
BOMB = "a0: &a0 [x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_streams(newline, mark, encoding):
    documents = read_documents(mark + STREAM.replace("\n", newline).encode(encoding), "f")
    assert [(d.value["name"], d.line) for d in documents] == [("one", 3), ("two", 9), ("three", 14)]
    assert documents[0].value["text"] == "a\n---\nb\n"


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("012345670123", 1402433619),
        ("012345678901", 12345678901),
        ("on", True),
        ("n", False),
        ("yEs", "yEs"),
        ("1e3", 1000),
        ("1.0", 1),
        ("1_000.5", 1000.5),
        ("0o17", 15),
        ("-0x1F", -31),
        ("12:30", "12:30"),
        ("2024-01-02", "2024-01-02"),
        ("9007199254740993", 9007199254740993),
        ("1e999", "1e999"),
        ("=", "="),
        ("~", None),
        ("!!str 1", "1"),
        ("!!int '1'", 1),
        ("!!binary aGk=", "hi"),
    ],
)
def test_scalars_are_kubectls(written, value):
    read = load(f"k: {written}")["k"]
    assert (read, type(read)) == (value, type(value))
    assert load(dump({written: written})) == {written: written}


def test_surprises_are_warnings():
    (document,) = read_documents(b"y: 1\na: 1\na: 2\nid: 0123\n5: x\n", "f")
    assert document.value == {"true": 1, "a": 2, "id": 83, "5": "x"}
    assert [warning.split(": ")[0] for warning in document.warnings] == ["f:1", "f:3", "f:4"]


def test_merges_and_aliases():
    value = load("a: &a {p: 1, q: [1]}\nb: &b {p: 2, r: 2}\nc: {r: 0, <<: [*a, *b], s: 3}\nd: {<<: *a, p: 9}")
    assert value["c"] == {"p": 1, "q": [1], "r": 2, "s": 3}
    assert value["d"] == {"p": 9, "q": [1]}
    assert value["d"]["q"] is not value["a"]["q"]


def test_an_alias_is_as_deep_as_its_own_anchor():
    def nested(depth, inner):
        return "[" * depth + inner + "]" * depth

    anchors = f"- {nested(190, '')}\n- &a {nested(100, '1')}\n- &b [*a, &c 1]\n"
    assert load(f"{anchors}- {nested(98, '*b')}\n- {nested(199, '*c')}")[2][1] == 1
    with pytest.raises(YamlError, match=r"4: .*nested more than"):
        load(f"{anchors}- {nested(99, '*b')}")


def test_lines_of_fields():
    (document,) = read_documents(b"\nspec:\n  items:\n  - a: 1\n  - a: 2\n    b: 3\n", "f")
    paths = [[], ["spec", "items", 1, "b"], ["spec", "items", 1, "absent"]]
    assert [document.line_of(path) for path in paths] == [2, 6, 5]


def test_json_streams():
    first, second, third = read_documents(b'{"a": 1.0}\n{\n\t"b": 2\n}{"c": "\\ud83d\\ude00"}', "f")
    assert [first.value, second.value, third.value] == [{"a": 1}, {"b": 2}, {"c": "\U0001f600"}]
    assert (second.line_of(["b"]), third.line) == (3, 4)
    assert len(read_documents(b'{"a": 1}\n---\n{b: 2}', "f")) == 2


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'a: 1\nb: "hunter2\n', "f:3: .*starts on line 2"),
        (b"a: 1\nb: hunter2: x", "f:2: invalid YAML"),
        (b"a:\n\tb: hunter2", "f:2: .*not tabs"),
        (b"a: 1\nb: *hunter2", "f:2: .*quote"),
        (b"a: &x [*x]", "f:1: .*anchor"),
        (b"a: !!int hunter2", "f:1: .*!!int"),
        (b"a: {{ hunter2 }}", "f:1: a key must be a string"),
        (b"a: .nan", "f:1: JSON has no"),
        (b'{"a": "\\ud83d\\ude00"}\n{"a": "\\ud800"}', "f:2: invalid JSON: an escape from"),
        (b"a: {<<: hunter2}", "f:1: the merge key"),
        (b"a: 1\nb: hunter2\xff", "f:2: .*UTF-8"),
        (b"a: 1\nb: hunter2\x00", "f:2: .*control character"),
        pytest.param(b"- " * 100_000, "nested more than", id="deep"),
        pytest.param(b'{"a":' * 100_000, "nested more than", id="deep-json"),
        pytest.param(BOMB.encode(), "aliases expand", id="aliases"),
    ],
)
def test_errors_give_the_place_and_never_the_value(data, message):
    with pytest.raises(YamlError, match=message) as caught:
        read_documents(data, "f")
    assert "hunter2" not in str(caught.value)


def test_size_limit():
    with pytest.raises(YamlError, match="larger than"):
        read_documents(bytes(MAX_BYTES + 1), "f")


def test_load_takes_at_most_one_document():
    assert load("# Nothing.") is None
    with pytest.raises(YamlError, match="second document"):
        load("a: 1\n---\nb: 2")


TEXT = st.text() | st.text("01.eEx_-+:yn<~# \n\t\r")
SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e15, 1e15) | TEXT
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=8)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(VALUES)
def test_what_is_dumped_is_read_back(value):
    assert load(dump({"k": value})) == {"k": value}
