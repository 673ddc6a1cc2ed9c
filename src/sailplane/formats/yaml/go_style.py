"""YAML formatted exactly as Go's yaml.v3 does it. Templates put it into fields, so any difference causes an update."""

import json
import re
from typing import Any

from sailplane.formats.gofmt import show
from sailplane.formats.yaml.scalars import resolve

_INDENT = 4
_LOOKS_TYPED = re.compile(
    r"[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([Tt ][0-9:.]+(Z|[-+][0-9:]+)?)?"
)
_NEEDS_QUOTES = re.compile(r"""^(---|\.\.\.|[-?:]( |$)|[ #,\[\]{}&*!|>'"%@`])|:( |$)| #| $""")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe-\U0010ffff]")


def dump_go_style(value: Any) -> str:
    return _node(value, 0, _INDENT) + "\n"


def _node(value: Any, column: int, text_column: int) -> str:
    """Formats a value, leaving its first line unindented. Entries are indented to `column`, text to `text_column`."""
    margin = "\n" + " " * column
    if isinstance(value, list) and value:
        return margin.join("- " + _node(item, column + 2, column + 2) for item in value)
    if isinstance(value, dict) and value:
        inner = (column + _INDENT) // _INDENT * _INDENT
        entries = []
        for key in sorted(value, key=_naturally):
            gap = "\n" + " " * inner if value[key] and isinstance(value[key], dict | list) else " "
            entries.append(f"{_string(key, None)}:{gap}{_node(value[key], inner, inner)}")
        return margin.join(entries)
    if isinstance(value, str):
        return _string(value, text_column)
    return show(value) if isinstance(value, float) else json.dumps(value)


def _naturally(key: str) -> list[tuple[int, int, str]]:
    """yaml.v3's order of keys: punctuation, then numbers by their value, then letters."""
    return [
        (1, int(part), part) if part.isdecimal() else (2 if part.isalpha() else 0, 0, part)
        for part in re.findall(r"[0-9]{1,18}|.", key, re.DOTALL)
    ]


def _string(text: str, column: int | None) -> str:
    is_odd = _UNPRINTABLE.search(text)
    if "\n" in text and column is not None and not (is_odd or " \n" in text or text.endswith(" ")):
        indentation = str(_INDENT) if text[0] in " \n" else ""
        chomping = "-" if text[-1] != "\n" else "+" if text[-2:] in ("\n\n", "\n") else ""
        lines = text.removesuffix("\n").split("\n")
        return "\n".join([f"|{indentation}{chomping}", *(line and " " * column + line for line in lines)])
    needs_escapes = is_odd or "\n" in text or "\t" in text
    if needs_escapes or not isinstance(resolve(text), str) or _LOOKS_TYPED.fullmatch(text):
        return _UNPRINTABLE.sub(lambda found: f"\\U{ord(found[0]):08X}", json.dumps(text, ensure_ascii=False))
    return "'" + text.replace("'", "''") + "'" if _NEEDS_QUOTES.search(text) else text
