import pytest

from sailplane.formats.fieldpath import (
    FieldPathError,
    MissingField,
    expand,
    format_path,
    get,
    lies_in,
    parse,
    put,
)


@pytest.mark.parametrize(
    ("path", "segments"),
    [
        ("a.b[0][1].c", ("a", "b", 0, 1, "c")),
        ("files[app.conf].host", ("files", "app.conf", "host")),
        ('a["b.c/d"]', ("a", "b.c/d")),
        ("a[.hidden]", ("a", ".hidden")),
        ("[a.b].0[*]", ("a.b", "0", "*")),
        ("a['0'][-1]", ("a", "0", "-1")),
    ],
)
def test_parse(path, segments):
    assert parse(path) == parse(format_path(segments)) == segments


@pytest.mark.parametrize("path", [".a", "a.", "a..b", "a[", "a]", "a[]", "a.[0]", "a[[0]]", "a" + ".a" * 100])
def test_malformed(path):
    with pytest.raises(FieldPathError, match="field path"):
        parse(path)


def test_get_tells_missing_from_misshapen():
    obj = {"a": [{"b": None}], "s": "text"}
    assert get(obj, "a[0].b") is None
    for path in ("x", "a[1]", "a[0].b.c"):
        with pytest.raises(MissingField):
            get(obj, path)
    with pytest.raises(FieldPathError, match="s is a string, not a list"):
        get(obj, "s[0]")


def test_put_makes_the_way_or_changes_nothing():
    obj = {"n": None}
    put(obj, "n.a[1].b", 1)
    for path in ("x.y[1025]", "n.a.b", ""):
        with pytest.raises(FieldPathError):
            put(obj, path, 2)
    assert obj == {"n": {"a": [None, {"b": 1}]}}


def test_expand():
    obj = {"r": {"*": [{"to": 1}, {}], "api": [{"to": 2}], "none": None}}
    assert expand(obj, "r[*][*].to") == [("r", "*", 0, "to"), ("r", "api", 0, "to")]


@pytest.mark.parametrize(
    ("path", "is_inside"), [("a[0]", True), ("a[0].b", True), ("a", False), ("a[1]", False), ("bc", False)]
)
def test_a_path_lies_in_a_place_or_below_it(path, is_inside):
    assert lies_in(path, [("b",), ["a", 0]]) == is_inside
