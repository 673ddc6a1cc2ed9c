"""From a template's text to its pieces: plain text, and the tokens of each action."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sailplane.formats.excerpts import LineError
from sailplane.formats.goverbs import Int

_SPACE = " \t\r\n"
_TOKEN = re.compile(
    r"""(?P<space>[ \t\r\n]+)
    |(?P<string>"(?:[^"\\\n]|\\.)*+")|(?P<raw>`[^`]*`)|(?P<char>'(?:[^'\\\n]|\\.)*+')
    |(?P<number>[-+]?(?:0[xXoObB]\w+|(?:[0-9][0-9_]*(?:\.[0-9_]*)?|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?)\w*)
    |(?P<variable>\$\w*)|(?P<field>\.\w+)|(?P<word>\w+)|(?P<sign>:=|[=|(),.])""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|([0-3][0-7]{2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))")
_ESCAPED = dict(zip("abfnrtv\\\"'", "\a\b\f\n\r\t\v\\\"'", strict=True))
_WORDS = {"true": True, "false": False}


class Text(str):
    """Literal text that knows its line, so that a fault in the output can be traced to the template."""

    line: int


class Token(NamedTuple):
    kind: str
    """`constant`, `variable`, `field` or `word`. For punctuation, the kind is the sign itself, such as `|`."""
    value: Any
    line: int
    is_spaced: bool


def lex(source: str, left: str, right: str) -> Iterator[Text | list[Token]]:
    position, line = 0, 1
    while True:
        start = source.find(left, position)
        raw = source[position:] if start < 0 else source[position:start]
        inner = start + len(left)
        trims = start >= 0 and source[inner : inner + 1] == "-" and _is_space(source, inner + 1)
        if text := Text(raw.rstrip(_SPACE) if trims else raw):
            text.line = line
            yield text
        if start < 0:
            return
        line += raw.count("\n")
        tokens, position = _action(source, start, inner + 2 * trims, right, line)
        if tokens is not None:
            yield tokens
        line += source.count("\n", start, position)


def _is_space(source: str, position: int) -> bool:
    return position < len(source) and source[position] in _SPACE


def _closing(source: str, position: int, right: str) -> int | None:
    """The position after the closing delimiter, if the action ends at `position`."""
    if source.startswith(right, position):
        return position + len(right)
    if _is_space(source, position) and source.startswith("-" + right, position + 1):
        position += 2 + len(right)
        while _is_space(source, position):
            position += 1
        return position
    return None


def _action(
    source: str, start: int, position: int, right: str, first_line: int
) -> tuple[list[Token] | None, int]:
    if source.startswith("/*", position):
        end = source.find("*/", position + 2)
        if end < 0 or (after := _closing(source, end + 2, right)) is None:
            raise LineError(first_line, f"a comment must end with */{right}")
        return None, after
    tokens: list[Token] = []
    is_spaced, line = True, first_line + source.count("\n", start, position)
    while (after := _closing(source, position, right)) is None:
        found = _TOKEN.match(source, position)
        if found is None:
            unexpected = repr(source[position]) if position < len(source) else "the end"
            raise LineError(
                min(line, first_line + 1), f"this action needs its {right}, but {unexpected} comes first"
            )
        kind, text = found.lastgroup or "", found[0]
        if kind == "space":
            # The last space is left unread, since it may belong to the trim marker ` -}}`.
            text = text[:-1] or text
        else:
            tokens.append(Token(*_token(kind, text, line), line, is_spaced))
        is_spaced, position, line = kind == "space", position + len(text), line + text.count("\n")
    if not tokens:
        raise LineError(first_line, "this action is empty")
    return tokens, after


def _token(kind: str, text: str, line: int) -> tuple[str, Any]:
    try:
        match kind:
            case "string":
                return "constant", _unescaped(text[1:-1])
            case "raw":
                return "constant", text[1:-1].replace("\r", "")
            case "char":
                (character,) = list(_unescaped(text[1:-1]))
                return "constant", Int(ord(character))
            case "number":
                return "constant", _number(text)
    except (ValueError, KeyError, OverflowError):
        raise LineError(line, f"{text[:40]} is not a valid {kind}") from None
    if text in _WORDS:
        return "constant", _WORDS[text]
    return text if kind == "sign" else kind, text


def _unescaped(text: str) -> str:
    """Resolves Go's escapes. Consecutive byte escapes are decoded together as UTF-8."""

    def replace(found: re.Match[str]) -> str:
        hexadecimal, octal, short, long, letter = found.groups()
        if hexadecimal or octal:
            byte = int(hexadecimal, 16) if hexadecimal else int(octal, 8)
            return bytes([byte]).decode(errors="surrogateescape")
        return _ESCAPED[letter] if letter else chr(int(short or long, 16))

    return _ESCAPE.sub(replace, text).encode(errors="surrogateescape").decode(errors="replace")


def _number(text: str) -> Int | float:
    if not text.isascii() or len(text) > 400:
        raise ValueError
    if re.fullmatch(r"[-+]?(0[xXoObB]\w+|[0-9_]+)", text):
        number = int(text, 8 if re.fullmatch(r"[-+]?0[0-9_]+", text) else 0)
        if not -(2**63) <= number < 2**63:
            raise OverflowError
        return Int(number)
    if not math.isfinite(real := float(text)):
        raise OverflowError
    return real
