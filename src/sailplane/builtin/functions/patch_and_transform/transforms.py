"""Transforms: each is compiled into a function from value to value, which leaves its argument alone."""

from collections.abc import Callable
from typing import Any

from sailplane.api.objects import dig
from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.patch_and_transform.conversions import compile_convert
from sailplane.builtin.functions.patch_and_transform.strings import compile_string
from sailplane.builtin.functions.patch_and_transform.values import (
    Transform,
    deferred,
    int64,
    only_inserts,
    wrong_type,
)
from sailplane.errors import SailplaneError
from sailplane.formats.unknown import holds_unknown, marker_for

_OPERANDS = {"Multiply": "multiply", "ClampMin": "clampMin", "ClampMax": "clampMax"}
_KEYS_SHOWN = 10


def compile_transform(section: Section) -> Transform:
    section.allow("type", *_TYPES)
    transform = _TYPES[section.choice("type", _TYPES)](section)
    is_format = section.fields["type"] == "string" and dig(section.fields, "string", "type") in (
        None,
        "Format",
    )
    keeps_markers = is_format and only_inserts(section.fields["string"]["fmt"])

    def unless_unknown(value: Any) -> Any:
        """In a plan, what is computed from an unknown value is unknown too."""
        if not holds_unknown(value) or (keeps_markers and isinstance(value, str)):
            return transform(value)
        return marker_for(value, section.fields)

    return unless_unknown


def _map(transform: Section) -> Transform:
    pairs = transform.get("map", dict)
    if not pairs:
        raise transform.error("map", "needs at least one pair")

    def look_up(value: Any) -> Any:
        if not isinstance(value, str):
            raise wrong_type("a string", value)
        if value not in pairs:
            keys = ", ".join(list(pairs)[:_KEYS_SHOWN]) + (", ..." if len(pairs) > _KEYS_SHOWN else "")
            raise SailplaneError(
                f"the value is not among the keys of the map: {keys}. Add it to the map, or use one of those"
            )
        return pairs[value]

    return look_up


def _match(transform: Section) -> Transform:
    section = transform.section("match", "patterns", "fallbackValue", "fallbackTo")
    patterns = [
        (_pattern(item), item.fields.get("result")) for item in section.sections("patterns", required=True)
    ]
    keeps_input = section.choice_or("fallbackTo", ("Value", "Input"), "Value") == "Input"
    fallback = section.fields.get("fallbackValue")

    def compile_fallback() -> Transform:
        if keeps_input and fallback is not None:
            raise section.error("fallbackValue", "cannot be set together with fallbackTo: Input")
        return lambda value: value if keeps_input else fallback

    fall_back = deferred(section, compile_fallback)

    def match(value: Any) -> Any:
        if not isinstance(value, str):
            raise wrong_type("a string", value)
        for matches, result in patterns:
            if matches(value):
                return result
        return fall_back(value)

    return match


def _pattern(section: Section) -> Callable[[str], bool]:
    section.allow("type", "literal", "regexp", "result")
    if section.choice("type", ("literal", "regexp"), "literal") == "literal":
        literal = section.get("literal", str)
        return lambda text: text == literal
    pattern = section.regex("regexp")
    return lambda text: pattern.search(text) is not None


def _math(transform: Section) -> Transform:
    section = transform.section("math", "type", *_OPERANDS.values())
    operation = section.choice("type", _OPERANDS, "Multiply")
    operand = section.get(_OPERANDS[operation], int)

    def calculate(value: Any) -> Any:
        if type(value) not in (int, float):
            raise wrong_type("a number", value)
        if operation == "Multiply":
            return int64(value * operand) if isinstance(value, int) else value * operand
        return max(value, operand) if operation == "ClampMin" else min(value, operand)

    return calculate


_TYPES: dict[str, Callable[[Section], Transform]] = {
    "map": _map,
    "match": _match,
    "math": _math,
    "string": compile_string,
    "convert": compile_convert,
}
