"""Executes templates and parses their output into objects, in the controller or in a sandbox worker."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from sailplane.api.objects import Obj, clone
from sailplane.builtin.functions.go_templating.helpers import FUNCTIONS
from sailplane.builtin.functions.go_templating.output import read_output
from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.formats.excerpts import LineError, at_line, in_file
from sailplane.formats.gotemplate.functions.table import MUTATING, TIME_DEPENDENT, VARYING
from sailplane.formats.gotemplate.running import BudgetExhausted
from sailplane.formats.gotemplate.template import MAX_STEPS, Template, compile_template
from sailplane.formats.gotemplate.variation import varied
from sailplane.formats.secret_literals import without_literals

_SEPARATOR = "\n---\n"
_MOST_WARNINGS = 100
_QUICK_STEPS = 50_000
_QUICK_BYTES = 256 * 2**10


@dataclass(frozen=True, slots=True)
class Program:
    parts: tuple[tuple[str, str], ...]
    """The name and the text of each template. They run as one, with a document separator between them."""
    left: str = ""
    right: str = ""
    on_missing_key: str = "default"
    in_project: bool = False
    """Whether the names are those of a project's files."""

    def error(self, line: int, problem: str) -> SailplaneError:
        located = in_file if self.in_project else at_line
        problem = without_literals((text for _, text in self.parts), problem)
        for name, text in self.parts[:-1]:
            length = (text + _SEPARATOR).count("\n")
            if line <= length:
                return SailplaneError(located(text, line, problem, name))
            line -= length
        name, text = self.parts[-1]
        return SailplaneError(located(text, line, problem, name))


def as_folder(files: list[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """The parts for a folder's files. Upstream ends the last file with a separator too, and so with a line break."""
    return (*files[:-1], *((name, text + _SEPARATOR) for name, text in files[-1:]))


class Expansion(NamedTuple):
    objects: list[tuple[int, Any]]
    """The objects, each with the template line that produced its start."""
    reads_clock: bool
    varies: bool
    warnings: list[str]
    error_texts: list[str]


def expand_quickly(program: Program, request: Obj, variation: int = 0) -> Expansion | None:
    """Run the templates within the small budget. None if they exceed it, and so need a worker."""
    if sum(len(text) for _, text in program.parts) > _QUICK_BYTES:
        return None
    try:
        return _expand(program, request, _QUICK_STEPS, _QUICK_BYTES, variation)
    except BudgetExhausted:
        return None


def work(job: Obj) -> Expansion:
    program = Program(**job["program"] | {"parts": tuple(map(tuple, job["program"]["parts"]))})
    try:
        return _expand(program, job["request"], MAX_STEPS, yaml.MAX_BYTES, job.get("variation", 0))
    except BudgetExhausted as spent:
        problem = f"it was stopped after {MAX_STEPS:,} steps. Look for an endless loop"
        raise program.error(spent.line or 1, problem) from None


@lru_cache(maxsize=256)
def _compiled(program: Program) -> Template:
    source = _SEPARATOR.join(text for _, text in program.parts)
    return compile_template(source, FUNCTIONS, program.left, program.right)


def check_syntax(program: Program) -> None:
    try:
        _compiled(program)
    except LineError as error:
        raise program.error(error.line, error.problem) from None


def _expand(program: Program, request: Obj, steps: int, most_bytes: int, variation: int) -> Expansion:
    try:
        template = _compiled(program)
        data = clone(request) if template.called & MUTATING else request
        with varied(variation):
            output = template.run(data, program.on_missing_key, steps)
    except LineError as error:
        raise program.error(error.line, error.problem) from None
    if len(text := output.text.encode(errors="replace")) > most_bytes:
        raise BudgetExhausted
    try:
        documents = read_output(text)
    except yaml.YamlError as error:
        problem = f"what it writes cannot be read: {error.problem}"
        raise program.error(next(output.origins([error.line])), problem) from None
    lines = output.origins(line for line, _ in documents)
    objects = [(line, value) for line, (_, value) in zip(lines, documents, strict=True)]
    varies = bool(template.called & VARYING) or "randomChoice" in template.called
    # A warning is one line, so it goes without the line of the template.
    warnings = [str(program.error(*each)).partition("\n")[0] for each in output.warnings[:_MOST_WARNINGS]]
    return Expansion(objects, bool(template.called & TIME_DEPENDENT), varies, warnings, output.error_texts)
