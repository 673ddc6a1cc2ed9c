import hashlib

import pytest

from sailplane.builtin.functions.inputs import InputError, Section
from sailplane.builtin.functions.patch_and_transform.transforms import compile_transform
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import load

MATCH = "match: {patterns: [{literal: a, result: 1}, {type: regexp, regexp: 'b+', result: [2]}], %s}"


def compiled(text):
    fields = load(text)
    return compile_transform(Section({"type": next(iter(fields)), **fields}))


@pytest.mark.parametrize(
    ("transform", "value", "result"),
    [
        ("map: {a: {b: 1}}", "a", {"b": 1}),
        (MATCH % "", "a", 1),
        (MATCH % "", "abba", [2]),
        (MATCH % "", "c", None),
        (MATCH % "fallbackValue: 0", "c", 0),
        (MATCH % "fallbackTo: Input", "c", "c"),
        ("math: {multiply: 6}", 1.25, 7.5),
        ("math: {type: Multiply, multiply: 1073741824}", 20, 21474836480),
        ("math: {type: ClampMax, clampMax: 5}", 9, 5),
        ("math: {type: ClampMin, clampMin: 0}", -1, 0),
        ("string: {fmt: '%d-%.1[1]f'}", 2, "2-2.0"),
        ("string: {type: Convert, convert: ToUpper}", "aß", "Aß"),
        ("string: {type: Convert, convert: ToLower}", "AB", "ab"),
        ("string: {type: Convert, convert: ToJson}", {"b": 1, "a": "x"}, '{"a":"x","b":1}'),
        ("string: {type: Convert, convert: ToBase64}", 12, "MTI="),
        ("string: {type: Convert, convert: FromBase64}", "aG\nk=", "hi"),
        ("string: {type: Convert, convert: ToSha1}", "a", hashlib.sha1(b"a").hexdigest()),
        ("string: {type: Convert, convert: ToSha256}", ["a"], hashlib.sha256(b'["a"]').hexdigest()),
        ("string: {type: Convert, convert: ToSha512}", 1, hashlib.sha512(b"1").hexdigest()),
        ("string: {type: Convert, convert: ToAdler32}", "Wikipedia", "300286872"),
        ("string: {type: TrimPrefix, trim: a}", "aab", "ab"),
        ("string: {type: TrimSuffix, trim: b}", "abb", "ab"),
        (r"string: {type: Regexp, regexp: {match: '::(\d+):', group: 1}}", "arn:aws:iam::42:x", "42"),
        ("string: {type: Join, join: {separator: ', '}}", ["a", 1, True], "a, 1, true"),
        ("string: {type: Replace, replace: {search: ., replace: ''}}", "a.b.c", "abc"),
        ("convert: {toType: string}", 21474836480, "21474836480"),
        ("convert: {toType: string}", 1e-7, "0.0000001"),
        ("convert: {toType: string}", True, "true"),
        ("convert: {toType: int}", "-07", -7),
        ("convert: {toType: int64}", -1.9, -1),
        ("convert: {toType: int64}", True, 1),
        ("convert: {toType: bool}", "T", True),
        ("convert: {toType: bool}", 2, False),
        ("convert: {toType: float64}", "1.25", 1.25),
        ("convert: {toType: float64, format: quantity}", "1.5Gi", 1610612736.0),
        ("convert: {toType: float64, format: quantity}", "250m", 0.25),
        ("convert: {toType: float64, format: quantity}", "1E3", 1000.0),
        ("convert: {toType: object, format: json}", '{"a": 1}', {"a": 1}),
        ("convert: {toType: array, format: json}", "[1]", [1]),
    ],
)
def test_results(transform, value, result):
    found = compiled(transform)(value)
    assert (found, type(found)) == (result, type(result))


@pytest.mark.parametrize(
    ("transform", "value", "message"),
    [
        ("math: {multiply: 2}", True, "takes a number, but was given a boolean"),
        ("math: {multiply: 4}", 2**62, "64-bit"),
        ("map: {a: 1, b: 2}", "c", "keys of the map: a, b"),
        ("string: {type: Regexp, regexp: {match: '^(a+)+$'}}", "a" * 50 + "b", "does not match"),
        ("string: {type: Convert, convert: FromBase64}", "é", "not base64"),
        ("convert: {toType: int}", "1_0", "not a whole number"),
        ("convert: {toType: float64}", "nan", "not a number"),
        ("convert: {toType: object}", "{}", "use format json"),
        ("convert: {toType: object, format: json}", "[]", "holds a list"),
    ],
)
def test_unsuitable_values(transform, value, message):
    with pytest.raises(SailplaneError, match=message):
        compiled(transform)(value)


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        ("math: {type: ClampMin}", "math.clampMin is required"),
        ("string: {type: Convert, convert: ToSHA256}", "string.convert cannot be 'ToSHA256'"),
        ("string: {type: Regexp, regexp: {match: '(?=a)'}}", "RE2"),
        ("string: {type: Regexp, regexp: {match: a, group: -1}}", "group must be from 0 to 0"),
        (MATCH % "fallbackTo: Input, fallbackValue: 1", "cannot be set together"),
    ],
)
def test_invalid_transforms(transform, message):
    with pytest.raises(InputError, match=message):
        compiled(transform)("unmatched")
