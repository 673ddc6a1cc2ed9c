"""Finds the models that Python source imports."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence

from sailplane.workflows.project.models.imports import Import, Place
from sailplane.workflows.project.models.native import is_native, short_name
from sailplane.workflows.project.models.python.layout import NUMBERED, definitions_at

_MODULE = re.compile(r"\.*(?:function\.)?(models?)((?:\.\w+){3,})", re.ASCII)
"""Upbound's functions reach the models by the link `model` in their folder, and Crossplane's as `models`."""


def imports_in(texts: Sequence[tuple[str, str]]) -> list[Import]:
    found: list[tuple[tuple[str, ...], Place]] = []
    own = {pair for file, _ in texts for pair in re.findall(r"(?:^|/)(models?)(?=/(\w+))", file)}
    for file, text in texts:
        for module, line in _modules(text) if "model" in text else ():
            if match := _MODULE.fullmatch(module):
                path = tuple(match[2].split(".")[1:])
                # A function may have a package of that name itself.
                if (match[1], path[0]) not in own:
                    found.append((path, Place(file, line)))
    words = {word for _, text in texts for word in re.findall(r"\b[A-Z]\w+", text, re.ASCII)}
    return [Import(path, place, dict.fromkeys(_mentioned(path, words), place)) for path, place in found]


def _modules(text: str) -> Iterator[tuple[str, int]]:
    """The dotted names that a text imports, or has in a string for `importlib`, each with its line."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # Running the file reports the error. Its imports are still read, since a newer Python may accept it.
        for number, line in enumerate(text.split("\n"), 1):
            if found := re.match(r"\s*(?:from\s+([\w.]+)\s+)?import\s+([\w.]+)", line):
                yield ".".join(filter(None, found.groups())), number
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((each.name, node.lineno) for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((f"{node.module}.{each.name}".removesuffix(".*"), node.lineno) for each in node.names)
        elif isinstance(node, ast.Call) and "import_module" in (
            getattr(node.func, each, "") for each in ("attr", "id")
        ):
            yield from (
                (str(each.value), node.lineno) for each in node.args[:1] if isinstance(each, ast.Constant)
            )


def _mentioned(path: tuple[str, ...], words: set[str]) -> list[str]:
    """The names in the texts that decide what a module holds. A kind's module is whole, apart from its synonyms."""
    if not is_native(path):
        return [name for name in words if NUMBERED.fullmatch(name)]
    # Defining all of Kubernetes' types would take most of a run's time.
    return [name for name in map(short_name, definitions_at(path) or ()) if name in words]
