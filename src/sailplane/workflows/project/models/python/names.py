"""How datamodel-code-generator turns the names of groups and fields into those of modules, classes and attributes."""

import keyword
import re
from collections.abc import Container

from pydantic import BaseModel

_RESERVED = frozenset((*keyword.kwlist, *dir(BaseModel), "mro", "register"))
_SINGULARS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"(^(series|species|news|chassis|nexus)|information|equipment|craft|fish|ois|[lmnr]ese)$", r"\1"),
        (r"^status$", r"\g<0>Item"),
        (r"^(child)ren$", r"\1"),
        (r"(p)eople$", r"\1erson"),
        (r"(m)en$", r"\1an"),
        (r"(dat|agend|errat|strat)a$", r"\1um"),
        (r"(criteri)a$", r"\1on"),
        (r"(house|^cause|^clause|^use|^pause|^cache|^niche|^cookie|^movie|^tie|^resolve|^valve)s$", r"\1"),
        (r"(^alias|^bias|^canvas|^lens|ss|us|ese?s(?=es)|ch|sh|x|o)es$", r"\1"),
        (r"(el|al|ol|ar|(?<!d)ea)ves$", r"\1f"),
        (r"(ni|li|wi)ves$", r"\1fe"),
        (r"ies$", "y"),
        (r"s$", ""),
    )
]
"""The first that matches counts. They give upstream's answers for the words that APIs use, `Ingres` too."""


def group_path(group: str) -> tuple[str, ...]:
    """`cert-manager.io` as `io/manager/cert`."""
    return tuple(re.split(r"[.-]+", group))[::-1]


def kind_path(group: str, kind: str) -> tuple[str, ...]:
    """A kind has a folder below its group's, unless that has the kind's name already."""
    path, name = group_path(group), kind.lower().replace("-", "")
    return path if path[-1] == name else (*path, name)


def _identifier(text: str) -> str:
    name = re.sub(r"\W", "_", text.removeprefix("#"), flags=re.ASCII) or "_"
    # To pydantic, a name that starts with an underscore is no field.
    return f"field_{name}" if name[0].isdigit() else f"field{name}" if name[0] == "_" else name


def class_name(key: str, *, singular: bool = False) -> str:
    name = "".join(part[:1].upper() + part[1:] for part in _identifier(key).split("_"))
    name = _singular(name) if singular and name != "S" else name
    return f"{name}1" if keyword.iskeyword(name) else name


def _singular(name: str) -> str:
    for pattern, replacement in _SINGULARS:
        if pattern.search(name):
            word = pattern.sub(replacement, name, count=1)
            return word[:1].upper() + word[1:]
    return f"{name}Item"


def attribute_name(key: str, taken: Container[str], *, is_reserved: bool = False) -> str:
    stem = _identifier(key)
    if is_reserved or stem in _RESERVED:
        stem += "_"
    name, count = stem, 0
    while name in taken or name == "Config":
        count += 1
        name = f"{stem}_{count}"
    return name
