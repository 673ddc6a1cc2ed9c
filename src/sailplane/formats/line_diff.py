"""Compares two texts by lines, for people to read. Texts that differ never look equal in the result.

The cost is close to linear. Lines that both texts have equally often are matched first, as in a patience diff. difflib,
which is quadratic, gets only the gaps between those, and only up to a budget. Beyond that a gap counts as replaced.
"""

import json
import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

from sailplane.formats.text import printable

_CONTEXT_LINES, _CONTEXT_CHARACTERS = 2, 30
_MOST_EXCERPTS = 6
_MOST_COMPARISONS = 500_000
_DEEPEST_JSON = 40
_WORDS = re.compile(r"\w+|\W")


class DiffLine(NamedTuple):
    mark: Literal["-", "+", " ", "@", "#"]
    """`@` starts a hunk, and `#` is a remark."""
    text: str


class _Edit(NamedTuple):
    old: range
    new: range


def compared(before: str, after: str, width: int | None = None) -> Iterator[DiffLine]:
    """The lines that differ, with some context. Of a line longer than `width`, only the parts that differ are given."""
    old, new = before, after
    if any("\n" not in each.strip() for each in (before, after)):
        laid_out = [each and _laid_out(each) for each in (before, after)]
        if laid_out[0] is not None and laid_out[1] is not None and laid_out[0] != laid_out[1]:
            old, new = laid_out[0], laid_out[1]
    if old and new and (remark := _remark(old, new)):
        yield DiffLine("#", remark)
    elif ("\r\n" in old) != ("\r\n" in new) and old and new:
        # Otherwise every line would differ, and the real edit would be lost among them.
        yield DiffLine("#", f"The line ends change too: {_line_ends(old, new)}.")
        old, new = (each.replace("\r\n", "\n") for each in (old, new))
    if not any(each.endswith("\n") for each in (old, new)):
        old, new = (each and f"{each}\n" for each in (old, new))
    old_lines, new_lines = (re.findall(r"[^\n]*\n|[^\n]+", each) for each in (old, new))
    for hunk in _hunks(_edits(old_lines, new_lines), _CONTEXT_LINES):
        at = max(hunk[0].new.start - _CONTEXT_LINES, 0)
        if at:
            yield DiffLine("@", f"line {at + 1}")
        for edit in hunk:
            yield from _context(new_lines[at : edit.new.start], width)
            yield from _replaced([old_lines[n] for n in edit.old], [new_lines[n] for n in edit.new], width)
            at = edit.new.stop
        yield from _context(new_lines[at : at + _CONTEXT_LINES], width)


def look_alike(one: str, other: str) -> bool:
    """Whether two texts differ, although a reader could not tell."""
    return one != other and _look(one) == _look(other)


def shortened(text: str, width: int | None) -> str:
    if width is None or len(text) <= width:
        return text
    return f"{text[: width * 3 // 4]}...{text[-(width // 4) :]}"


def _look(text: str) -> str:
    return unicodedata.normalize("NFKC", printable(text.rstrip()))


def _remark(old: str, new: str) -> str:
    if old.replace("\r\n", "\n") == new.replace("\r\n", "\n"):
        return f"Only the line ends differ: {_line_ends(old, new)}."
    if "".join(old.split()) == "".join(new.split()):
        return "Only white space differs."
    if (laid_out := _laid_out(old)) and laid_out == _laid_out(new):
        return "It is the same JSON. Only the order of keys, or the way it is written, differs."
    return "Only the order of lines differs." if Counter(old.split("\n")) == Counter(new.split("\n")) else ""


def _line_ends(old: str, new: str) -> str:
    return "CRLF => LF" if old.count("\r\n") > new.count("\r\n") else "LF => CRLF"


def _context(lines: list[str], width: int | None) -> Iterator[DiffLine]:
    return (DiffLine(" ", shortened(each.rstrip("\r\n"), width)) for each in lines)


def _replaced(old: list[str], new: list[str], width: int | None) -> Iterator[DiffLine]:
    """Removed and added lines. If two would look alike, all are quoted, which shows white space and escapes."""
    looks = {_look(each): each for each in old}
    is_quoted = any(looks.get(_look(each), each) != each for each in new)

    def shown(line: str) -> str:
        return json.dumps(line) if is_quoted else line.removesuffix("\n").removesuffix("\r")

    def side(index: int) -> Iterator[str]:
        for pair in zip_longest(old, new):
            if pair[index] is not None:
                texts = [shown(each or "") for each in pair]
                is_long = width is not None and len(texts[index]) > width
                yield _excerpts(texts[0], texts[1], width)[index] if is_long else texts[index]

    yield from (DiffLine("-", each) for each in side(0))
    yield from (DiffLine("+", each) for each in side(1))


