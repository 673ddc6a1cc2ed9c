"""The report that Go's runtime writes to standard error when a plugin panics.

The rest of that stream is the plugin's log, which may hold secrets and is never kept. Of the report, only the
first line and the names and places of the functions are kept, and not their arguments.
"""

import re
from dataclasses import dataclass

from sailplane.formats.redaction import REDACTED, Redactor

_OPENINGS = ("panic:", "fatal error:")
_GOROUTINE = re.compile(r"goroutine \d+ .*\]:")
_FUNCTION = re.compile(r"created by (\S+)(?: in goroutine \d+)?|(\S+)\([^()]*\)")
_PLACE = re.compile(r"\t(.+\.\w+:\d+)(?: .*)?")
# Go's runtime writes these messages itself, from types and numbers, so they hold no secret.
_WITHOUT_VALUES = ("panic: runtime error: ", "panic: interface conversion: ", "fatal error: ")
# Anything that looks like a value is hidden, since no redactor knows a key that the cloud has just generated.
_LIKE_A_VALUE = re.compile(r"""\".*"|'.*'|`.*`|\{.*\}|\[.*\]|(?<!\S)(?=\S*\d)\S{8,}|\S{32,}""")
_LONGEST_LINE = 65536
_LONGEST_MESSAGE = 300
_MOST_FRAMES = 100


@dataclass(frozen=True, slots=True)
class Panic:
    message: str
    frames: tuple[str, ...]
    """Innermost first, each as `function (file:line)`."""


class PanicReader:
    def __init__(self) -> None:
        self._unfinished = b""
        self._message = ""
        self._frames: list[str] = []
        self._function = ""
        self._is_in_stack = False

    def feed(self, chunk: bytes) -> None:
        *lines, rest = (self._unfinished + chunk).split(b"\n")
        self._unfinished = rest[:_LONGEST_LINE]
        for line in lines:
            self._read(line[:_LONGEST_LINE].decode(errors="replace"))

    def panic(self, redactor: Redactor) -> Panic | None:
        """The panic that the stream reported, if any. Call this once the stream has ended."""
        self.feed(b"\n")
        if not (message := self._message):
            return None
        if not message.startswith(_WITHOUT_VALUES):
            # The text is redacted before it is shortened, since the redactor would not recognise half of a secret.
            message = _LIKE_A_VALUE.sub(REDACTED, redactor(message)[: 10 * _LONGEST_MESSAGE])
        return Panic(message[:_LONGEST_MESSAGE], tuple(self._frames))

    def _read(self, line: str) -> None:
        if line.startswith(_OPENINGS):
            self._message, self._frames, self._is_in_stack = line, [], False
        elif not self._is_in_stack:
            # The first goroutine in a report is the one that panicked.
            self._is_in_stack = bool(self._message and not self._frames and _GOROUTINE.fullmatch(line))
        elif not line:
            self._is_in_stack = False
        elif function := _FUNCTION.fullmatch(line):
            self._function = function[1] or function[2]
        elif (place := _PLACE.fullmatch(line)) and len(self._frames) < _MOST_FRAMES:
            file = "/".join(place[1].split("/")[-2:])
            self._frames.append(f"{self._function.rpartition('/')[2]} ({file})")
