"""Errors that show the line of the program that caused them."""

import re
from collections.abc import Iterable

from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.formats.secret_literals import literals_in, without_literals
from sailplane.formats.text import printable, shortened

_LONGEST, _LONGEST_PROBLEM = 200, 600


class LineError(SailplaneError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line = line
        self.problem = problem


def at_line(source: str, line: int, problem: str, language: str) -> str:
    return f"{language}, line {line}: {_with_excerpt(source, line, problem)}"


def in_file(source: str, line: int, problem: str, file: str) -> str:
    """For a file of the user's own, in the form that editors and terminals make a link of."""
    return f"{file}:{line}: {_with_excerpt(source, line, problem)}"


def unplaced(sources: Iterable[str], problem: str, language: str) -> str:
    """For an error that has no line."""
    return f"{language}: {shortened(without_literals(sources, problem), _LONGEST_PROBLEM)}"


def _with_excerpt(source: str, line: int, problem: str) -> str:
    """A line that may hold a Secret's value is not shown. Texts are cut last, so that no half of a value remains."""
    literals, lines = literals_in(source), source.split("\n")
    text = lines[line - 1].strip() if 0 < line <= len(lines) else ""
    redact = Redactor(literals.values)
    if line in literals.lines:
        # A parser quotes only the part of a value at which it stopped.
        redact.learn(literals.lines[line])
        text = ""
    problem, text = shortened(redact(problem), _LONGEST_PROBLEM), redact(text)[:_LONGEST]
    return f"{problem}\n  {line} | {text}" if text else problem


def without_logins(log: str) -> str:
    """A tool's log without the logins in its URLs, such as that of a package index."""
    return re.sub(r"(?<=://)[^/\s]+@", "", log)


def last_lines(log: str, most: int = 5) -> str:
    """The end of a log as a sentence to append to an error message, or "" if the log is empty."""
    lines = [printable(line)[:300] for line in log.splitlines() if line.strip()][-most:]
    return " Its log ends:\n" + "\n".join(lines) if lines else ""
