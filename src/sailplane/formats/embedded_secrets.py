"""Hides the values of a Kubernetes Secret that is written out inside a text, such as a template or a program.

Such a text is often not valid YAML or JSON, so this goes by how it looks, and hides too much rather than too little.
A value ends where its brackets close, or else where the indentation does.
"""

import re
from collections.abc import Iterator

_DOCUMENT_START = re.compile(r"^(?=---)", re.MULTILINE)
_SECRET_KIND = re.compile(r"""kind[\\"'\]]*\s*[:=]\s*[\\"']*Secret\b|(?<![\w-])(V1)?Secret ?[({]""")
# `\n` and `\t` may stand before the key, in a text that is quoted inside the text.
_START, _END = r"(?:(?<![\w$-])|(?<=\\[nt]))", r"""(?P<quote>[\\"'\]]*)(?:[ \t]*[:=][ \t]*|(?=[.\[]))"""
_STRING_DATA = re.compile(rf"{_START}string_?[Dd]ata{_END}")
_ANY_DATA = re.compile(rf"{_START}(?:string_?[Dd]ata|(?<!\.)data|data(?= ?=)){_END}")
_BRACKET_OR_STRING = re.compile(
    r"""[{}]|\"\"\".*?\"\"\"|'''.*?'''|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|["']|(?<=\s)#[^\n]*""", re.DOTALL
)
_ENTRY = re.compile(r"""[ \t]*["']?(?P<key>[\w.-]+)["']?(?::[ \t]| ?= )""")
# A template's action without a literal, such as `{{ $password | b64enc }}`, gives nothing away.
_HARMLESS = re.compile(r"\s*+(?:\{\{(?:[-\s$.|(),:=]|[A-Za-z_]\w*+)*+\}\}\s*+)*+")

_Part = tuple[str, str, str]
"""A piece of the text, its key if it is secret, and what stands for it then, with `{}` for the mask."""


def hidden_in(text: str, earlier: str | None, hidden: str, changed: str) -> str:
    """The text with `hidden` for its Secrets' values, or `changed` for those that the `earlier` version lacks."""
    known = None if earlier is None else {(key, piece) for piece, key, mask in _parts(earlier) if mask}
    return "".join(
        mask.format(hidden if known is None or (key, piece) in known else changed) if mask else piece
        for piece, key, mask in _parts(text)
    )


def values_in(text: str) -> Iterator[tuple[int, str]]:
    """Each piece of the text that gives a Secret its values, with the line on which it starts."""
    line = 1
    for piece, key, mask in _parts(text):
        if mask or key:
            yield line, piece
        line += piece.count("\n")


def _parts(text: str) -> Iterator[_Part]:
    for document in _DOCUMENT_START.split(text):
        keys, at = _ANY_DATA if _SECRET_KIND.search(document) else _STRING_DATA, 0
        while found := keys.search(document, at):
            yield document[at : found.end()], "", ""
            at = found.end()
            is_bracketed = document.startswith("{", at) and not document.startswith("{{", at)
            if is_bracketed and "\\" not in found["quote"]:
                start, at = at, _end_of_brackets(document, at)
                yield document[start:at], "", '"{}"'
                continue
            line_start = document.rfind("\n", 0, found.start()) + 1
            indent = _indent(document[line_start : found.start()].replace("- ", "  "))
            start, at = at, _end_of_block(document, at, indent)
            yield from _block(document[start:at])
        yield document[at:], "", ""


def _end_of_brackets(text: str, start: int) -> int:
    depth = 0
    for found in _BRACKET_OR_STRING.finditer(text, start):
        if found[0] in "\"'":  # A quote that is never closed leaves it unclear where the value ends.
            break
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if not depth:
            return found.end()
    return len(text)


def _end_of_block(text: str, start: int, indent: int) -> int:
    """The end of the line, and of those beneath it. Comments and a template's actions may have any indentation."""
    end = _end_of_line(text, start)
    at = end
    while at < len(text):
        line = text[at + 1 : (at := _end_of_line(text, at + 1))]
        if line.strip() and (_indent(line) > indent or line.lstrip().startswith(("{{", "#"))):
            end = at
        elif line.strip():
            break
    return end


def _block(text: str) -> Iterator[_Part]:
    """Keep the keys. A value of several lines becomes one mask."""
    first, *lines = text.split("\n")
    yield first, "", "" if _HARMLESS.fullmatch(first) else "{}"
    depth = min((_indent(each) for each in lines if _ENTRY.match(each)), default=0)
    entries: list[list[str]] = []
    for line in lines:
        is_inside = entries and (_indent(line) > depth or not line.strip())
        if is_inside:
            entries[-1].append(line)
        else:
            entries.append([line])
    for entry in map("\n".join, entries):
        named = _ENTRY.match(entry) if _indent(entry) == depth and not first.strip() else None
        at = named.end() if named else _indent(entry)
        yield f"\n{entry[:at]}", "", ""
        yield entry[at:], named["key"] if named else "", "" if _HARMLESS.fullmatch(entry, at) else "{}"


def _end_of_line(text: str, start: int) -> int:
    return found if (found := text.find("\n", start)) >= 0 else len(text)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))
