"""The lines that show how one field changes, in a plan or a drift report."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeAlias

from sailplane.api.redaction import HIDDEN
from sailplane.formats.line_diff import compared, look_alike, shortened
from sailplane.formats.redaction import REDACTED
from sailplane.formats.unknown import SHOWN

Line: TypeAlias = tuple[str, str]
"""A line of output, as its colour and its text."""

DIFF_INDENT = " " * 6
_COLOURS = {"-": "red", "+": "green", " ": ""}
_LONGEST_INLINE, _LONGEST_VALUE = 100, 200
_MOST_LINES, _MOST_LINES_OF_ONE_SIDE = 200, 30


def field_lines(
    path: str, before: Any, after: Any, remark: str = "", *, colour: str = "", unset: str = "", rest: str = ""
) -> Iterator[Line]:
    """One line for a short value, and a diff for a text or a long value.

    `unset` stands for a `before` of None. `rest` names what shows all of a value; without it, nothing is shortened.
    """
    start, remark = f"    {shortened(path, _LONGEST_VALUE * 2)}:", remark and f" ({remark})"
    width = _LONGEST_VALUE if rest else None
    if before == after and type(before) is type(after) and _has_secret(before):
        yield (
            colour,
            f"{start} {HIDDEN if before in (HIDDEN, REDACTED) else 'a secret part of it'} changes{remark}",
        )
    elif texts := _as_texts(before, after):
        verdict = " (new)" if before is None else " (removed)" if after is None else ""
        yield colour, f"{start}{verdict}{remark}"
        diff = compared(*texts, width)
        for mark, text in islice(
            diff, (_MOST_LINES_OF_ONE_SIDE if verdict else _MOST_LINES) if rest else None
        ):
            prefix = "@@" if mark == "@" else mark
            yield _COLOURS.get(mark, "dim"), f"{DIFF_INDENT}{prefix} {text}"
        if next(diff, None):
            yield "dim", f"{DIFF_INDENT}# and more lines, which {rest} shows"
    else:
        escapes = look_alike(_json(before), _json(after))
        old, new = (shown(each, width, escapes=escapes) for each in (before, after))
        old = unset if before is None else old
        yield colour, f"{start} {old and f'{old} => '}{'(unset)' if after is None else new}{remark}"


def shown(value: Any, width: int | None = _LONGEST_VALUE, *, escapes: bool = False) -> str:
    return str(value) if value in (SHOWN, HIDDEN) else shortened(_json(value, escapes=escapes), width)


def _json(value: Any, *, escapes: bool = False) -> str:
    return json.dumps(value, ensure_ascii=escapes, default=str)


def _has_secret(value: Any) -> bool:
    return HIDDEN in (text := _json(value)) or REDACTED in text


def _as_texts(before: Any, after: Any) -> tuple[str, str] | None:
    """The two texts to compare by lines, or None if the values are better shown on one line."""
    given = [each for each in (before, after) if each is not None]
    if any(each in (SHOWN, HIDDEN) for each in given) or len({isinstance(each, str) for each in given}) != 1:
        return None
    old, new = (
        "" if each is None else each if isinstance(each, str) else _json(each) for each in (before, after)
    )
    has_lines = any("\n" in each.strip() for each in (old, new))
    is_long = max(len(old), len(new)) > _LONGEST_INLINE
    is_document = any(each.lstrip().startswith(("{", "[")) for each in (old, new))
    is_policy_edit = is_document and isinstance(before, str) and isinstance(after, str)
    is_diff = has_lines or is_policy_edit or (is_long and (is_document or len(given) == 2))
    return (old, new) if is_diff and old != new else None
