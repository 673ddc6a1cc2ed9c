"""Durations in Go's syntax, such as `1h30m`, `1.5s` and `250ms`, held as seconds."""

import re
from fractions import Fraction

from sailplane.errors import SailplaneError

_SECOND = 10**9
_NANOSECONDS = {
    "ns": 1,
    "us": 10**3,
    "\N{MICRO SIGN}s": 10**3,
    "\N{GREEK SMALL LETTER MU}s": 10**3,
    "ms": 10**6,
    "s": _SECOND,
    "m": 60 * _SECOND,
    "h": 3600 * _SECOND,
}
_TERM = re.compile(rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_NANOSECONDS)})")
_MAX_LENGTH = 100


def parse_duration(text: str) -> float:
    unsigned = text[1:] if text.startswith(("+", "-")) else text
    if unsigned == "0":
        return 0.0
    if not unsigned or len(text) > _MAX_LENGTH or _TERM.sub("", unsigned):
        raise SailplaneError(
            f"{text[:_MAX_LENGTH]!r} is not a duration: give each number a unit (h, m, s, ms, us or ns), "
            "as in 90s or 1h30m"
        )
    nanoseconds = sum(int(Fraction(number) * _NANOSECONDS[unit]) for number, unit in _TERM.findall(unsigned))
    if nanoseconds >= 2**63:
        raise SailplaneError(f"the duration {text!r} is longer than the limit of 292 years")
    return (-nanoseconds if text.startswith("-") else nanoseconds) / _SECOND


def format_duration(seconds: float) -> str:
    """The duration as Go prints it: `1h0m0s`, `1m30s`, `1.5ms`."""
    nanoseconds = round(abs(seconds) * _SECOND)
    if nanoseconds == 0:
        return "0s"
    sign = "-" if seconds < 0 else ""
    if nanoseconds < _SECOND:
        unit = next(unit for unit in ("ms", "\N{MICRO SIGN}s", "ns") if nanoseconds >= _NANOSECONDS[unit])
        return sign + _in_unit(nanoseconds, unit)
    minutes, nanoseconds = divmod(nanoseconds, _NANOSECONDS["m"])
    hours, minutes = divmod(minutes, 60)
    larger = f"{hours}h{minutes}m" if hours else f"{minutes}m" if minutes else ""
    return sign + larger + _in_unit(nanoseconds, "s")


def _in_unit(nanoseconds: int, unit: str) -> str:
    whole, rest = divmod(nanoseconds, _NANOSECONDS[unit])
    decimals = f"{rest * _SECOND // _NANOSECONDS[unit]:09}".rstrip("0")
    return f"{whole}.{decimals}{unit}" if decimals else f"{whole}{unit}"
