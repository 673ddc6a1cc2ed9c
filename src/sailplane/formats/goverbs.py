"""How Go's `fmt` prints one JSON value under one verb."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple, Self

from sailplane.errors import SailplaneError

_MAX_COLLECTION = 4 * 2**20
_GO_SYNTAX = "G"  # Our own flag for `%#v`, which prints a value as Go source code.


class Int(int):
    """Go's `int`. A plain Python int stands for the `int64` of decoded JSON, and only the type's name differs."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Struct:
    """A Go value with fields and methods, such as a time."""

    type_name: str
    text: str
    members: Mapping[str, Any]
    json: Any
    native: Any = None


_TYPE_NAMES = {
    Int: "int",
    bytes: "[]uint8",
    bool: "bool",
    int: "int64",
    float: "float64",
    str: "string",
    list: "[]interface {}",
    dict: "map[string]interface {}",
}
_BASES = {"v": "d", "d": "d", "b": "b", "o": "o", "O": "o", "x": "x", "X": "X"}
_PREFIXES = {"b": "0b", "o": "0", "x": "0x", "X": "0X"}
_ESCAPES = dict(zip("\a\b\f\n\r\t\v\\", "abfnrtv\\", strict=True))


class Directive(NamedTuple):
    """One parsed placeholder of a format, such as `%-8.2f`."""

    verb: str
    flags: str = ""
    width: int = 0
    precision: int | None = None

    @classmethod
    def parse(cls, verb: str, flags: str, width: int, precision: int | None) -> Self:
        """With `%v`, the flags + and # ask for another notation, and not for a sign or a prefix."""
        if verb == "v":
            flags = flags.replace("+", "").replace("#", _GO_SYNTAX)
        return cls(verb, flags, width, precision)

    @property
    def go_syntax(self) -> bool:
        return _GO_SYNTAX in self.flags

    @property
    def zero_padded(self) -> bool:
        return "0" in self.flags and "-" not in self.flags

    def pad(self, text: str) -> str:
        if "-" in self.flags:
            return text.ljust(self.width)
        return text.rjust(self.width, "0" if self.zero_padded else " ")

    def sign(self, negative: bool) -> str:
        if negative:
            return "-"
        return "+" if "+" in self.flags else " " if " " in self.flags else ""


def type_name(value: Any) -> str:
    return value.type_name if isinstance(value, Struct) else _TYPE_NAMES.get(type(value), "<nil>")


def render(value: Any, directive: Directive) -> str:
    """Formats one value. A verb that does not suit its type gives Go's error text, such as `%!d(string=a)`."""
    text: str | None
    if directive.verb == "T":
        text = directive.pad(type_name(value))
    elif value is None:
        text = directive.pad("<nil>") if directive.verb == "v" else f"%!{directive.verb}(<nil>)"
    elif isinstance(value, bool):
        text = directive.pad(str(value).lower()) if directive.verb in "tv" else None
    elif isinstance(value, int):
        text = _integer(value, directive)
    elif isinstance(value, float):
        text = _float(value, directive) if directive.verb in "veEfFgGxX" else None
    elif isinstance(value, str):
        text = _string(value, directive)
    elif isinstance(value, Struct):
        text = _string(value.text, directive)
    elif isinstance(value, bytes) and directive.verb in "sqxX":
        text = _string(value.decode(errors="replace"), directive)
    else:
        text = _collection(value, directive)
    if text is None:
        return f"%!{directive.verb}({type_name(value)}={render(value, directive._replace(verb='v'))})"
    return text


def plain_decimal(number: float) -> str:
    """The shortest digits that identify the number, without an exponent."""
    return format(Decimal(repr(number)).normalize(), "f")


def _collection(value: Any, directive: Directive) -> str:
    entries, size = [], 0
    for key in sorted(value) if isinstance(value, dict) else range(len(value)):
        absent = "interface {}(nil)" if directive.go_syntax else "<nil>"
        entry = absent if value[key] is None else render(value[key], directive)
        entries.append(f"{render(key, directive)}:{entry}" if isinstance(value, dict) else entry)
        # A width pads every item of a collection, so a short format can produce a huge output.
        if (size := size + len(entries[-1])) > _MAX_COLLECTION:
            raise SailplaneError(f"the formatted value is longer than {_MAX_COLLECTION >> 20} MiB")
    if directive.go_syntax:
        return f"{type_name(value)}{{{', '.join(entries)}}}"
    return f"{'map' if isinstance(value, dict) else ''}[{' '.join(entries)}]"


