"""The built-in functions of Go's templates, and Sprig's functions for defaults and types."""

from itertools import pairwise
from typing import Any
from urllib.parse import quote_plus

from sailplane.errors import SailplaneError
from sailplane.formats.gofmt import show, sprintf
from sailplane.formats.gotemplate.values import Callee, basic_kind, byte_length, same
from sailplane.formats.goverbs import Int, Struct, type_name

_HTML = str.maketrans({"\0": "\ufffd", '"': "&#34;", "'": "&#39;", "&": "&amp;", "<": "&lt;", ">": "&gt;"})
_KINDS = {dict: "map", list: "slice", bytes: "slice", Struct: "struct", type(None): "invalid"}


def _equal(first: Any, *others: Any) -> bool:
    for other in others:
        if first is None or other is None:
            if first is other:
                return True
        elif basic_kind(first) is not basic_kind(other) or isinstance(first, dict | list | bytes):
            raise _incomparable(first, other)
        elif first == other:
            return True
    return False


def _less(one: Any, other: Any) -> bool:
    if basic_kind(one) is not basic_kind(other) or basic_kind(one) not in (int, float, str):
        raise _incomparable(one, other)
    return bool(one < other)


def _incomparable(one: Any, other: Any) -> SailplaneError:
    return SailplaneError(f"the types {type_name(one)} and {type_name(other)} cannot be compared")


def _length(value: Any) -> Int:
    if not isinstance(value, str | list | dict | bytes):
        raise SailplaneError(f"the type {type_name(value)} has no length")
    return Int(byte_length(value) if isinstance(value, str) else len(value))


def _index(value: Any, *keys: Any) -> Any:
    for key in keys:
        if isinstance(value, dict) and isinstance(key, str):
            value = value.get(key)
        elif isinstance(value, list | str | bytes) and basic_kind(key) is int:
            items = value.encode() if isinstance(value, str) else value
            if not 0 <= key < len(items):
                raise SailplaneError(f"there is no item {key} among {len(items)}")
            value = items[key]
        else:
            subject = "a missing value" if value is None else f"the type {type_name(value)}"
            raise SailplaneError(f"{subject} cannot be indexed by the type {type_name(key)}")
    return value


def _print(*values: Any) -> str:
    """Go's `print`, which puts a space between two values only if neither is a string."""
    gaps = ["" if isinstance(a, str) or isinstance(b, str) else " " for a, b in pairwise(("", *values))]
    return "".join(gap + show(value) for gap, value in zip(gaps, values, strict=True))


def _for_escaping(values: tuple[Any, ...]) -> str:
    return _print(*("<no value>" if value is None else value for value in values))


def _javascript(*values: Any) -> str:
    def escaped(character: str) -> str:
        if character in "\\'\"":
            return "\\" + character
        is_safe = character not in "<>&=" and (character.isprintable() or character == "\x7f")
        return character if is_safe else f"\\u{ord(character):04X}"

    return "".join(map(escaped, _for_escaping(values)))


def _kind(value: Any) -> str:
    return _KINDS.get(type(value)) or type_name(value)


def _fail(message: str) -> None:
    raise SailplaneError(message)


FUNCTIONS = {
    "not": Callee("a", lambda value: not value),
    "eq": Callee("aaa*", _equal),
    "ne": Callee("aa", lambda one, other: not _equal(one, other)),
    "lt": Callee("aa", _less),
    "le": Callee("aa", lambda one, other: _less(one, other) or one == other),
    "gt": Callee("aa", lambda one, other: not (_less(one, other) or one == other)),
    "ge": Callee("aa", lambda one, other: not _less(one, other)),
    "len": Callee("a", _length),
    "index": Callee("aa*", _index),
    "print": Callee("a*", _print, is_deep=True),
    "println": Callee("a*", lambda *values: " ".join(map(show, values)) + "\n", is_deep=True),
    "printf": Callee("sa*", lambda template, *values: sprintf(template, values), is_deep=True),
    "html": Callee("a*", lambda *values: _for_escaping(values).translate(_HTML), is_deep=True),
    "js": Callee("a*", _javascript, is_deep=True),
    "urlquery": Callee("a*", lambda *values: quote_plus(_for_escaping(values)), is_deep=True),
    "default": Callee("aa*", lambda fallback, *given: given[0] if given and given[0] else fallback),
    "empty": Callee("a", lambda value: not value),
    "coalesce": Callee("a*", lambda *values: next(filter(None, values), None)),
    "all": Callee("a*", lambda *values: all(values)),
    "any": Callee("a*", lambda *values: any(values)),
    "ternary": Callee("aab", lambda yes, no, test: yes if test else no),
    "fail": Callee("s", _fail),
    "typeOf": Callee("a", type_name),
    "typeIs": Callee("sa", lambda name, value: name == type_name(value)),
    "typeIsLike": Callee("sa", lambda name, value: type_name(value) in (name, f"*{name}")),
    "kindOf": Callee("a", _kind),
    "kindIs": Callee("sa", lambda name, value: name == _kind(value)),
    "deepEqual": Callee("aa", same, is_deep=True),
}
