import pytest

from sailplane.errors import SailplaneError
from sailplane.formats.durations import format_duration, parse_duration
from sailplane.formats.gofmt import sprintf
from sailplane.formats.gojson import marshal
from sailplane.formats.gotemplate.functions.table import STANDARD
from sailplane.formats.gotemplate.template import compile_template


@pytest.mark.parametrize(
    ("template", "values", "text"),
    [
        ("%s-%03d 100%%", ["a", 7], "a-007 100%"),
        ("%v", [[{"num": 80, "name": "web"}, None, True]], "[map[name:web num:80] <nil> true]"),
        ("%v %v %v %v", [1.5, 1209600.0, 0.00001, 100.0], "1.5 1.2096e+06 1e-05 100"),
        ("%+08.2f|%-6s|%.2s|%e", [3.14159, "ab", "xyz", 1234.5], "+0003.14|ab    |xy|1.234500e+03"),
        ("%x %#X %o %b %c %U", ["hi", 255, 8, 5, 65, 65], "6869 0XFF 10 101 A U+0041"),
        ("%q", [["a\n", 'b"']], '["a\\n" "b\\""]'),
        ("%#v %T", [{"a": [1, "b"]}, 1.5], 'map[string]interface {}{"a":[]interface {}{1, "b"}} float64'),
        ("%[2]s %[1]s %s", ["a", "b"], "b a b"),
        ("%*d", [4, 2], "   2"),
        ("%d %s %s", ["a", 1, None], "%!d(string=a) %!s(int64=1) %!s(<nil>)"),
        ("%s %s %", ["a"], "a %!s(MISSING) %!(NOVERB)"),
        ("x", ["a", 1], "x%!(EXTRA string=a, int64=1)"),
        ("%[3]s", ["a"], "%!s(BADINDEX)"),
    ],
)
def test_sprintf(template, values, text):
    assert sprintf(template, values) == text


@pytest.mark.parametrize(("template", "value"), [("%999999[1]d" * 9, 1), ("%999999d", [1] * 9)])
def test_sprintf_is_bounded(template, value):
    with pytest.raises(SailplaneError, match="longer than"):
        sprintf(template, [value])


def test_marshal():
    assert (
        marshal({"b": [1.0, 1e-7, 1e21, None], "a": "<é>"})
        == '{"a":"\\u003cé\\u003e","b":[1,1e-7,1e+21,null]}'
    )


@pytest.mark.parametrize(
    ("text", "seconds", "printed"),
    [("0", 0, "0s"), ("90s", 90, "1m30s"), ("1.5h", 5400, "1h30m0s"), ("-1ms500us", -0.0015, "-1.5ms")],
)
def test_durations(text, seconds, printed):
    assert (parse_duration(text), format_duration(seconds)) == (seconds, printed)


@pytest.mark.parametrize("text", ["", "5", "1d", "s", "1h 2m", "--1s", "9999999h"])
def test_bad_durations(text):
    with pytest.raises(SailplaneError, match="duration"):
        parse_duration(text)


def test_a_templates_number_literal_is_a_width_or_a_precision():
    template = compile_template('{{ printf "%*d|%.*f|%*d" 5 3 1 2.25 true 3 }}', STANDARD, "", "")
    assert template.run({}, "default", 1000).text == "    3|2.2|%!(BADWIDTH)3"
