"""The string transform. A value that is not a string is first formatted as Go's `%v` would."""

import base64
import hashlib
import zlib
from collections.abc import Callable
from typing import Any

from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.patch_and_transform.values import Transform, deferred, wrong_type
from sailplane.errors import SailplaneError
from sailplane.formats.gofmt import MAX_OUTPUT, show, sprintf
from sailplane.formats.gojson import marshal


def compile_string(transform: Section) -> Transform:
    section = transform.section("string", "type", "fmt", "convert", "trim", "regexp", "join", "replace")
    return _TYPES[section.choice("type", _TYPES, "Format")](section)


def _format(section: Section) -> Transform:
    template = section.get("fmt", str)
    return lambda value: sprintf(template, [value], loose_numbers=True)


def _trim_prefix(section: Section) -> Transform:
    prefix = section.get("trim", str)
    return lambda value: show(value).removeprefix(prefix)


def _trim_suffix(section: Section) -> Transform:
    suffix = section.get("trim", str)
    return lambda value: show(value).removesuffix(suffix)


def _regexp(parent: Section) -> Transform:
    section = parent.section("regexp", "match", "group")
    text, pattern = section.text("match"), section.regex("match")
    group = section.get("group", int, 0)

    def extract(value: Any) -> str:
        if not (found := pattern.search(show(value))):
            raise SailplaneError(f"the value does not match {text!r}")
        return found.group(group) or ""

    def checked() -> Transform:
        if not 0 <= group <= pattern.groups:
            raise section.error("group", f"must be from 0 to {pattern.groups}, the number of groups in match")
        return extract

    return deferred(section, checked)


def _convert(section: Section) -> Transform:
    section.get("convert", str)
    return deferred(section, lambda: _CONVERSIONS[section.choice("convert", _CONVERSIONS)])


def _join(parent: Section) -> Transform:
    separator = parent.section("join", "separator").get("separator", str, "")

    def join(value: Any) -> str:
        if not isinstance(value, list):
            raise wrong_type("a list", value)
        _check_growth(len(value) * len(separator))
        return separator.join(map(show, value))

    return join


def _replace(parent: Section) -> Transform:
    section = parent.section("replace", "search", "replace")
    old, new = section.text("search"), section.get("replace", str, "")

    def replace(value: Any) -> str:
        text = show(value)
        _check_growth(len(text) + text.count(old) * (len(new) - len(old)))
        return text.replace(old, new)

    return replace


def _check_growth(length: int) -> None:
    if length > MAX_OUTPUT:
        raise SailplaneError(f"the result would be longer than {MAX_OUTPUT >> 20} MiB")


def _to_base64(value: Any) -> str:
    data = show(value).encode()
    _check_growth(len(data) * 4 // 3)
    return base64.b64encode(data).decode()


def _from_base64(value: Any) -> str:
    try:
        data = base64.b64decode(show(value).replace("\r", "").replace("\n", ""), validate=True)
    except ValueError:
        raise SailplaneError("the value is not base64") from None
    return data.decode(errors="replace")


def _to_json(value: Any) -> str:
    text = marshal(value)
    _check_growth(len(text))
    return text


def _recase(change: Callable[[str], str]) -> Transform:
    """Change case as Go does, one character to one character: a German sharp s stays, and does not become SS."""
    return lambda value: "".join(new if len(new := change(old)) == 1 else old for old in show(value))


def _hashed(value: Any) -> bytes:
    return (value if isinstance(value, str) else marshal(value)).encode()


_CONVERSIONS: dict[str, Transform] = {
    "ToUpper": _recase(str.upper),
    "ToLower": _recase(str.lower),
    "ToJson": _to_json,
    "ToBase64": _to_base64,
    "FromBase64": _from_base64,
    "ToSha1": lambda value: hashlib.sha1(_hashed(value), usedforsecurity=False).hexdigest(),
    "ToSha256": lambda value: hashlib.sha256(_hashed(value)).hexdigest(),
    "ToSha512": lambda value: hashlib.sha512(_hashed(value)).hexdigest(),
    "ToAdler32": lambda value: str(zlib.adler32(_hashed(value))),
}
_TYPES: dict[str, Callable[[Section], Transform]] = {
    "Format": _format,
    "Convert": _convert,
    "TrimPrefix": _trim_prefix,
    "TrimSuffix": _trim_suffix,
    "Regexp": _regexp,
    "Join": _join,
    "Replace": _replace,
}
