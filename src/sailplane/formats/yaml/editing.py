"""Changes one value of a YAML document, and keeps the rest of its text: comments, order, quotes and indents."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import yaml

from sailplane.errors import SailplaneError
from sailplane.formats.yaml.reading import load
from sailplane.formats.yaml.writing import dump

Path = Sequence[str | int]
_Edit = tuple[int, int, str]
"""The start and the end of a span of the text, and what replaces it."""
_NEWLINE = re.compile(r"\r\n?|\n")


class NotEditable(SailplaneError):
    """No edit of the text changes that value alone, for example because an alias repeats it."""


def with_value(text: str, path: Path, value: Any) -> str:
    """Set a scalar, or add what the document lacks. The index after a list's last item appends to it."""
    wanted = _changed(load(text), path, value)
    newline = found[0] if (found := _NEWLINE.search(text)) else "\n"
    with suppress(yaml.YAMLError):
        root = next(each for each in yaml.compose_all(text, yaml.CSafeLoader) if each.value)
        for start, end, new in _edits(text, None, root, path, value):
            # Each edit is read back, so an unusual layout can make this fail, but never damage the document.
            edited = text[:start] + new.replace("\n", newline) + text[end:]
            with suppress(SailplaneError):
                if load(edited) == wanted:
                    return edited
    raise NotEditable("its layout cannot be kept")


def _changed(old: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(step, str):
        return (old or {}) | {step: _changed((old or {}).get(step), rest, value)}
    items = old or []
    return [
        *items[:step],
        _changed(items[step] if step < len(items) else None, rest, value),
        *items[step + 1 :],
    ]


def _edits(text: str, key: Any, node: Any, path: Path, value: Any) -> Iterator[_Edit]:
    """The ways to make the change within `node`, the best first. `key` is its key in a map, if it has one."""
    start, end = node.start_mark.index, node.end_mark.index
    if not path:
        yield from ((start, end, (" " if start == end else "") + each) for each in _spellings(value, node))
        return
    for step, inner_key, inner in _children(node):
        if step == path[0]:
            yield from _edits(text, inner_key, inner, path[1:], value)
            return
    added = _changed(None, [0, *path[1:]] if isinstance(path[0], int) else path, value)
    if isinstance(node, yaml.ScalarNode) or not node.value:
        if key:  # The key has no value yet, or an empty one. A comment on its line stays there.
            line_end, indent = (
                _line_end(text, end),
                key.start_mark.column + (0 if isinstance(added, list) else 2),
            )
            yield len(text[:start].rstrip(" ")), line_end, text[end:line_end] + "\n" + _block(added, indent)
        yield start, end, (" " if start == end else "") + json.dumps(added)
    elif node.flow_style:
        yield (after := _end_of(_children(node)[-1][2])), after, f", {json.dumps(added)[1:-1]}"
    else:
        # A list's dashes may be as far left as its key.
        first = node.value[0][0].start_mark if isinstance(node, yaml.MappingNode) else node.start_mark
        after, block = _line_end(text, len(text[: _end_of(node)].rstrip())), _block(added, first.column)
        yield after, after, f"\n{block}"
        yield first.index, first.index, f"{block.lstrip()}\n{' ' * first.column}"


def _children(node: Any) -> list[tuple[str | int, Any, Any]]:
    """Each child's step in a path, its key's node, and its own node. A repeated key counts with its last value."""
    if isinstance(node, yaml.MappingNode):
        return list({str(key.value): (str(key.value), key, each) for key, each in node.value}.values())
    return (
        [(index, None, each) for index, each in enumerate(node.value)]
        if isinstance(node, yaml.SequenceNode)
        else []
    )


def _spellings(value: Any, node: Any) -> list[str]:
    quoted = [f"'{value}'"] if node.style == "'" else [json.dumps(value)] if node.style == '"' else []
    return [*quoted, dump(value).strip(), json.dumps(value)]


def _end_of(node: Any) -> int:
    """A block's own end lies after the comments that follow it, which belong to what comes next."""
    while (children := _children(node)) and not node.flow_style:
        node = children[-1][2]
    return int(node.end_mark.index)


def _line_end(text: str, position: int) -> int:
    found = _NEWLINE.search(text, position)
    return found.start() if found else len(text)


def _block(value: Any, indent: int) -> str:
    return "\n".join(" " * indent + line for line in dump(value).splitlines())
