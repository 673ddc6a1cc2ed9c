"""Sprig's arithmetic. Every argument is converted to a number, and one that cannot be converted counts as 0."""

import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from typing import Any

from sailplane.errors import SailplaneError
from sailplane.formats.gofmt import show
from sailplane.formats.gotemplate import variation
from sailplane.formats.gotemplate.values import MAX_ITEMS, Callee, limited
from sailplane.formats.goverbs import Int

_INTEGER = re.compile(
    r"([-+]?(?:0[xX][0-9a-fA-F]{1,16}|0[oO][0-7]{1,22}|0[bB][01]{1,64}|(0[0-7]{0,22})|[1-9][0-9]{0,18}))(?:\.0+)?"
)
_FLOAT = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def to_integer(value: Any) -> int:
    if isinstance(value, str):
        found = _INTEGER.fullmatch(value)
        return _wrapped(int(found[1], 8 if found[2] else 0)) if found else 0
    if isinstance(value, float) and not abs(value) < 2**63:
        return -(2**63)  # In Go an overflow depends on the processor. This is x86-64's result.
    return _wrapped(int(value)) if isinstance(value, int | float) else 0


def to_float(value: Any) -> float:
    is_number = isinstance(value, int | float) or (isinstance(value, str) and _FLOAT.fullmatch(value))
    return float(value) if is_number else 0.0


def _wrapped(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def _divide(one: int, other: int) -> int:
    if other == 0:
        raise SailplaneError("it divides by zero")
    return abs(one) // abs(other) * (1 if (one < 0) == (other < 0) else -1)


def _whole(combine: Callable[[int, int], int], signature: str) -> Callee:
    def calculate(*values: Any) -> int:
        return reduce(lambda one, other: _wrapped(combine(one, other)), map(to_integer, values or [0]))

    return Callee(signature, calculate)


def _decimal(combine: Callable[[Decimal, Decimal], Decimal], signature: str) -> Callee:
    """A function that calculates in decimals, so that 0.1 plus 0.2 is exactly 0.3."""

    def calculate(*values: Any) -> float:
        return float(reduce(combine, (Decimal(repr(to_float(each))) for each in values or [0]))) + 0.0

    return Callee(signature, calculate)


def _round(value: Any, places: int, *thresholds: float) -> float:
    scale = 10.0**places
    scaled = to_float(value) * scale
    is_up = math.modf(scaled)[0] >= (thresholds[0] if thresholds else 0.5)
    return (math.ceil(scaled) if is_up else math.floor(scaled)) / scale


def _steps(start: int, stop: int, step: int) -> list[Int]:
    numbers = range(start, stop, step) if step else range(0)
    limited(len(numbers), MAX_ITEMS)
    return list(map(Int, numbers))


def _sequence(*given: int) -> str:
    if not 1 <= len(given) <= 3:
        return ""
    start, end = given[0] if len(given) > 1 else 1, given[-1]
    direction = -1 if end < start else 1
    return " ".join(map(str, _steps(start, end + direction, given[1] if len(given) == 3 else direction)))


def _parsed(text: str, digits: str, base: int) -> int:
    return _wrapped(int(text, base)) if re.fullmatch(f"[-+]?{digits}{{1,19}}", text) else 0


FUNCTIONS = {
    "int": Callee("a", lambda value: Int(to_integer(value))),
    "int64": Callee("a", to_integer),
    "float64": Callee("a", to_float),
    "atoi": Callee("s", lambda text: Int(_parsed(text, "[0-9]", 10))),
    "toDecimal": Callee("a", lambda value: _parsed(show(value), "[0-7]", 8), is_deep=True),
    "add1": Callee("a", lambda value: _wrapped(to_integer(value) + 1)),
    "add": _whole(operator.add, "a*"),
    "sub": _whole(operator.sub, "aa"),
    "mul": _whole(operator.mul, "aa*"),
    "div": _whole(_divide, "aa"),
    "mod": _whole(lambda one, other: one - other * _divide(one, other), "aa"),
    **dict.fromkeys(("max", "biggest"), _whole(max, "aa*")),
    "min": _whole(min, "aa*"),
    "add1f": Callee("a", lambda value: float(Decimal(repr(to_float(value))) + 1)),
    "addf": _decimal(operator.add, "a*"),
    "subf": _decimal(operator.sub, "aa*"),
    "mulf": _decimal(operator.mul, "aa*"),
    "divf": _decimal(lambda one, other: Decimal(f"{one / other:.16f}"), "aa*"),
    "maxf": _decimal(max, "aa*"),
    "minf": _decimal(min, "aa*"),
    "ceil": Callee("a", lambda value: math.copysign(math.ceil(to_float(value)), to_float(value))),
    "floor": Callee("a", lambda value: float(math.floor(to_float(value)))),
    "round": Callee("aif*", _round),
    "randInt": Callee("ii", lambda low, high: Int(variation.between(low, high))),
    "until": Callee("i", lambda count: _steps(0, count, -1 if count < 0 else 1)),
    "untilStep": Callee("iii", _steps),
    "seq": Callee("i*", _sequence),
}
