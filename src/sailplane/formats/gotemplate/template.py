"""Compiling a template, and running it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sailplane.errors import SailplaneError
from sailplane.formats.excerpts import LineError
from sailplane.formats.gotemplate.lexing import Text, lex
from sailplane.formats.gotemplate.parsing import Parser
from sailplane.formats.gotemplate.running import Run, Scope, Statement
from sailplane.formats.gotemplate.values import Table

MAX_SOURCE = 2 * 2**20
MAX_STEPS = 5_000_000


@dataclass(frozen=True, slots=True)
class Output:
    pieces: list[str]
    warnings: list[tuple[int, str]]
    """The line and the text of each problem that was tolerated."""
    error_texts: list[str]
    """As in `Run`."""

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def origins(self, lines: Iterable[int]) -> Iterator[int]:
        """Maps each line number of the output to the template line that wrote it. `lines` must be ascending."""
        pieces, reached = iter(self.pieces), 1
        # For the latest literal text: its template line, its number of line breaks, and its output line.
        start, breaks, first = 1, 0, 1
        for line in lines:
            while reached <= line and (piece := next(pieces, None)) is not None:
                count = piece.count("\n")
                if isinstance(piece, Text):
                    start, breaks, first = piece.line, count, reached
                reached += count
            yield start + max(min(breaks, line - first), 0)


@dataclass(frozen=True, slots=True)
class Template:
    body: Statement
    definitions: dict[str, Statement]
    called: frozenset[str]
    """The names of the functions that the template calls."""
    warnings: tuple[tuple[int, str], ...]

    def run(self, data: Any, on_missing_key: str = "default", steps: int = MAX_STEPS) -> Output:
        """Raises `LineError` or `BudgetExhausted`. Slow functions such as bcrypt run only if `steps` is the maximum."""
        run = Run(self.definitions, steps, on_missing_key, may_be_slow=steps >= MAX_STEPS)
        self.body(run, Scope(data, {0: data}))
        return Output(run.pieces, [*self.warnings, *run.warnings], sorted(run.error_texts))


def compile_template(source: str, functions: Table, left: str = "", right: str = "") -> Template:
    if len(source) > MAX_SOURCE:
        raise SailplaneError(f"the template is longer than {MAX_SOURCE >> 20} MiB")
    parser = Parser(lex(source, left or "{{", right or "}}"), functions)
    try:
        body = parser.whole()
    except RecursionError:
        raise LineError(1, "constructs are nested too deeply") from None
    return Template(body, parser.definitions, frozenset(parser.called), tuple(parser.warnings))
