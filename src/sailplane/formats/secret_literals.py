"""Finds the values that a template or a program writes out for a Secret, so that its errors do not quote them.

A program that fails has returned no Secret from which to learn them. So this reads its text: the Secret's data, and
the assignments to the variables that the data names. It takes too much for a value rather than too little.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from sailplane.formats.embedded_secrets import values_in
from sailplane.formats.redaction import Redactor

_ACTION = re.compile(r"\{\{[^{}]*\}\}")
# A string is only a key if it stands before a colon or an equals sign, or in a look-up.
_STRING = re.compile(
    r"""(?P<lookup>[\w\])]\[|\.get\()?(?P<quote>"{3}|'{3}|["'`])(?P<text>(?:\\.|[^\\])*?)(?:(?P=quote)|\\?\Z)"""
    r"(?P<assigned> ?[:=])?",
    re.DOTALL,
)
_NUMBER = re.compile(r"(?<![\w.])\d{4,}\b")
_VARIABLE = re.compile(r"(?<![\w.$])\$?[A-Za-z_]\w*+(?! ?[:=(])")
_INTERPOLATED = re.compile(r"\{(\w+)[}!:]")
_ASSIGNMENT = re.compile(r"(?<![\w.$])(\$?[A-Za-z_]\w*+)(?:: ?\w+)? ?:?=(?!=) *")
# A value ends with its line or its action, unless it opens brackets or a long string.
_VALUE = re.compile(
    r"""(?s:\"\"\".*?\"\"\"|'''.*?'''|`[^`]*`|[{(\[]\n.{0,4000}?\n[ \t]*[})\]])|(?:(?!\}\}).){0,4000}"""
)
_WORD = re.compile(r"\w{3,}")


class Literals(NamedTuple):
    values: set[str]
    lines: dict[int, set[str]]
    """The numbers of the lines that have such values, each with the words of those values."""


@lru_cache(maxsize=32)
def literals_in(program: str) -> Literals:
    found = Literals(set(), {})
    for line, piece, is_code in _pieces(program):
        values = [*_strings(piece, is_code), *_NUMBER.findall(piece)]
        if not is_code:  # YAML needs no quotes.
            values += _ACTION.sub("\n", piece).split("\n")
        values = [each.strip() for each in values if re.search(r"\w", each)]
        found.values.update(values)
        words = {word for each in values for word in _WORD.findall(each)}
        if values:
            found.lines.update(dict.fromkeys(range(line, line + piece.count("\n") + 1), words))
    return found


def without_literals(programs: Iterable[str], message: str) -> str:
    return Redactor(value for each in programs for value in literals_in(each).values)(message)


def _pieces(program: str) -> Iterator[tuple[int, str, bool]]:
    """The texts that lead to a Secret's values, each with its first line and whether it is code rather than YAML."""
    # A template's connection details become a Secret too.
    program = program.replace("CompositeConnectionDetails", "Secret")
    is_template = bool(re.search(r"^[ \t]*+kind: ", program, re.MULTILINE))
    pending = [(line, piece, not is_template) for line, piece in values_in(program)]
    assigned: dict[str, list[tuple[int, str, bool]]] = {}
    line, at = 1, 0
    for each in _ASSIGNMENT.finditer(program) if pending else ():
        line, at = line + program.count("\n", at, each.end()), each.end()
        if value := _VALUE.match(program, at):
            assigned.setdefault(each[1], []).append((line, value[0], True))
    while pending:
        yield (piece := pending.pop())
        code = " ".join(_ACTION.findall(piece[1])) if not piece[2] else piece[1]
        for name in (*_VARIABLE.findall(_STRING.sub(" ", code)), *_INTERPOLATED.findall(code)):
            pending += assigned.pop(name, ())


def _strings(piece: str, is_code: bool) -> Iterator[str]:
    for code in [piece] if is_code else [*_ACTION.findall(piece), _ACTION.sub("", piece)]:
        yield from (
            each["text"] for each in _STRING.finditer(code) if not (each["lookup"] or each["assigned"])
        )
