"""The values that templates work on, beyond those of JSON."""

import base64
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self, TypeAlias

from sailplane.errors import SailplaneError
from sailplane.formats.goverbs import Int, Struct, type_name

MAX_TEXT = 16 * 2**20
MAX_ITEMS = 1_000_000


class _Missing:
    """The result of looking up an absent key. A field of it is missing too, whereas a field of null is an error."""

    def __bool__(self) -> bool:
        return False


MISSING = _Missing()


class Callee(NamedTuple):
    """A function or a method."""

    signature: str
    """One letter per parameter: a key of `_ACCEPTED`, or `a` for any. A final `*` makes the last one variadic."""
    call: Callable[..., Any]
    is_deep: bool = False
    """Whether the function walks through the lists and maps that it is given, and so costs steps for their size."""
    is_slow: bool = False
    needs_run: bool = False


class Tolerated(Exception):
    """A function was given what it cannot work with, and Sprig's goes on all the same, with `result`."""

    def __init__(self, problem: str, result: Any, mark: str = "") -> None:
        super().__init__(problem)
        self.result = result
        self.mark = mark
        """The words by which the result can be recognized, if it is the text of an error."""

    @classmethod
    def as_text(cls, problem: str, words: str, detail: object) -> Self:
        return cls(f"{problem}, so the result is the text of an error", f"{words} {detail}", words)


Table: TypeAlias = Mapping[str, Callee]

_ACCEPTED: dict[str, tuple[tuple[type, ...], str]] = {
    "s": ((str,), "a string"),
    "i": ((int, Int), "a whole number"),
    "f": ((float, int, Int), "a number"),
    "b": ((bool,), "true or false"),
    "m": ((dict,), "a map"),
    "l": ((list,), "a list"),
}


def check_arguments(signature: str, arguments: list[Any]) -> None:
    """Checks arguments against a signature. In place, a missing value becomes null, or {} where a map is expected."""
    fixed = signature[:-2] if signature.endswith("*") else signature
    if len(arguments) < len(fixed) or (fixed == signature and len(arguments) > len(fixed)):
        least = "" if fixed == signature else "at least "
        raise SailplaneError(f"it takes {least}{len(fixed)} arguments, but was given {len(arguments)}")
    for index, value in enumerate(arguments):
        code = fixed[index] if index < len(fixed) else signature[-2]
        if value is MISSING:
            value = arguments[index] = None
        if code == "a" or type(value) in _ACCEPTED[code][0]:
            continue
        if code == "m" and value is None:
            arguments[index] = {}
        else:
            found = "missing" if value is None else f"of the type {type_name(value)}"
            raise SailplaneError(f"argument {index + 1} must be {_ACCEPTED[code][1]}, but is {found}")


def limited(size: int, most: int = MAX_TEXT) -> int:
    """Returns `size`, or raises if it is too large. Call it before allocating a size that the template chose."""
    if size > most:
        raise SailplaneError(f"the result would be longer than the limit of {most:,}")
    return size


def plain(value: Any) -> Any:
    """A copy that is made of JSON's types alone."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, Struct):
        return value.json
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return int(value) if type(value) is Int else value


def same(one: Any, other: Any) -> bool:
    """Deep equality, in which neither a boolean nor a float equals an integer."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(item, other[key]) for key, item in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return bool(one == other) and basic_kind(one) is basic_kind(other)


def basic_kind(value: Any) -> type:
    return int if type(value) is Int else type(value)


def byte_slice(text: str, start: int | None, end: int | None) -> str:
    """Slices a string by bytes, as Go does."""
    return text[start:end] if text.isascii() else text.encode()[start:end].decode(errors="replace")


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())
