"""The convert transform: from one JSON type to another, by Go's rules."""

import json
import math
import re
from typing import Any

from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.patch_and_transform.values import Transform, int64
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import describe_type
from sailplane.formats.gofmt import show
from sailplane.formats.goverbs import plain_decimal
from sailplane.formats.quantities import parse_quantity

_TARGETS = {
    "string": str,
    "bool": bool,
    "int": int,
    "int64": int,
    "float64": float,
    "object": dict,
    "array": list,
}
_BOOLEANS = {
    **dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_FLOAT = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def compile_convert(transform: Section) -> Transform:
    section = transform.section("convert", "toType", "format")
    name = section.choice("toType", _TARGETS)
    format_ = section.choice("format", ("none", "quantity", "json"), "none")
    target = _TARGETS[name]

    def convert(value: Any) -> Any:
        source = type(value)
        if source is target:
            return value
        # JSON does not tell 2 from 2.0, so a number is a float already, whatever the format.
        if source is int and target is float:
            return float(value)
        if conversion := _CONVERSIONS.get((source, target, format_)):
            return conversion(value)
        usable = [other for start, end, other in _CONVERSIONS if (start, end) == (source, target)]
        hint = f" with format {format_}; use format {' or '.join(usable)}" if usable else ""
        raise SailplaneError(f"{describe_type(value)} cannot be converted to {name}{hint}")

    return convert


def _parse_integer(text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise SailplaneError("the value is not a whole number")
    return int64(int(text))


def _parse_float(text: str) -> float:
    if not _FLOAT.fullmatch(text) or not math.isfinite(float(text)):
        raise SailplaneError("the value is not a number; for one with a unit, use format quantity")
    return float(text)


def _parse_boolean(text: str) -> bool:
    if text not in _BOOLEANS:
        raise SailplaneError("the value is not true, false, t, f, 1 or 0")
    return _BOOLEANS[text]


def _json_parser(kind: type) -> Transform:
    def parse(text: str) -> Any:
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            raise SailplaneError(f"the value is not JSON, from character {error.pos + 1}") from None
        except (ValueError, RecursionError):
            raise SailplaneError("the value is JSON that is too deep, or has too long a number") from None
        if value is not None and not isinstance(value, kind):
            raise SailplaneError(f"the JSON holds {describe_type(value)}, not {describe_type(kind())}")
        return value

    return parse


_CONVERSIONS: dict[tuple[type, type, str], Transform] = {
    (str, int, "none"): _parse_integer,
    (str, float, "none"): _parse_float,
    (str, float, "quantity"): parse_quantity,
    (str, bool, "none"): _parse_boolean,
    (str, dict, "json"): _json_parser(dict),
    (str, list, "json"): _json_parser(list),
    (int, str, "none"): str,
    (int, bool, "none"): lambda number: number == 1,
    (float, str, "none"): plain_decimal,
    (float, int, "none"): int64,
    (float, bool, "none"): lambda number: number == 1,
    (bool, str, "none"): show,
    (bool, int, "none"): int,
    (bool, float, "none"): float,
}
