"""The rules by which Upbound's `assertResources` are met."""

import pytest

from sailplane.errors import SailplaneError
from sailplane.testing.upbound.assertions import Candidate, differences, unmet

FOUND = {
    "n": 1,
    "on": True,
    "none": None,
    "text": "(a)",
    "list": [{"a": 1, "b": 2}, {"a": 1}],
    "map": {"x": "y"},
}


@pytest.mark.parametrize(
    "wanted",
    [
        {"n": 1.0, "map": {}},
        {"none": None},
        {"list": [{"b": 2}, {}]},
        {"text": "\\(a)\\"},
        {"(missing)": None},
        {"(length(list))": 2},
        {"n": "(@)"},
        {"~.list": {"a": 1}},
        {"~.map": "y"},
        {"list": {"([?b == `2`])": [{"a": 1}]}},
        {"map": '(`{"x": "y"}`)'},
        {"none": {"(a)": None}},
    ],
)
def test_what_is_met(wanted):
    assert list(differences(FOUND, wanted)) == []


@pytest.mark.parametrize(
    ("wanted", "said"),
    [
        ({"n": "1"}, 'n is 1, and must be "1"'),
        ({"on": 1}, "on is true, and must be 1"),
        ({"n": "<any>"}, "n is 1"),
        ({"missing": {}}, "missing is absent"),
        ({"none": {}}, "none is absent"),
        ({"missing": None}, "write (missing): null"),
        ({"n": {"a": 1}}, "n.a is absent"),
        ({"list": [{"a": 1}]}, "list has 2 items, and must have 1"),
        ({"list": []}, "must have 0"),
        ({"list": [{}, {"b": 2}]}, "list[1].b is absent"),
        ({"map": []}, "must be []"),
        ({"~.list": {"b": 2}}, "b is absent"),
        ({"~.n": 1}, "must be a list or a map"),
        ({"(length(list))": 3}, "is 2, and must be 3"),
        ({"(length(missing))": 0}, "wrong type, or none"),
        ({"list": "(`[1, 2]`)"}, "must be [1, 2]"),
    ],
)
def test_what_is_not_met(wanted, said):
    (difference,) = differences(FOUND, wanted)
    assert said in difference.message


@pytest.mark.parametrize(
    "key", ["(cel; object.n)", "($n)", "(regex_match('a', text))", "n -> number", "(n +)"]
)
def test_what_is_not_understood_is_refused(key):
    with pytest.raises(SailplaneError, match="supported"):
        list(differences(FOUND, {key: None}))


@pytest.mark.parametrize(
    "wanted", [{"data": {"a": "b"}}, {"data": "b"}, {"(data.a)": "b"}, {"(abs(data.a))": 1}, {"~.data": "b"}]
)
def test_a_secret_stays_out_of_a_failure(wanted):
    (difference,) = differences({"kind": "Secret", "data": {"a": "aHVzaA=="}}, wanted)
    assert "aHVzaA" not in difference.message


def test_the_nearest_object_is_the_one_of_that_name():
    objects = {
        name: {"kind": "Till", "metadata": {"name": name}, "a": n, "b": n} for n, name in enumerate("xy")
    }
    rendered = {name: Candidate(each) for name, each in objects.items()}
    assert unmet({"kind": "Till", "a": 1}, rendered) is None
    path, message = unmet(objects["x"] | {"metadata": {"name": "y"}}, rendered)
    assert (path, message.split("\n")) == (
        ("a",),
        ["no Till fits. The nearest is y:", "  a is 1, and must be 0", "  b is 1, and must be 0"],
    )
    assert unmet({"kind": "Til"}, rendered)[1] == "no Til is rendered. Did you mean Till?"
