"""Rewords the API server's refusal of an object as sentences, each of which names a field and says what to do."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sailplane.api.objects import Obj, dig
from sailplane.api.schemas.unknown_fields import unknown_field
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.text import did_you_mean

_MOST = 3
# Server-side apply checks the types first, and has its own wording.
_UNTYPED = re.compile(r"(?<=\s)\.(\S+): (?:field not declared in schema|expected (\w+))")
_VERDICTS = (
    "Required value|Unsupported value|Invalid value|Forbidden|Duplicate value|Too long|Too many|Not found"
)
_FAULT = re.compile(rf"(?:^\[?|, )([^\s:]+): ({_VERDICTS})(?:: )?")
_VALUE = re.compile(r'^(?:"(?:[^"\\]|\\.)*"|[\w.-]+|.*\})(?:: |$)', re.DOTALL)
_NOISE = re.compile(r" \(e\.g\. .{0,200}?regex used for validation is '.{0,400}'\)|(?<!\S)\S++ in body ")
_CRD_SCHEMA = re.compile(
    r"spec\.(?:validation|versions\[\d+\]\.schema)\.openAPIV3Schema((?:\.properties\[[^\]]+\]|\.items)*)\."
)
_NO_NAMESPACE = re.compile(r'namespaces "([^"]+)" not found')
_TYPES = {"numeric": "a number", "boolean": "true or false", "map": "a map", "list": "a list"}


class Fault(NamedTuple):
    field: str
    """As the server writes it, in which a list's item may have keys, as in `pipeline[step="a"]`."""
    message: str


def faults_in(message: str, schema: Obj | None = None, obj: Obj | None = None) -> list[Fault]:
    """The faults that a refusal lists.

    With the kind's schema, an unknown field gets a suggestion. With the object, a wrong label or annotation is named.
    """
    if found := _NO_NAMESPACE.fullmatch(message):
        return [Fault("metadata.namespace", missing_namespace(found[1]))]
    if "Kind=Secret" in message and "illegal base64" in message:
        return [Fault("data", "a value of data is not in base64. Encode it, or move it to stringData.")]
    invalid = _invalid(message.partition(" is invalid: ")[2], obj or {})
    return list(dict.fromkeys([*_untyped(message, schema), *invalid]))


def missing_namespace(name: str) -> str:
    cure = f"Create it with `kubectl create namespace {name}`, or correct metadata.namespace."
    return f"the namespace {name} does not exist. {cure}"


def reworded(message: str, schema: Obj | None = None, obj: Obj | None = None) -> str:
    """The first faults in one line, or the message itself if it is some other refusal."""
    faults = faults_in(message, schema, obj)
    more = f" There are {len(faults) - _MOST} more faults." if len(faults) > _MOST else ""
    return " ".join(each.message for each in faults[:_MOST]) + more if faults else message


def _untyped(message: str, schema: Obj | None) -> Iterator[Fault]:
    # A webhook's own words may look the same.
    for field, expected in _UNTYPED.findall(message) if "failed to create typed" in message else ():
        said = f"{field} is not a field of this kind. Correct its spelling or its indentation."
        if expected:
            said = f"{field} must be {_TYPES.get(expected, f'a {expected}')}."
            said += " Put it in quotes, or convert it." if expected == "string" else ""
        elif schema and "=" not in field:
            with suppress(SailplaneError):
                said = unknown_field(fieldpath.parse(field), schema)
        yield Fault(field, said)


def _invalid(listed: str, obj: Obj) -> Iterator[Fault]:
    _, *parts = _FAULT.split(listed.removesuffix("]") if listed.startswith("[") else listed)
    for field, verdict, detail in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if "some validation rules were not checked" not in detail:
            named = _CRD_SCHEMA.sub(_in_schema, field) + _key_at_fault(field, detail, obj)
            yield Fault(field, _sentence(named, verdict, detail))


def _key_at_fault(field: str, detail: str, obj: Obj) -> str:
    """Of a label or an annotation, the server quotes the key or the value. Only the key is safe to repeat."""
    if field in ("metadata.labels", "metadata.annotations"):
        for key, value in (dig(obj, *field.split(".")) or {}).items():
            if detail.startswith(tuple(f"{json.dumps(each, ensure_ascii=False)}:" for each in (key, value))):
                return f"[{key}]"
    return ""


def _in_schema(found: re.Match[str]) -> str:
    path = ".".join(name or "*" for name in re.findall(r"properties\[([^\]]+)\]|items", found[1]))
    return f"in the schema of {path or 'the root'}, "


def _sentence(field: str, verdict: str, detail: str) -> str:
    field = "the object" if field == "<nil>" else field
    if verdict == "Required value":
        return f"{field} is missing{f' ({detail})' if detail else ''}. Add it."
    value, _, supported = detail.partition(": supported values: ")
    if choices := re.findall(r'"([^"]*)"', supported):
        return (
            f"{field} must be one of {', '.join(choices[:20])}.{did_you_mean(value.strip(chr(34)), choices)}"
        )
    # The value is left out: it may be a secret, or the dump of a whole object.
    reason = _NOISE.sub("", _VALUE.sub("", detail) if verdict.endswith(("value", "found")) else detail)
    return f"{field}: {(reason or verdict.lower()).rstrip('.')}."
