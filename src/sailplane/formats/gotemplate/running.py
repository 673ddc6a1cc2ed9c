"""One run of a template: its output, and the budget that bounds it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from sailplane.errors import SailplaneError
from sailplane.formats.gotemplate.values import MAX_TEXT

MAX_NESTED_CALLS = 100
BYTES_A_STEP = 64


class BudgetExhausted(Exception):
    """The run has used up its steps, or may not call a slow function.

    It is no SailplaneError, since such an error would be blamed on the template function that was being called.
    """

    line = 0


@dataclass(slots=True)
class Scope:
    dot: Any
    variables: dict[int, Any]
    """The values by slot number. The parser gives each declaration its own slot, and `$` has slot 0."""


Statement: TypeAlias = Callable[["Run", Scope], str | None]
"""A statement returns "break" or "continue" to signal the enclosing loop, and otherwise None."""
Expression: TypeAlias = Callable[["Run", Scope], Any]


@dataclass(slots=True)
class Run:
    definitions: Mapping[str, Statement]
    steps: int
    on_missing_key: str = "default"
    may_be_slow: bool = True
    pieces: list[str] = field(default_factory=list)
    written: int = 0
    depth: int = 0
    warnings: dict[tuple[int, str], None] = field(default_factory=dict)
    """The line and the text of each problem that was tolerated, in order."""
    error_texts: set[str] = field(default_factory=set)
    """The first words of each error that a function has returned as if it were a result, and texts made from one."""
    binaries: dict[int, tuple[str, bytes]] = field(default_factory=dict)
    """The decoded strings that are not UTF-8, by their `id`, with their bytes, so that encoding them loses nothing."""

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise BudgetExhausted

    def charge_for_size(self, value: Any) -> None:
        """Spends steps in proportion to a value's size. A list or map that occurs twice in it counts twice."""
        pending = [value]
        while pending:
            value = pending.pop()
            if isinstance(value, dict | list):
                self.spend(len(value))
                pending += value.values() if isinstance(value, dict) else value
            elif isinstance(value, str) and len(value) > BYTES_A_STEP:
                self.spend(len(value) // BYTES_A_STEP)

    def write(self, text: str) -> None:
        self.pieces.append(text)
        self.written += len(text)
        if self.written > MAX_TEXT:
            raise SailplaneError(f"the output is longer than {MAX_TEXT >> 20} MiB")

    def invoke(self, name: str, data: Any) -> None:
        if name not in self.definitions:
            raise SailplaneError(f"no template is called {name[:100]!r}")
        if self.depth >= MAX_NESTED_CALLS:
            raise SailplaneError(f"templates call each other more than {MAX_NESTED_CALLS} deep")
        self.spend(1)
        self.depth += 1
        self.definitions[name](self, Scope(data, {0: data}))
        self.depth -= 1

    def capture(self, name: str, data: Any) -> str:
        outer, written, self.pieces = self.pieces, self.written, []
        self.invoke(name, data)
        text, self.pieces, self.written = "".join(self.pieces), outer, written
        return text
