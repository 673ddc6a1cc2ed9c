"""Turns the KCL engine's reports into messages that name the file and the line."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from sailplane.api.objects import Obj
from sailplane.builtin.functions.kcl.kcl_mod import MOD_FILE, label_of
from sailplane.formats.excerpts import at_line, in_file, unplaced
from sailplane.formats.secret_literals import without_literals

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# The engine quotes the line if it can read the file, and has a shorter form if it cannot.
_QUOTED = r"^ *--> (?P<path>[^\n]+?):(?P<line>\d+)(?::\d+)?\n *\|\n *\d+ \|[^\n]*\n *\|[ ^]*"
_SHORT = r"---> File (?P<path>[^\n]+?):(?P<line>\d+)(?::\d+)?:? ?"
_PLACES = (
    re.compile(_QUOTED + r"(?P<problem>.*?)\n *\|$", re.DOTALL | re.MULTILINE),
    re.compile(_SHORT + r"(?P<problem>.*?)(?=\n---> File |\n *--> |\Z)", re.DOTALL),
)
_MISSING_MODULE = re.compile(r"pkgpath (\w+)\S* not found in the program")
_MOST_PLACES = 3


def explained(report: str, job: Obj) -> str:
    report = _COLOUR.sub("", report)
    problems: dict[str, None] = {}
    for problem in _problems(report, job):
        problems[problem] = None
        if len(problems) == _MOST_PLACES:
            break
    return "\n".join(problems) or unplaced(
        job["sources"].values(), _in_one_line(report, job["labels"]), "KCL"
    )


def _problems(report: str, job: Obj) -> Iterator[str]:
    sources, labels = job["sources"], job["labels"]
    for place in sorted((each for form in _PLACES for each in form.finditer(report)), key=re.Match.start):
        path, problem = (
            place["path"],
            _in_one_line(without_literals(sources.values(), place["problem"]), labels),
        )
        if problem.startswith("Cannot find the module"):  # The report before it has said so.
            continue
        if missing := _MISSING_MODULE.search(problem):
            problem = missing[0] + _cure_for_import(missing[1], job)
        name = next((name for name in sources if path == name or path.endswith(f"/{name}")), None)
        text, line = sources[name] if name else _text_of(path), int(place["line"])
        is_inline = name and not name.startswith("/")
        yield (
            at_line(text, line, problem, "KCL")
            if is_inline
            else in_file(text, line, problem, label_of(path, labels))
        )


def _cure_for_import(module: str, job: Obj) -> str:
    if module not in job["modules"]:
        return f". Name its module in {job['declared_in']}"
    return (
        "" if Path(job["modules"][module], MOD_FILE).exists() else f". Give the module {module} a {MOD_FILE}"
    )


def _in_one_line(text: str, labels: Mapping[str, str]) -> str:
    for folder in sorted(labels, key=len, reverse=True):
        text = text.replace(f"{folder}/", labels[folder])
    return " ".join(text.split())


def _text_of(path: str) -> str:
    with suppress(OSError, ValueError):
        return Path(path).read_text(encoding="utf-8")
    return ""
