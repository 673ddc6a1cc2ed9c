"""Terraform's values on the wire: msgpack, shaped by a type that both sides know.

Values are plain JSON values plus `UNKNOWN`. A set is a list.
"""

import math
from enum import Enum
from typing import Any

import msgspec

from sailplane.errors import SailplaneError
from sailplane.formats.unknown import SHOWN, UNKNOWN_MARKER, is_unknown
from sailplane.terraform.plugin.schema import CtyType

Path = tuple[str | int, ...]


class _Unknown(Enum):
    UNKNOWN = SHOWN


UNKNOWN = _Unknown.UNKNOWN

_UNKNOWN_ON_WIRE = msgspec.msgpack.Ext(0, b"\0")
_INT64 = range(-(2**63), 2**63)
_decoder = msgspec.msgpack.Decoder(ext_hook=lambda _code, _data: UNKNOWN)


class WrongType(SailplaneError):
    """A value does not fit its type. The message leaves the value out, since it may be a secret."""

    def __init__(self, path: Path, expected: str) -> None:
        super().__init__(f"expected {expected}")
        self.path = path


def encode(value: Any, type_: CtyType) -> bytes:
    """Encode `value`. Attributes that an object leaves out are null."""
    return msgspec.msgpack.encode(_to_wire(value, type_, ()))


def decode(data: bytes, type_: CtyType) -> Any:
    try:
        return _from_wire(_decoder.decode(data), type_) if data else None
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, msgspec.DecodeError) as error:
        raise SailplaneError("the plugin sent a value that does not fit its own schema") from error


def to_json(value: Any, type_: CtyType) -> Any:
    """The value in the JSON form of a state file, where a dynamic value is `{"type": ..., "value": ...}`."""
    if value is None:
        return None
    if type_ == "dynamic":
        actual = _type_of(value)
        return {"type": actual, "value": to_json(value, actual)}
    if isinstance(type_, str):
        return value
    shape, inner = type_[0], type_[1]
    if isinstance(value, dict):
        return {key: to_json(item, inner[key] if shape == "object" else inner) for key, item in value.items()}
    return [to_json(item, inner[at] if shape == "tuple" else inner) for at, item in enumerate(value)]


def has_dynamic(type_: CtyType) -> bool:
    if isinstance(type_, str):
        return type_ == "dynamic"
    shape, inner = type_[0], type_[1]
    members = inner.values() if shape == "object" else inner if shape == "tuple" else [inner]
    return any(map(has_dynamic, members))


def _to_wire(value: Any, type_: CtyType, path: Path) -> Any:
    if value is None:
        return None
    if value is UNKNOWN or is_unknown(value):
        return _UNKNOWN_ON_WIRE
    if type_ == "dynamic":
        actual = _type_of(value)
        return [msgspec.json.encode(actual), _to_wire(value, actual, path)]
    if isinstance(type_, str):
        primitive = convert(value, type_, path)
        return str(primitive) if type(primitive) is int and primitive not in _INT64 else primitive
    shape, inner = type_[0], type_[1]
    if shape in ("object", "map"):
        if not isinstance(value, dict):
            raise WrongType(path, "a map")
        types = inner if shape == "object" else dict.fromkeys(value, inner)
        return {name: _to_wire(value.get(name), member, (*path, name)) for name, member in types.items()}
    if not isinstance(value, list) or (shape == "tuple" and len(value) != len(inner)):
        raise WrongType(path, f"a list of {len(inner)} items" if shape == "tuple" else "a list")
    return [
        _to_wire(item, inner[at] if shape == "tuple" else inner, (*path, at)) for at, item in enumerate(value)
    ]


def convert(value: Any, type_: str, path: Path = ()) -> Any:
    """Convert between primitives where Terraform's language would."""
    if type_ == "string":
        if isinstance(value, bool | int | float):
            return msgspec.json.encode(value).decode()
        if isinstance(value, str):
            return value
        raise WrongType(path, "a string")
    if type_ == "bool":
        if isinstance(value, bool) or value in ("true", "false"):
            return value in (True, "true")
        raise WrongType(path, "true or false")
    try:
        return _number(value)
    except (ValueError, TypeError):
        raise WrongType(path, "a number") from None


def _number(value: Any) -> int | float:
    if isinstance(value, bool):
        raise TypeError("Python's bool is an int, but Terraform's is not")
    if isinstance(value, str):
        value = int(value) if value.lstrip("-").isdigit() else float(value)
    if isinstance(value, int):
        return value
    if not math.isfinite(value):
        raise ValueError("not finite")
    return int(value) if value.is_integer() else float(value)


def with_placeholders(value: Any, type_: CtyType) -> Any:
    """A planned value with `UNKNOWN_MARKER` for each unknown string or number. Other unknown values become null."""
    if value is UNKNOWN:
        return UNKNOWN_MARKER if type_ in ("string", "number") else None
    if isinstance(value, dict) and isinstance(type_, list):
        return {
            key: with_placeholders(item, type_[1][key] if type_[0] == "object" else type_[1])
            for key, item in value.items()
        }
    if isinstance(value, list) and isinstance(type_, list) and type_[0] != "tuple":
        return [with_placeholders(item, type_[1]) for item in value]
    return value


def _type_of(value: Any) -> CtyType:
    if isinstance(value, dict):
        return ["object", {name: _type_of(item) for name, item in value.items()}]
    if isinstance(value, list):
        return ["tuple", [_type_of(item) for item in value]]
    return {str: "string", bool: "bool", int: "number", float: "number"}.get(type(value), "dynamic")


def _from_wire(value: Any, type_: CtyType) -> Any:
    if value is None or value is UNKNOWN:
        return value
    if type_ == "dynamic":
        return _from_wire(value[1], msgspec.json.decode(value[0]))
    if isinstance(type_, str):
        # Numbers that neither int64 nor float64 holds exactly travel as text.
        return _number(value) if type_ == "number" else value
    shape, inner = type_[0], type_[1]
    if shape == "object":
        return {name: _from_wire(value.get(name), member) for name, member in inner.items()}
    if shape == "map":
        return {key: _from_wire(item, inner) for key, item in value.items()}
    return [_from_wire(item, inner[at] if shape == "tuple" else inner) for at, item in enumerate(value)]
