"""Pieces of the messages that users read."""

import difflib
import re
import textwrap
from collections.abc import Iterable

_LONGEST_LINE = 900
_VERBS = (
    "Add Annotate Apply Ask Assign Change Check Choose Correct Create Delete Empty Enable Encode Free Give Grant If "
    "Indent Install Keep Label Let Link Log Look Move Name Pass Point Purge Put Quote Raise Register Remove Rename "
    "Renew Replace Restore Run Set Start Take To Turn Undo Upgrade Upload Use Write"
)
_CURE = re.compile(rf"(?<=[.?]) (?=(?:{_VERBS.replace(' ', '|')}) |Did you mean|Nothing is updated)")


def printable(text: str) -> str:
    """Control characters spelt out, so that a terminal shows them instead of obeying them."""
    return "".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text)


def shortened(text: str, most: int) -> str:
    """The text without its middle if it is too long. An error starts with its place, and ends with its cure."""
    if len(text) <= most:
        return text
    start = (most - 3) * 3 // 5
    # No word is cut in two, since half of a secret could no longer be recognized and hidden.
    head, tail = text[:start].rpartition(" ")[0], text[start + 3 - most :].partition(" ")[2]
    return f"{head} … {tail}".strip()


def with_short_lines(text: str) -> str:
    """A line that asks for an approval stays whole, since its reader must see all that would be approved."""
    return "\n".join(
        each if "/approve-" in each else shortened(each, _LONGEST_LINE) for each in text.split("\n")
    )


def folded(text: str) -> str:
    """For a terminal: `with_short_lines`, and a line that is still too long is wrapped."""
    return "\n".join(
        each
        if len(each) <= _LONGEST_LINE
        else textwrap.fill(each, 120, subsequent_indent="    ", break_on_hyphens=False)
        for each in with_short_lines(text).split("\n")
    )


def cause_and_cure(message: str) -> tuple[str, str]:
    """A message's cure starts with its first sentence that tells the reader to do something. It may have none."""
    cause, *cure = _CURE.split(message, 1)
    return cause, "".join(cure)


def some_of(names: Iterable[str], most: int = 3) -> str:
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the closest known spelling, or "" if none is close."""
    spellings = {each.lower(): each for each in known}
    close = difflib.get_close_matches(word.lower(), spellings, n=1, cutoff=0.7)
    # In a short word, two swapped letters are too much of a difference for that.
    close = close or [
        each for each in spellings if len(each) == len(word) and sorted(each) == sorted(word.lower())
    ]
    return f" Did you mean {spellings[close[0]]}?" if close else ""
