"""The objects in a KCL program's output, as function-kcl reads them.

function-kcl passes the output on as YAML text, and cuts a line break off the end of each document. If a document
ends in a block scalar, that line break was the last character of a string. Compositions have come to rely on the
result, which may be a name or an instance's user data, so the same character is dropped here.
"""

import re
from typing import Any

from sailplane.api.objects import Obj
from sailplane.builtin.functions.response_builder import checked
from sailplane.errors import SailplaneError
from sailplane.formats.yaml.scalars import json_number

_PRINTABLE = "\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd"
# Each YAML writer quotes a string in which it finds one of these. Go's also quotes characters such as emoji.
_QUOTED_BY_KCL = re.compile(f" [\n\u2028\u2029]|[^{_PRINTABLE}\U00010000-\U0010ffff]")
_QUOTED_BY_GO = re.compile(f" [\n\u2028\u2029]|[^{_PRINTABLE}]")
_READER_ANNOTATIONS = (
    "config.kubernetes.io/index",
    "internal.config.kubernetes.io/index",
    "internal.config.kubernetes.io/seqindent",
)


def objects_of(documents: list[Any]) -> list[Obj]:
    """The objects as the program wrote them."""
    return [checked(item) for item in _items(documents) if item]


def as_function_kcl_reads(documents: list[Any], is_inline: bool) -> list[Obj]:
    """This changes `documents` in place. Only an inline program loses the line break at the end of its output."""
    if is_inline:
        _cut_last_line_break(documents, _QUOTED_BY_KCL)
    items = _items(documents)
    for index, item in enumerate(items, 1):
        if isinstance(item, dict):
            _clear_empty_metadata(item)
            if index < len(items):
                _cut_last_line_break(item, _QUOTED_BY_GO)
    return [checked(with_whole_numbers(item)) for item in items if item]


def with_whole_numbers(value: Any) -> Any:
    """The function protocol has one kind of number, so 2.0 comes out of it as 2."""
    if isinstance(value, dict):
        return {key: with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_whole_numbers(item) for item in value]
    return json_number(value) if isinstance(value, float) else value


def _items(documents: list[Any]) -> list[Any]:
    if len(documents) == 1 and isinstance(documents[0], dict) and "items" in documents[0]:
        documents = documents[0]["items"] or []
    if not isinstance(documents, list):
        raise SailplaneError("`items` must be a list")
    return documents


def _cut_last_line_break(holder: Any, quoted: re.Pattern[str]) -> None:
    while holder and isinstance(holder, dict | list):
        last = next(reversed(holder)) if isinstance(holder, dict) else -1
        value = holder[last]
        if isinstance(value, str) and value.endswith("\n") and not quoted.search(value):
            holder[last] = value[:-1]
        holder = value


def _clear_empty_metadata(obj: Obj) -> None:
    if isinstance(metadata := obj.get("metadata"), dict):
        for key in _READER_ANNOTATIONS if isinstance(metadata.get("annotations"), dict) else ():
            metadata["annotations"].pop(key, None)
        if metadata.get("annotations") in (None, {}):
            metadata.pop("annotations", None)
    if metadata in (None, {}):
        obj.pop("metadata", None)