def _integer(value: int, directive: Directive) -> str | None:
    verb, flags, width, precision = directive
    if verb in "cq":
        character = chr(value) if 0 <= value <= 0x10FFFF and not 0xD800 <= value < 0xE000 else "\ufffd"
        return directive.pad(character if verb == "c" else _quote(character, "'", "+" in flags))
    if verb == "U":
        return directive.pad(f"U+{value % 2**64:04X}")
    if verb not in _BASES:
        return None
    sign = directive.sign(value < 0)
    digits = "" if value == 0 and precision == 0 else format(abs(value), _BASES[verb])
    if precision is None:
        precision = width - len(sign) if directive.zero_padded else 0
    digits = digits.zfill(precision)
    prefix = "0o" if verb == "O" else _PREFIXES.get(verb, "") if "#" in flags else ""
    if prefix == "0" and digits.startswith("0"):
        prefix = ""
    return directive._replace(flags=flags.replace("0", "")).pad(sign + prefix + digits)


def _float(value: float, directive: Directive) -> str:
    verb, flags, width, precision = directive
    sign = directive.sign(math.copysign(1, value) < 0)
    if not math.isfinite(value):
        text = "NaN" if math.isnan(value) else f"{sign or '+'}Inf"
        return directive._replace(flags=flags.replace("0", "")).pad(text)
    if verb in "xX":
        digits = _hexadecimal(abs(value), precision)
        digits = digits.upper() if verb == "X" else digits
    elif verb in "vgG" and precision is None:
        digits = _shortest(abs(value)).upper() if verb == "G" else _shortest(abs(value))
    else:
        alternate, places = "#" if "#" in flags else "", 6 if precision is None else precision
        digits = format(abs(value), f"{alternate}.{places}{verb.replace('v', 'g')}")
    return directive.pad(sign + (digits.zfill(width - len(sign)) if directive.zero_padded else digits))


def _hexadecimal(magnitude: float, precision: int | None) -> str:
    mantissa, _, exponent = magnitude.hex().partition("p")
    whole, _, fraction = mantissa.partition(".")
    fraction = fraction.rstrip("0") if precision is None else fraction.ljust(precision, "0")[:precision]
    return f"{whole}.{fraction}".removesuffix(".") + f"p{int(exponent):+03}"


def _shortest(magnitude: float) -> str:
    number = Decimal(repr(magnitude)).normalize()
    exponent = number.adjusted()
    return f"{number:f}" if -4 <= exponent < 6 else f"{number.scaleb(-exponent):f}e{exponent:+03}"


def _string(value: str, directive: Directive) -> str | None:
    verb, flags, _, precision = directive
    if verb in "xX":
        prefix = "0x" if "#" in flags and value else ""
        data = value.encode(errors="replace")[:precision]
        text = " ".join(f"{prefix}{byte:02x}" for byte in data) if " " in flags else prefix + data.hex()
        return directive.pad(text.upper() if verb == "X" else text)
    value = value[:precision]
    if verb == "q" and "#" in flags and "`" not in value and value.replace("\t", "").isprintable():
        return directive.pad(f"`{value}`")
    if verb == "q" or directive.go_syntax:
        return directive.pad(_quote(value, '"', verb == "q" and "+" in flags))
    return directive.pad(value) if verb in "sv" else None


def _quote(text: str, mark: str, ascii_only: bool) -> str:
    def escape(character: str) -> str:
        if character == mark or character in _ESCAPES:
            return "\\" + _ESCAPES.get(character, mark)
        if character.isprintable() and (character.isascii() or not ascii_only):
            return character
        code = ord(character)
        return f"\\x{code:02x}" if code < 0x80 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"

    return mark + "".join(map(escape, text)) + mark
