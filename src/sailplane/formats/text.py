"""Pieces of the messages that users read."""

import difflib
from collections.abc import Iterable


def printable(text: str) -> str:
    """Control characters spelt out, so that a terminal shows them instead of obeying them."""
    return "".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text)


def some_of(names: Iterable[str], most: int = 3) -> str:
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the closest known spelling, or "" if none is close."""
    spellings = {each.lower(): each for each in known}
    close = difflib.get_close_matches(word.lower(), spellings, n=1, cutoff=0.7)
    return f" Did you mean {spellings[close[0]]}?" if close else ""
