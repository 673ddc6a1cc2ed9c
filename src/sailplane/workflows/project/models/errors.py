"""The error for an import that no model answers."""

from sailplane.errors import SailplaneError


class MissingModelError(SailplaneError):
    def __init__(self, file: str, line: int, problem: str) -> None:
        super().__init__(f"{file}:{line}: {problem}" if file else f"line {line}: {problem}")
        self.file = file
        self.line = line
        self.problem = problem
