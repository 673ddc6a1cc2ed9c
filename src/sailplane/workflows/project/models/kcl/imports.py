"""Finds the models that KCL source imports, and the names that it takes from them."""

import re
from collections.abc import Sequence

from sailplane.workflows.project.models.imports import Import, Lines, Place, blanked

_NOT_CODE = re.compile(
    r"""\#[^\n]*|(\"{3}|'{3})(?:\\.|[^\\])*?(?:\1|\\?\Z)|(["'])(?:\\.|[^\\\n])*?(?:\2|\\?$)""",
    re.DOTALL | re.MULTILINE,
)
_INTERPOLATION = re.compile(r"(\$\{[^}\n]*)|[^$\n]+")
_IMPORT = re.compile(r"^[ \t\ufeff]*import[ \t]+\.*([\w$.]+)(?:[ \t]+as[ \t]+\$?(\w+))?", re.MULTILINE)
_USE = re.compile(r"(?<![\w.])(\w+)[ \t]*\.[ \t]*([A-Z]\w*)")


def imports_in(texts: Sequence[tuple[str, str]], package: str) -> list[Import]:
    found: list[Import] = []
    codes = [(file, _NOT_CODE.sub(_code_of, text)) for file, text in texts]
    by_file: list[dict[str, dict[str, Place]]] = []
    for file, code in codes:
        lines, aliases = Lines(file, code), {}
        for match in _IMPORT.finditer(code):
            root, *path = match[1].replace("$", "").split(".")
            names: dict[str, Place] = {}
            aliases[match[2] or (path or [root])[-1]] = names
            if root == package:
                found.append(Import(tuple(path), lines.place(match.start(1)), names))
        by_file.append(aliases)
    # KCL lets a file use what another file of its package imports, unless it has an import of that name itself.
    shared = {alias: names for aliases in by_file for alias, names in aliases.items()}
    for (file, code), aliases in zip(codes, by_file, strict=True):
        lines = Lines(file, code)
        for use in _USE.finditer(code):
            if use[1] in shared:
                aliases.get(use[1], shared[use[1]]).setdefault(use[2], lines.place(use.start()))
    return found


def _code_of(found: re.Match[str]) -> str:
    """Nothing of a comment is code, and of a string only what stands in `${}`."""
    if found[0].startswith("#") or "${" not in found[0]:
        return blanked(found)
    return _INTERPOLATION.sub(lambda part: part[1] or " ", found[0])
