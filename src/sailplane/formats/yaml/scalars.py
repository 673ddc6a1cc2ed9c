"""What an unquoted scalar means to kubectl, which reads YAML 1.1 with Go's number syntax and converts it to JSON."""

import math
import re
from decimal import Decimal
from typing import TypeAlias

Scalar: TypeAlias = str | int | float | bool | None


def _spellings(value: Scalar, *words: str) -> dict[str, Scalar]:
    return {spelling: value for word in words for spelling in (word, word.title(), word.upper())}


_WORDS = {
    **_spellings(True, "y", "yes", "on", "true"),
    **_spellings(False, "n", "no", "off", "false"),
    **_spellings(None, "", "~", "null"),
    **_spellings(math.inf, ".inf", "+.inf"),
    **_spellings(-math.inf, "-.inf"),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")


def resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = re.sub(r"(?<=[0-9])_(?=[0-9])", "", text) if text[0] == "." else text.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        value = int(digits, 8 if integer[1] else 0)
        if -(2**63) <= value < 2**64:
            return value if value < 2**63 else float(value)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return json_number(number)
    return text


def json_number(number: float) -> int | float:
    """JSON has one kind of number, and Kubernetes reads a whole one as an integer."""
    return int(Decimal(repr(number))) if number.is_integer() and abs(number) < 2**63 else number