def _excerpts(old: str, new: str, width: int | None) -> list[str]:
    """For each of two long lines, the places where it differs from the other, with `...` for the rest."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    words = [_WORDS.findall(each[head : len(each) - tail]) for each in (old, new)]
    starts = [[head], [head]]
    for offsets, each in zip(starts, words, strict=True):
        for word in each:
            offsets.append(offsets[-1] + len(word))
    edits = [
        _Edit(*(range(at[span.start], at[span.stop]) for at, span in zip(starts, edit, strict=True)))
        for edit in _edits(*words)
    ]
    hunks = list(_hunks(edits, _CONTEXT_CHARACTERS))
    found = []
    for index, text in enumerate((old, new)):
        parts, end = [], 0
        for hunk in hunks[:_MOST_EXCERPTS]:
            start = max(hunk[0][index].start - _CONTEXT_CHARACTERS, 0)
            end = hunk[-1][index].stop + _CONTEXT_CHARACTERS
            parts.append(("..." if start else "") + shortened(text[start:end], width))
        more = f" (and {len(hunks) - _MOST_EXCERPTS:,} more places)" if hunks[_MOST_EXCERPTS:] else ""
        found.append(
            ("".join(parts) + ("..." if end < len(text) else "") + more) if hunks else shortened(text, width)
        )
    return found


def _common_start(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _hunks(edits: list[_Edit], context: int) -> Iterator[list[_Edit]]:
    """The edits, in runs whose contexts would touch."""
    hunk: list[_Edit] = []
    for edit in edits:
        if hunk and edit.new.start - hunk[-1].new.stop > 2 * context:
            yield hunk
            hunk = []
        hunk.append(edit)
    if hunk:
        yield hunk


def _edits(old: Sequence[str], new: Sequence[str]) -> list[_Edit]:
    edits, budget, i, j = [], _MOST_COMPARISONS, 0, 0
    for next_i, next_j in (*_anchors(old, new), (len(old), len(new))):
        end_i, end_j = next_i, next_j
        while i < end_i and j < end_j and old[i] == new[j]:
            i, j = i + 1, j + 1
        while i < end_i and j < end_j and old[end_i - 1] == new[end_j - 1]:
            end_i, end_j = end_i - 1, end_j - 1
        if 0 < (cost := (end_i - i) * (end_j - j)) <= budget:
            budget -= cost
            steps = SequenceMatcher(None, old[i:end_i], new[j:end_j]).get_opcodes()
            edits += [
                _Edit(range(i + a, i + b), range(j + c, j + d)) for tag, a, b, c, d in steps if tag != "equal"
            ]
        elif i < end_i or j < end_j:
            edits.append(_Edit(range(i, end_i), range(j, end_j)))
        i, j = next_i + 1, next_j + 1
    return edits


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The positions of the most items that are in the same order on both sides.

    Only items that both sides have equally often count, and their occurrences are paired in turn.
    """
    counts = Counter(old), Counter(new)
    places: dict[str, list[int]] = {}
    for j in reversed(range(len(new))):
        if counts[0][new[j]] == counts[1][new[j]]:
            places.setdefault(new[j], []).append(j)
    # This finds the longest increasing subsequence. Each chain is a linked list, from its last pair backwards.
    ends: list[int] = []
    chains: list[Any] = []
    for i, item in enumerate(old):
        if item in places:
            at = bisect_left(ends, j := places[item].pop())
            ends[at : at + 1], chains[at : at + 1] = [j], [((i, j), chains[at - 1] if at else None)]
    found, chain = [], chains[-1] if chains else None
    while chain:
        pair, chain = chain
        found.append(pair)
    return found[::-1]


class _Number(str):
    """A JSON number as it was written, since a float could make two different ones equal."""


class _Members(list[tuple[str, Any]]):
    """A JSON object's members, with any repeated keys."""


def _laid_out(text: str) -> str | None:
    """A JSON object or list with one value on each line and its keys sorted, or None for any other text."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        value = json.loads(text, object_pairs_hook=_Members, parse_int=_Number, parse_float=_Number)
        return "".join(f"{line}\n" for line in _json_lines("", value, 0))
    except (ValueError, RecursionError):
        return None


def _json_lines(key: str, value: Any, depth: int) -> Iterator[str]:
    """Commas are left out, so that adding a last item does not change the line before it."""
    start = "  " * depth + key
    if depth > _DEEPEST_JSON:
        raise ValueError("nested too deeply")
    if not isinstance(value, list):
        yield start + (value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False))
        return
    brackets, items = "[]", [("", each) for each in value]
    if isinstance(value, _Members):
        members = sorted(value, key=lambda member: member[0])
        brackets, items = (
            "{}",
            [(f"{json.dumps(name, ensure_ascii=False)}: ", each) for name, each in members],
        )
    yield start + (brackets[0] if items else brackets)
    for name, item in items:
        yield from _json_lines(name, item, depth + 1)
    if items:
        yield "  " * depth + brackets[1]
