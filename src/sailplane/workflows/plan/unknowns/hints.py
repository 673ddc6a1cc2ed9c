"""What a program's text says about the values that matter to it.

Stand-ins alone would take the same branch of `if state == "available"` in every run, and its result would look known.
So a value that a program tests, looks up or takes apart is also tried as what the program compares it with.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from sailplane.workflows.plan.unknowns.regex_examples import example_of
from sailplane.workflows.plan.unknowns.stand_ins import SHAPES, Override, Seed, is_identifier, shape_of

_LONGEST_LINE = 2000
_MOST_KEYS = 6
_MOST_HOPS = 4
_STRING = re.compile(r""""((?:[^"\\\n]|\\.){0,200})"|'([^'\n]{0,200})'|`([^`\n]{0,200})`""")
_NUMBER = re.compile(r"(?<![\w.\[])\d{1,12}(?![\w.])")
_ASSIGNED = re.compile(r"(?<![\w.])(\w+)\s*:?=(?!=)")
_BARE_KEY = re.compile(r"(?<![\w.$])([A-Za-z][-\w]*)\s*[:=](?!=)")
_EQUALS = re.compile(r"\b(eq|ne|has|in|case)\b|[=!]=")
_ORDERS = re.compile(r"\b[lg][te]\b|\s[<>]=?\s")
_CONTAINS = re.compile(r"(?i)contains|has(prefix|suffix)|(starts|ends)with|[\"'] (not )?in ")
_MATCHES = re.compile(r"(?i)regex|\bre\.|matches")
_SPLITS = re.compile(r"(?i)split|partition")
_REDUCES = re.compile(r"\bmod\b|\w\)* % ")
_DETAIL = re.compile(r"(?i)connection_?(?:details|SecretKey)(?:\.get\()?[\"'\[\]().?: ]+(\w(?:[-\w.]*\w)?)")
_USUAL_DETAILS = ("username", "password", "endpoint", "address", "host", "port", "url", "token", "kubeconfig")
# A program compares with these to learn whether a value is there yet, and after the apply it is.
_NOTHING = ("", "<no value>", "<nil>", "None", "null", "nil", "Undefined")


def text_of(value: Any) -> str:
    """A step's input as lines of text."""
    if isinstance(value, dict):
        return "\n".join(f"{key}: {text_of(item)}" for key, item in value.items())
    return "\n".join(map(text_of, value)) if isinstance(value, list) else str(value)


def mentions(text: str, name: str) -> bool:
    return bool(name and name in text and re.search(rf"\b{re.escape(name)}\b", text))


def connection_keys(text: str) -> list[str]:
    """The keys of connection details that the program may read."""
    return sorted({*_DETAIL.findall(text), *(each for each in _USUAL_DETAILS if mentions(text, each))})


@lru_cache(maxsize=1024)
def probes(text: str, name: str) -> tuple[Override, ...]:
    """The further stand-ins that are worth a run, for the values in the fields called `name`."""
    lines = _lines(text)
    using, aliases = _lines_using(lines, name)
    as_key = re.compile(
        rf"\b(get|index|hasKey) +[$.\w]+ +[$.\w]*\b({aliases})\b|(\[|\.get\()[?.\w]*\b({aliases})\b"
    )
    found: dict[tuple[str, Any], Override] = {}
    for at in using:
        line = lines[at]
        literals = [each for each in _strings(line) if each not in (*_NOTHING, name)]
        is_compared = _EQUALS.search(line) and not is_identifier(name)
        for literal in [
            *(literals if is_compared else ()),
            *(_keys_near(lines, at) if as_key.search(line) else ()),
        ]:
            found["is", literal] = _constant(literal)
        for number in map(int, _NUMBER.findall(line)) if is_compared or _ORDERS.search(line) else ():
            found |= {("is", each): _constant(each) for each in (number, number + 1, number - 1) if each > 0}
        for literal in literals if _CONTAINS.search(line) else ():
            found["has", literal] = _around(literal)
        for literal in literals if _MATCHES.search(line) else ():
            found["matches", literal] = _matching(literal)
        if _SPLITS.search(line) and shape_of(name) == "id":
            found["shape", "parts"] = _shaped("parts")
        if _EQUALS.search(line):
            found["all the same", None] = _shared
    return tuple(found.values())


def alternatives(text: str, name: str) -> list[Override]:
    """Other forms that the values in the fields called `name` may have, for a program that fails on the usual one."""
    lines = _lines(text)
    matching = [lines[at] for at in _lines_using(lines, name)[0] if _MATCHES.search(lines[at])]
    patterns = [each for line in matching for each in _strings(line) if each not in (*_NOTHING, name)]
    return [*map(_matching, patterns), *map(_shaped, SHAPES)]


def reduces(text: str) -> bool:
    """Whether the program takes a remainder. Its few possible results may agree by chance in the first runs."""
    return bool(_REDUCES.search(text))


def _shaped(shape: str) -> Override:
    return lambda seed, _: SHAPES[shape](seed)


def _lines(text: str) -> list[str]:
    return [line[:_LONGEST_LINE] for line in text.splitlines()]


def _lines_using(lines: list[str], name: str) -> tuple[list[int], str]:
    """The lines that use the field or a variable that is set from it, and a pattern for those names."""
    names = {name}
    for _ in range(_MOST_HOPS):
        aliases = "|".join(map(re.escape, sorted(names)))
        pattern = re.compile(rf"\b(?:{aliases})\b")
        using = [at for at, line in enumerate(lines) if pattern.search(line)]
        more = {found[1] for at in using if (found := _ASSIGNED.search(lines[at]))}
        if more <= names:
            break
        names |= more
    return using, aliases


def _strings(line: str) -> Iterator[str]:
    for quoted, *raw in _STRING.findall(line):
        yield re.sub(r'\\([\\"])', r"\1", quoted) or "".join(raw)


def _keys_near(lines: list[str], at: int) -> list[str]:
    """What may be the keys of the map in which the line looks a value up. They follow the map's name."""
    words = set(re.findall(r"\w+", lines[at]))
    starts = [
        n for n, line in enumerate(lines[: at + 1]) if (found := _ASSIGNED.search(line)) and found[1] in words
    ]
    keys: list[str] = []
    for start in starts:
        if re.search(r"\bdict\b|=\s*\{", lines[start]):
            body = " ".join(lines[start : min(start + _MOST_KEYS, at + 1)]).partition("=")[2]
            keys += [*_strings(body), *_BARE_KEY.findall(body)][:_MOST_KEYS]
    return [each for each in keys if each]


def _constant(value: str | int) -> Override:
    def override(_: Seed, usual: Any) -> Any:
        if isinstance(usual, list) and usual and isinstance(usual[0], str):
            return [str(value), *usual[1:]]
        if isinstance(usual, str):
            return str(value)
        return value if type(usual) is type(value) else usual

    return override


def _around(part: str) -> Override:
    return lambda _, usual: f"{part}{usual}{part}" if isinstance(usual, str) else usual


def _matching(pattern: str) -> Override:
    return lambda seed, usual: (isinstance(usual, str) and example_of(pattern, seed.run)) or usual


def _shared(seed: Seed, usual: Any) -> Any:
    return SHAPES["id"](Seed("", 0)) if isinstance(usual, str) else usual
