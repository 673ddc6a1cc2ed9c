"""Reads a `console` block as commands with their output, and compares that with what a command prints."""

import re
from typing import NamedTuple

ELLIPSIS = "..."
_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)")
_STATUS = re.compile(r"# exits with (\d+)$")
_APPROVAL = re.compile(r"(?<=[= ])[a-z][0-9a-f]{12}(?:-[0-9a-f]{8,})?\b")
# These differ from run to run, so they match any other of their sort.
_VOLATILE = [
    (re.compile(pattern), mask)
    for pattern, mask in [
        (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "UUID"),
        (r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00:00)?", "TIME"),
        (r"\b\d\d:\d\d:\d\d\b", "TIME"),
        (r"(?<=127\.0\.0\.1:)\d+", "PORT"),
        (_APPROVAL, "APPROVAL"),
        (r"(?<=token=)[\w-]+", "TOKEN"),
        (r"(?<=[-:])[0-9a-f]{7,}\b", "HASH"),
        (r"(?<=-)[bcdfghjklmnpqrstvwxz2456789]{5}\b", "SUFFIX"),
        (r"\b(\d+m)?\d+(\.\d+)? ?m?s\b|\b\d+m\b", "DURATION"),
        (r"(?<=\S) +", " "),
    ]
]


class Step(NamedTuple):
    command: str
    output: list[str]
    echoed_status: int = 0
    """What a following `echo $?` shows. Walkthroughs state a status so, since zsh takes no comments at its prompt."""

    @property
    def status(self):
        found = _STATUS.search(self.command.partition("\n")[0]) or _STATUS.search(self.command)
        return int(found[1]) if found else self.echoed_status

    @property
    def text(self):
        return "".join(f"{line}\n" for line in (f"$ {self.command}", *self.output))


def steps_of(text):
    """A command starts with `$ `, and goes on after a backslash or through a here-document."""
    steps, lines = [], iter(text.splitlines())
    for line in lines:
        if not line.startswith("$ "):
            assert steps, "a console block starts with a command, after `$ `"
            steps[-1].output.append(line)
            continue
        command = [line[2:]]
        while command[-1].endswith("\\"):
            command.append(next(lines))
        if heredoc := _HEREDOC.search("\n".join(command)):
            while command[-1] != heredoc[1]:
                command.append(next(lines))
        steps.append(Step("\n".join(command), []))
    for index, step in enumerate(steps[1:]):
        if step.command == "echo $?" and step.output:
            steps[index] = steps[index]._replace(echoed_status=int(step.output[0]))
    return steps


def with_last_approval(command, earlier_lines):
    """An approval's value differs from run to run, so the reader pastes the one that was printed last."""
    printed = _APPROVAL.findall("\n".join(earlier_lines))
    return _APPROVAL.sub(printed[-1], command) if printed else command


def matches(shown, printed):
    """Whether the page shows these lines. `...` stands for any lines, or within a line for any text."""
    lines = [_masked(line) for line in shown if line.strip()]
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == ELLIPSIS else ".*".join(map(re.escape, line.split(ELLIPSIS))) + r"\n"
        for line in lines
    )
    return bool(re.fullmatch(pattern, "".join(f"{_masked(line)}\n" for line in printed if line.strip())))


def _masked(line):
    for pattern, mask in _VOLATILE:
        line = pattern.sub(mask, line.rstrip())
    return line
