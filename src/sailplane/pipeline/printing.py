"""Writes what functions print to the controller's log, and extracts it from that log again."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import structlog

from sailplane.api.objects import Obj, Ref
from sailplane.formats.text import printable
from sailplane.pipeline.run import Outcome

_LINE = re.compile(r'event=print function=(?P<function>\S+) .*? text="?\|(?P<text>.*)\|"?$')


def log_printed(outcome: Outcome, about: Obj) -> None:
    log = structlog.get_logger()
    for function, text in outcome.printed:
        for line in text.splitlines():
            # The `|` on each side preserves leading spaces, and tells the line's own quotes from the log format's.
            log.info("print", function=function, object=str(Ref.of(about)), text=f"|{line}|")


def printed_by(function: str, log: Iterable[str]) -> Iterator[str]:
    """The lines that `function` printed. `<organization>-<function>`, its name as a dependency, matches too."""
    for line in log:
        if line.startswith("{") and '"event": "print"' in line:
            with suppress(ValueError, KeyError):
                entry = json.loads(line)
                if f"-{entry['function']}".endswith(f"-{function}"):
                    yield printable(entry["text"][1:-1]) + "\n"
        found = _LINE.search(line)
        if found and f"-{found['function']}".endswith(f"-{function}"):
            is_quoted = line.rstrip().endswith('"')
            yield (re.sub(r"\\(.)", r"\1", found["text"]) if is_quoted else found["text"]) + "\n"
