"""Finds the models that Go source imports, and the names that it takes from them."""

import re
from collections.abc import Sequence

from sailplane.workflows.project.models.imports import Import, Lines, Place, blanked

CROSSPLANE_MODULE, UPBOUND_MODULE = "dev.crossplane.io/models", "dev.upbound.io/models"

_MODELS = rf"""["`]({re.escape(CROSSPLANE_MODULE)}|{re.escape(UPBOUND_MODULE)})/([\w./-]+)["`]"""
_NOT_CODE = re.compile(
    rf"""(?P<models>{_MODELS})|//[^\n]*|/\*.*?(?:\*/|\Z)|`[^`]*`?|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?""",
    re.DOTALL,
)
_IMPORT = re.compile(rf"(?:(\b(?!import\b)\w+|\.)[ \t]*)?{_MODELS}")
_DECLARATION = re.compile(r"^(?:func|type|var|const)\b", re.MULTILINE)
_NAME = re.compile(r"(?:\b(\w+)\s*\.\s*)?\b([A-Z]\w*)")


def imports_in(texts: Sequence[tuple[str, str]]) -> list[Import]:
    found = []
    for file, text in texts:
        if CROSSPLANE_MODULE not in text and UPBOUND_MODULE not in text:
            continue
        code = _NOT_CODE.sub(lambda match: match["models"] or blanked(match), text)
        lines = Lines(file, code)
        end = declaration.start() if (declaration := _DECLARATION.search(code)) else len(code)
        aliases: dict[str, dict[str, Place]] = {}
        for match in _IMPORT.finditer(code, 0, end):
            path = tuple(match[3].split("/"))
            names = aliases.setdefault(match[1] or path[-1], {})
            found.append(Import(path, lines.place(match.start()), names, match[2]))
        for use in _NAME.finditer(code, end):
            if (alias := use[1] or ".") in aliases:
                aliases[alias].setdefault(use[2], lines.place(use.start()))
    return found
