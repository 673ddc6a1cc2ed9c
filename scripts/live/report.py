"""The report to send in. It holds no key, no account number and no name of a user."""

import platform
import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from sailplane.formats.redaction import REDACTED, Redactor
from scripts.live.record import Record

_LOG_LINES = 300
# These patterns also catch values that the run never learns, such as the plugin's keys, or another account's number in
# an error.
_PRIVATE = re.compile(
    r"(?<!\d)\d{12}(?!\d)"  # An account.
    r"|\b(AKIA|ASIA|AROA|AIDA)[A-Z0-9]{12,}"  # An access key, or the ID of a principal.
    r"|[\w.+-]+@[\w-]+\.[\w.-]+"  # An email address.
    r"|[\w+/=-]{120,}"  # A session token, or an encoded authorization failure.
)


def redacted(text: str, private_values: Iterable[str]) -> str:
    return _PRIVATE.sub(REDACTED, Redactor([*private_values, str(Path.home())])(text))


def _cell(problem: str | None) -> str:
    return "" if problem is None else "FAILED" if problem else "ok"


def report(record: Record, endpoint: str, log: list[str], private_values: Iterable[str]) -> str:
    is_aws = re.search(r"\.(amazonaws\.(com|com\.cn|eu)|api\.aws)$", endpoint)
    system = f"{platform.system()} {platform.machine()}"
    kinds = dict.fromkeys(kind for step in record.steps for kind in step.problems)
    table = [
        ["Kind", *(step.name for step in record.steps)],
        ["---"] * (len(record.steps) + 1),
        *([kind, *(_cell(step.problems.get(kind)) for step in record.steps)] for kind in kinds),
        ["Seconds", *(str(step.seconds) for step in record.steps)],
    ]
    problems = [
        f"- {kind}, {step.name}: {problem}"
        for step in record.steps
        for kind, problem in step.problems.items()
        if problem
    ]
    lines = [
        f"# Sailplane live run: {'passed' if record.has_passed else 'FAILED'}",
        "",
        f"Sailplane {version('sailplane')} on Python {platform.python_version()}, {system}.",
        f"The run {record.name} used {record.region} of {'AWS' if is_aws else 'an endpoint that is not AWS'}.",
        record.ending,
        "",
        *(f"| {' | '.join(row)} |" for row in table),
        *(["", "## Problems", "", *problems] if problems else []),
        *(
            []
            if record.has_passed
            else ["", "## The end of the controller's log", "", "```", *log[-_LOG_LINES:], "```"]
        ),
    ]
    return redacted("\n".join(lines) + "\n", private_values)
