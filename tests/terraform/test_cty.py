import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sailplane.errors import SailplaneError
from sailplane.formats.unknown import UNKNOWN_MARKER
from sailplane.terraform.plugin import cty

NAMES = st.text("abc_", min_size=1, max_size=3)
TYPES = st.recursive(
    st.sampled_from(["string", "number", "bool"]),
    lambda inner: st.one_of(
        st.tuples(st.sampled_from(["list", "set", "map"]), inner).map(list),
        st.dictionaries(NAMES, inner, max_size=3).map(lambda members: ["object", members]),
        st.lists(inner, max_size=3).map(lambda members: ["tuple", members]),
    ),
    max_leaves=6,
)


def values_of(type_):
    match type_:
        case "string":
            known = st.text(max_size=8)
        case "number":
            known = st.integers(-(2**80), 2**80) | st.floats(allow_nan=False, allow_infinity=False)
        case "bool":
            known = st.booleans()
        case ["map", inner]:
            known = st.dictionaries(NAMES, values_of(inner), max_size=3)
        case ["object", members]:
            known = st.fixed_dictionaries({name: values_of(inner) for name, inner in members.items()})
        case ["tuple", members]:
            known = st.tuples(*map(values_of, members)).map(list)
        case [_, inner]:
            known = st.lists(values_of(inner), max_size=3)
    return known | st.sampled_from([None, cty.UNKNOWN])


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.data())
def test_a_value_survives_the_wire(data):
    type_ = data.draw(TYPES)
    value = data.draw(values_of(type_))
    assert cty.decode(cty.encode(value, type_), type_) == value


def test_every_attribute_is_sent():
    wire = cty.encode({"a": 1}, ["object", {"a": "number", "b": "string"}])
    assert msgspec.msgpack.decode(wire) == {"a": 1, "b": None}


def test_unknown_is_extension_zero():
    assert cty.encode(cty.UNKNOWN, "string") == b"\xd4\x00\x00"


def test_a_dynamic_value_carries_its_type():
    value = {"ports": [80, "http"], "open": True}
    assert cty.decode(cty.encode(value, "dynamic"), "dynamic") == value


@pytest.mark.parametrize(
    ("value", "type_", "expected"),
    [(80, "string", "80"), (True, "string", "true"), ("80", "number", 80), ("false", "bool", False)],
)
def test_primitives_convert_as_in_terraform(value, type_, expected):
    assert cty.decode(cty.encode(value, type_), type_) == expected


@pytest.mark.parametrize(
    ("value", "type_"), [(True, "number"), (1, "bool"), ("hunter2", "number"), ([], "string")]
)
def test_a_wrong_type_names_its_path_and_not_its_value(value, type_):
    with pytest.raises(cty.WrongType) as raised:
        cty.encode({"a": [value]}, ["object", {"a": ["list", type_]}])
    assert raised.value.path == ("a", 0)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("data", [b"\xc1", b"\x91", b"\x01", b"\x91\xa1x"])
def test_a_broken_reply_is_an_error_and_not_null(data):
    with pytest.raises(SailplaneError, match="does not fit"):
        cty.decode(data, ["list", "number"])


def test_a_planned_value_gets_a_placeholder_only_for_an_unknown_string_or_number():
    type_ = [
        "object",
        {"ids": ["list", "string"], "sizes": ["map", "number"], "on": "bool", "name": "string"},
    ]
    planned = {"ids": [cty.UNKNOWN], "sizes": {"a": cty.UNKNOWN}, "on": cty.UNKNOWN, "name": "x"}
    assert cty.with_placeholders(planned, type_) == {
        "ids": [UNKNOWN_MARKER],
        "sizes": {"a": UNKNOWN_MARKER},
        "on": None,
        "name": "x",
    }
