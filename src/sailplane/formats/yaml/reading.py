"""From bytes to documents: the encoding, then a stream of JSON objects or of YAML documents."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import yaml

from sailplane.formats.decoding import NotText, decode_text
from sailplane.formats.yaml.building import MAX_DEPTH, TOO_DEEP, AliasBudget, Builder
from sailplane.formats.yaml.documents import Document, Place, YamlError
from sailplane.formats.yaml.scalars import json_number

MAX_BYTES = 64 * 2**20

_SPACE = re.compile(r"[ \t\r\n]*")
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)

_CURES = {
    "mapping values are not allowed": (
        "Indent the line like the other keys of its map, or put a value that has a colon in quotes"
    ),
    "did not find expected key": "Indent the line like the other keys of its map, and check its quotes",
    "did not find expected '-'": "Indent the line like the other items of its list",
    "could not find expected ':'": "Put a colon and a space after the key on that line",
    "cannot start any token": "Put a value that starts with @, % or ` in quotes",
    "while scanning a quoted scalar": "Check the quotes and backslashes of that value",
    "while parsing a flow": "Check its commas and its closing bracket, or put the value in quotes",
}


def read_documents(data: bytes, source: str) -> list[Document]:
    """The documents in `data` that are not empty. `source` names the input in messages."""
    if len(data) > MAX_BYTES:
        raise YamlError(source, 1, f"the input is larger than {MAX_BYTES >> 20} MiB; split it")
    try:
        text = decode_text(data, source)
    except NotText as error:
        raise YamlError(source, error.line, "this is not UTF-8 or UTF-16 text; save it as UTF-8") from None
    documents = _json_documents(text, source) or _yaml_documents(text, source, 1)
    return [document for document in documents if document.value is not None]


def load(text: str | bytes, source: str = "YAML") -> Any:
    """The value of the only document in `text`, or None if it has none."""
    documents = read_documents(text.encode(errors="surrogatepass") if isinstance(text, str) else text, source)
    if len(documents) > 1:
        raise YamlError(source, documents[1].line, "a second document starts here, but only one is expected")
    return documents[0].value if documents else None


def _yaml_documents(text: str, source: str, first_line: int) -> Iterator[Document]:
    data = text.encode()
    parser = yaml.CSafeLoader(data)
    budget = AliasBudget()
    try:
        while (event := parser.get_event()) is not None:
            if isinstance(event, yaml.DocumentStartEvent):
                yield Builder(parser.get_event, source, budget, first_line).document()
    except yaml.MarkedYAMLError as error:
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        raise YamlError(source, line, _explain(error, text, first_line)) from None
    except yaml.reader.ReaderError as error:
        line = first_line + data.count(b"\n", 0, error.position)
        raise YamlError(source, line, "invalid YAML: it holds a control character") from None


def _explain(error: yaml.MarkedYAMLError, text: str, first_line: int) -> str:
    """The message for a syntax error. libyaml's descriptions are fixed strings, so they cannot leak the input."""
    message = f"invalid YAML: {error.problem}"
    if error.context and error.context_mark:
        message += f" {error.context} that starts on line {first_line + error.context_mark.line}"
    if error.problem_mark and text.startswith("\t", error.problem_mark.index):
        return "invalid YAML: the line has a tab; indent with spaces, not tabs"
    if conflict := _CONFLICT.search(text):
        line = first_line + text.count("\n", 0, conflict.start())
        return f"invalid YAML: line {line} starts a merge conflict. Resolve it, and remove Git's markers"
    if error.problem_mark and text.startswith("```", error.problem_mark.index):
        message += "; remove Markdown's code fence"
    elif (at := text.find(":\xa0")) >= 0:
        message += f"; line {first_line + text.count(chr(10), 0, at)} has a no-break space after a colon"
    else:
        message += next((f". {cure}" for sign, cure in _CURES.items() if sign in message), "")
    return message


def _json_documents(text: str, source: str) -> list[Document]:
    """The objects of a JSON stream, or none if `text` is anything else, such as YAML in flow style."""
    decoder = json.JSONDecoder(parse_float=_json_float, parse_constant=_json_float)
    documents = []
    position, line = 0, 1
    while (start := _skip_space(text, position)) < len(text):
        if text[start] != "{":
            return []
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except RecursionError:
            raise YamlError(source, line, TOO_DEEP) from None
        except ValueError:
            return []
        if _is_too_deep(value):
            raise YamlError(source, line, TOO_DEEP)
        if _has_half_a_character(value):
            raise YamlError(
                source, line, "invalid JSON: an escape from \\ud800 to \\udfff lacks its other half"
            )
        documents.append(_located(value, text[start:position], source, line))
        line += text.count("\n", start, position)
    return documents


def _located(value: Any, text: str, source: str, line: int) -> Document:
    """Adds line numbers to a JSON document by parsing it as YAML. If that fails, all values get its first line."""
    try:
        return replace(next(_yaml_documents(text, source, line)), value=value)
    except YamlError:
        return Document(value, source, Place(line, {}))


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        level = [
            child for item in containers for child in (item.values() if isinstance(item, dict) else item)
        ]
    return bool(level)


def _has_half_a_character(value: Any) -> bool:
    """Python's JSON reader lets a lone surrogate through, which nothing can write as UTF-8 later."""
    return re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False)) is not None


def _json_float(text: str) -> int | float:
    if not math.isfinite(number := float(text)):
        raise ValueError("not a JSON number")
    return json_number(number)


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
