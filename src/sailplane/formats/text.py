"""Pieces of the messages that users read."""

import difflib
import re
from collections.abc import Iterable

_VERBS = (
    "Add Annotate Apply Ask Assign Change Check Choose Correct Create Delete Empty Enable Free Give Grant Indent "
    "Install Keep Label Let Link Log Look Move Name Point Put Quote Raise Register Remove Rename Renew Replace Restore "
    "Run Set Start Take To Turn Undo Upgrade Upload Use Write"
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
    return f"{text[:start]} … {text[start + 3 - most :]}"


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
    return f" Did you mean {spellings[close[0]]}?" if close else ""
