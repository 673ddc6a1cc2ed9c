"""Errors that show the line of the program that caused them."""

import re

from sailplane.errors import SailplaneError
from sailplane.formats.text import printable

_LONGEST = 200


class LineError(SailplaneError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line = line
        self.problem = problem


def at_line(source: str, line: int, problem: str, language: str) -> str:
    return f"{language}, line {line}: {problem}{_excerpt(source, line)}"


def in_file(source: str, line: int, problem: str, file: str) -> str:
    """For a file of the user's own, in the form that editors and terminals make a link of."""
    return f"{file}:{line}: {problem}{_excerpt(source, line)}"


def _excerpt(source: str, line: int) -> str:
    lines = source.split("\n")
    shown = lines[line - 1].strip()[:_LONGEST] if 0 < line <= len(lines) else ""
    return f"\n  {line} | {shown}" if shown else ""


def without_logins(log: str) -> str:
    """A tool's log without the logins in its URLs, such as that of a package index."""
    return re.sub(r"(?<=://)[^/\s]+@", "", log)


def last_lines(log: str, most: int = 5) -> str:
    """The end of a log as a sentence to append to an error message, or "" if the log is empty."""
    lines = [printable(line)[:300] for line in log.splitlines() if line.strip()][-most:]
    return " Its log ends:\n" + "\n".join(lines) if lines else ""
