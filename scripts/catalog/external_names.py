"""Reads upstream's tables of external names, which are Go maps from a Terraform type to a function call."""

import json
import re
from collections import deque
from dataclasses import dataclass

_TABLE = re.compile(r"^var (\w+) = map\[string\]\w+\.ExternalName\{$", re.MULTILINE)
_TOKEN = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|[\w.]+|\S""")
_DEPTH = {"(": 1, "{": 1, "[": 1, ")": -1, "}": -1, "]": -1}


@dataclass(frozen=True, slots=True)
class Call:
    """A call, or a bare name, without its package. Any other Go expression is a `Call` with an empty name."""

    name: str
    args: tuple["str | Call", ...] = ()


def read_tables(source: str) -> dict[str, Call]:
    """Returns the strategy of each Terraform type in one Go file."""
    strategies = {}
    for table in _TABLE.finditer(source):
        tokens = deque(each for each in _TOKEN.findall(source, table.end()) if each[:2] not in ("//", "/*"))
        for entry in _items(tokens):
            if entry[0].startswith('"') and isinstance(strategy := _expression(entry[2:]), Call):
                strategies[entry[0].strip('"')] = strategy
    return strategies


def _items(tokens: deque[str]) -> list[list[str]]:
    """Consumes a comma-separated list and the bracket that closes it, and returns each item's tokens."""
    items: list[list[str]] = [[]]
    depth = 0
    while tokens and (depth := depth + _DEPTH.get(token := tokens.popleft(), 0)) >= 0:
        if token == "," and depth == 0:
            items.append([])
        else:
            items[-1].append(token)
    return [item for item in items if item]


def _expression(tokens: list[str]) -> str | Call:
    if all(token[0] in '"`' for token in tokens[::2]) and set(tokens[1::2]) <= {"+"}:
        return "".join(json.loads(token) if token[0] == '"' else token[1:-1] for token in tokens[::2])
    rest = deque(tokens[2:])
    args = _items(rest)
    if rest or tokens[1:2] not in ([], ["("]):
        return Call("")
    return Call(tokens[0].rpartition(".")[2], tuple(map(_expression, args)))
