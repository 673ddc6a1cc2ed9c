"""Finds what would stop a Python function at its start, without running it."""

import ast
import re
import sys
import warnings
from collections.abc import Callable, Iterator

from sailplane.builtin.functions.embedded.python import MODULE
from sailplane.errors import SailplaneError
from sailplane.formats.excerpts import in_file
from sailplane.workflows.project.languages.python import Source


def check_start(source: Source, origin: str, is_installed: Callable[[str], bool]) -> None:
    """`is_installed` says whether a top-level module, other than Python's and the function's own, will be there."""
    is_module = source.layout == MODULE
    entry = "function/main.py" if is_module else "function/fn.py"
    names = ("compose", "operate") if is_module else ("FunctionRunner",)

    def error(file: str, line: int, problem: str) -> SailplaneError:
        shown = f"{origin}/{file.removeprefix('function/') if is_module else file}"
        return SailplaneError(in_file(source.files[file].decode(), line, problem, shown))

    if not re.search(rf"\b({'|'.join(names)})\b|import \*", source.files[entry].decode()):
        raise error(entry, 1, f"it must define {' or '.join(names)}.")
    own = {name.partition("/")[0].removesuffix(".py") for name in source.files}
    started = [entry]
    for file in started:
        for module, line in _imports(source.files[file], file):
            path, top = module.replace(".", "/"), module.partition(".")[0]
            started += [
                each
                for each in (f"{path}.py", f"{path}/__init__.py")
                if each in source.files.keys() - started
            ]
            if not (top in own or top in sys.stdlib_module_names or is_installed(top)):
                listed = f"{origin}/{'requirements.txt' if is_module else 'pyproject.toml'}"
                raise error(file, line, f"no requirement has the module {top}. Add its package to {listed}")


def _imports(text: bytes, file: str) -> Iterator[tuple[str, int]]:
    """The modules that a file may import whenever it is loaded. One within a `try` or an `if` can be optional."""
    with warnings.catch_warnings(action="ignore"):
        statements = ast.parse(text.decode()).body
    for statement in statements:
        if isinstance(statement, ast.Import):
            yield from ((each.name, statement.lineno) for each in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            parts = [*file.split("/")[: -statement.level], *filter(None, [statement.module])]
            for names in (parts, *([*parts, each.name] for each in statement.names)) if parts else ():
                yield ".".join(names), statement.lineno
