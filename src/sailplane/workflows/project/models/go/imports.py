"""Finds the models that Go source imports, and the names that it takes from them."""

import re
from collections.abc import Sequence

from sailplane.workflows.project.models.imports import Import, Lines, Place, blanked

CROSSPLANE_MODULE, UPBOUND_MODULE = "dev.crossplane.io/models", "dev.upbound.io/models"

TYPE_META = "TypeMeta"
"""Stands for the `apiVersion` and `kind` of every custom resource."""

_MODELS = rf"""["`]({re.escape(CROSSPLANE_MODULE)}|{re.escape(UPBOUND_MODULE)})/([\w./-]+)["`]"""
_NOT_CODE = re.compile(
    rf"""(?P<models>{_MODELS})|//[^\n]*|/\*.*?(?:\*/|\Z)|`[^`]*`?|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?""",
    re.DOTALL,
)
_IMPORT = re.compile(rf"(?:(\b(?!import\b)\w+|\.)[ \t]*)?{_MODELS}")
_DECLARATION = re.compile(r"^(?:func|type|var|const)\b", re.MULTILINE)
_NAME = re.compile(r"(?:\b(\w+)\s*\.\s*)?\b([A-Z]\w*)")
_USES = {
    "Quantity": (r"\.Quantity\b", r"(?:From|As|Merge)IoK8S\w+Quantity[01]\b|(?<![\]\w])\w+\.Quantity\{"),
    "IntOrString": (
        r"\b(?:TargetPort|MaxSurge|MaxUnavailable|MinAvailable)\s*[:=]|\bPort:\s*\S+\(\"",
        r"\.(?:From|As|Merge)(?:Int|String)\(|\.IntOrString\{",
    ),
    TYPE_META: (r"\b(?:APIVersion|Kind)\s*[:=]\s*\S+\(\"", r"\.\w+(?:APIVersion|Kind)(?:[A-Za-z]|\(\")"),
}
"""For each type, how source shows that it makes such a value, and how it shows that it takes the later type."""


def imports_in(texts: Sequence[tuple[str, str]]) -> list[Import]:
    found = []
    as_strings = _taken_for_strings([text for _, text in texts])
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
            found.append(Import(path, lines.place(match.start()), names, match[2], as_strings))
        for use in _NAME.finditer(code, end):
            if (alias := use[1] or ".") in aliases:
                aliases[alias].setdefault(use[2], lines.place(use.start()))
    return found


def _taken_for_strings(texts: list[str]) -> tuple[str, ...]:
    """Upbound's earlier models had these as strings, and later ones as unions or enums. No Go type serves both uses."""
    code = "\n".join(text for text in texts if UPBOUND_MODULE in text)
    return tuple(
        name for name, (made, union) in _USES.items() if re.search(made, code) and not re.search(union, code)
    )
