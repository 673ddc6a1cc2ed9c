"""Sprig's functions for text, regular expressions and paths."""

import posixpath
import re
import secrets
import string
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sailplane.errors import SailplaneError
from sailplane.formats.gofmt import show, sprintf
from sailplane.formats.gotemplate.running import Run
from sailplane.formats.gotemplate.values import MAX_ITEMS, Callee, byte_length, byte_slice, limited
from sailplane.formats.regexes import compile_regex

_WORD = r"(?:[A-Z]+(?![a-z])|[A-Z]?[a-z]+)(?:[0-9]+(?![a-z0-9]))?|[0-9][a-z0-9]*"
_GROUP = re.compile(r"\$(?:(\$)|\{(\w+)\}|(\w+))", re.ASCII)


def text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else show(value)


def texts(value: Any) -> list[str]:
    return [text(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


def _recase(change: Callable[[str], str], value: str) -> str:
    """Changes case, mapping each character to a single character as Go does. Python would turn ß into SS."""
    return change(value) if value.isascii() else "".join(change(each)[0] for each in value)


def _connected(connector: str, value: str) -> str:
    apart = re.sub(f"(?:{_WORD})+", lambda run: connector.join(re.findall(_WORD, run[0])), value)
    return re.sub(r"[-_\s]", connector, apart).lower()


def _camel(value: str) -> str:
    def word(found: re.Match[str]) -> str:
        gap, letters = found.groups()
        rest = letters[1:].lower() if letters.isupper() else letters[1:]
        return (gap[:-1] if found.start() else gap) + letters[0].upper() + rest

    return re.sub(r"([-_\s]*+)([^-_\s]+)", word, value)


def _substring(start: int, end: int, value: str) -> str:
    length = byte_length(value)
    stop = length if start >= 0 and not 0 <= end <= length else end
    if not max(start, 0) <= stop <= length:
        raise SailplaneError(f"{start} to {end} is not within its {length} bytes")
    return byte_slice(value, max(start, 0), stop)


def _abbreviate(offset: int, width: int, value: str) -> str:
    if width < 4 or (offset > 0 and width < 7) or len(value) <= width:
        return value
    offset = min(offset, len(value) - (width - 3))
    if offset <= 4:
        return value[: width - 3] + "..."
    return "..." + _abbreviate(0, width - 3, value[offset:])


def _wrap(width: int, separator: str, value: str, cuts_words: bool) -> str:
    width, lines, start = max(width, 1), [], 0
    while len(value) - start > width:
        if value[start] == " ":
            start += 1
            continue
        space = value.rfind(" ", start, start + width + 1)
        if space < 0 and not cuts_words and (space := value.find(" ", start + width)) < 0:
            break
        lines.append(value[start : space if space >= 0 else start + width])
        start = space + 1 if space >= 0 else start + width
    return _join(separator or "\n", [*lines, value[start:]])


def _join(separator: str, items: Any) -> str:
    parts = texts(items)
    limited(len(separator) * len(parts))
    return separator.join(parts)


def _split(separator: str, count: int, value: str) -> list[str]:
    if separator:
        return value.split(separator, max(count - 1, -1)) if count else []
    return list(value) if not 0 <= count < len(value) else [*value[: count - 1], value[count - 1 :]][:count]


def _numbered(parts: list[str]) -> dict[str, str]:
    return {f"_{index}": part for index, part in enumerate(parts)}


def _repeat(count: int, value: str) -> str:
    if count < 0:
        raise SailplaneError("the count must not be negative")
    limited(count * max(len(value), 1))
    return value * count


def _replace(old: str, new: str, value: str) -> str:
    limited(len(value) + value.count(old) * len(new))
    return value.replace(old, new)


def _indent(spaces: int, value: str) -> str:
    return _replace("\n", "\n" + _repeat(spaces, " "), "\n" + value)


def _random(alphabet: str) -> Callee:
    def draw(run: Run, count: int) -> str:
        run.spend(limited(max(count, 0), MAX_ITEMS))
        return "".join(secrets.choice(alphabet) for _ in range(count))

    return Callee("i", draw, needs_run=True)


def _matches(run: Run, pattern: str, value: str) -> Iterator[Any]:
    """Yields the pattern's matches. As in Go, an empty match that directly follows another match is skipped."""
    end = -1
    for found in compile_regex(pattern).finditer(value):
        run.spend(10)
        if found.end() != end:
            yield found
        end = found.end()


def _find(run: Run, pattern: str, value: str) -> str:
    return next((each[0] for each in _matches(run, pattern, value)), "")


def _find_all(run: Run, pattern: str, value: str, count: int) -> list[str]:
    return [each[0] for each in _matches(run, pattern, value)][: count if count >= 0 else None]


def _substitute(run: Run, pattern: str, value: str, new: str, is_literal: bool = False) -> str:
    pieces, position, size = [], 0, 0
    for found in _matches(run, pattern, value):
        pieces += [value[position : found.start()], new if is_literal else _expanded(found, new)]
        position, size = found.end(), limited(size + len(pieces[-1]))
    return "".join(pieces) + value[position:]


def _expanded(found: Any, template: str) -> str:
    def group(reference: re.Match[str]) -> str:
        name = reference[2] or reference[3] or ""
        number = int(name[:9]) if name.isdecimal() else found.re.groupindex.get(name, -1)
        return reference[1] or (0 <= number <= found.re.groups and found.group(number)) or ""

    limited(template.count("$") * (found.end() - found.start()))
    return _GROUP.sub(group, template)


def _split_by(run: Run, pattern: str, value: str, count: int) -> list[str]:
    if count == 0 or (pattern and not value):
        return [""][: count and 1]
    parts: list[str] = []
    position = start = 0
    for found in _matches(run, pattern, value):
        if 0 < count <= len(parts) + 1:
            break
        start = found.start()
        parts += [value[position:start]] if found.end() else []
        position = found.end()
    return parts + ([value[position:]] if start != len(value) else [])


def _is_match(pattern: str, value: str) -> bool:
    return compile_regex(pattern).search(value) is not None


def _is_match_if_valid(pattern: str, value: str) -> bool:
    try:
        return _is_match(pattern, value)
    except SailplaneError:
        return False


def _clean(path: str) -> str:
    return posixpath.normpath(re.sub("^/+", "/", path))


_PATHS = {
    "base": Callee("s", lambda path: path.rstrip("/").rpartition("/")[2] or ("/" if path else ".")),
    "dir": Callee("s", lambda path: _clean(path[: path.rfind("/") + 1])),
    "clean": Callee("s", _clean),
    "ext": Callee("s", lambda path: path[dot:] if (dot := path.rfind(".")) > path.rfind("/") else ""),
    "isAbs": Callee("s", lambda path: path.startswith("/")),
}

FUNCTIONS = {
    "hello": Callee("", lambda: "Hello!"),
    "toString": Callee("a", text, is_deep=True),
    "toStrings": Callee("a", texts, is_deep=True),
    "quote": Callee(
        "a*", lambda *values: " ".join(sprintf("%q", [each]) for each in texts(list(values))), is_deep=True
    ),
    "squote": Callee(
        "a*", lambda *values: " ".join(f"'{show(v)}'" for v in values if v is not None), is_deep=True
    ),
    "cat": Callee("a*", lambda *values: " ".join(show(v) for v in values if v is not None), is_deep=True),
    "upper": Callee("s", lambda value: _recase(str.upper, value)),
    "lower": Callee("s", lambda value: _recase(str.lower, value)),
    "swapcase": Callee("s", lambda value: _recase(str.swapcase, value)),
    "title": Callee("s", lambda value: re.sub(r"(?<!\w)\w", lambda found: found[0].title()[0], value)),
    "untitle": Callee("s", lambda value: re.sub(r"(?<!\S)\S", lambda found: found[0].lower()[0], value)),
    "snakecase": Callee("s", lambda value: _connected("_", value)),
    "kebabcase": Callee("s", lambda value: _connected("-", value)),
    "camelcase": Callee("s", _camel),
    "initials": Callee("s", lambda value: "".join(word[0] for word in value.split())),
    "nospace": Callee("s", lambda value: "".join(value.split())),
    "trim": Callee("s", str.strip),
    **dict.fromkeys(("trimAll", "trimall"), Callee("ss", lambda characters, value: value.strip(characters))),
    "trimPrefix": Callee("ss", lambda prefix, value: value.removeprefix(prefix)),
    "trimSuffix": Callee("ss", lambda suffix, value: value.removesuffix(suffix)),
    "trunc": Callee("is", lambda n, value: byte_slice(value, n, None) if n < 0 else byte_slice(value, 0, n)),
    "substr": Callee("iis", _substring),
    "abbrev": Callee("is", lambda width, value: _abbreviate(0, width, value)),
    "abbrevboth": Callee("iis", _abbreviate),
    "wrap": Callee("is", lambda width, value: _wrap(width, "\n", value, False)),
    "wrapWith": Callee("iss", lambda width, separator, value: _wrap(width, separator, value, True)),
    "contains": Callee("ss", lambda part, value: part in value, is_deep=True),
    "hasPrefix": Callee("ss", lambda prefix, value: value.startswith(prefix)),
    "hasSuffix": Callee("ss", lambda suffix, value: value.endswith(suffix)),
    "repeat": Callee("is", _repeat),
    "replace": Callee("sss", _replace),
    "indent": Callee("is", lambda spaces, value: _indent(spaces, value)[1:]),
    "nindent": Callee("is", _indent),
    "plural": Callee("ssi", lambda one, many, count: one if count == 1 else many),
    "join": Callee("sa", _join, is_deep=True),
    "splitList": Callee("ss", lambda separator, value: _split(separator, -1, value)),
    "split": Callee("ss", lambda separator, value: _numbered(_split(separator, -1, value))),
    "splitn": Callee("sis", lambda *arguments: _numbered(_split(*arguments))),
    "shuffle": Callee(
        "s", lambda value: "".join(secrets.SystemRandom().sample(value, len(value))), is_slow=True
    ),
    "randAlphaNum": _random(string.ascii_letters + string.digits),
    "randAlpha": _random(string.ascii_letters),
    "randNumeric": _random(string.digits),
    "randAscii": _random("".join(map(chr, range(32, 127)))),
    "regexMatch": Callee("ss", _is_match_if_valid, is_deep=True),
    "mustRegexMatch": Callee("ss", _is_match, is_deep=True),
    "regexFind": Callee("ss", _find, is_deep=True, needs_run=True),
    "regexFindAll": Callee("ssi", _find_all, is_deep=True, needs_run=True),
    "regexReplaceAll": Callee("sss", _substitute, needs_run=True),
    "regexReplaceAllLiteral": Callee("sss", partial(_substitute, is_literal=True), needs_run=True),
    "regexSplit": Callee("ssi", _split_by, needs_run=True),
    "regexQuoteMeta": Callee("s", lambda value: re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value)),
    **_PATHS,
    **{f"os{name[0].upper()}{name[1:]}": callee for name, callee in _PATHS.items()},
}
