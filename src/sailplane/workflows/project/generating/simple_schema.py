"""Turns kro's SimpleSchema, in which a field is `type | marker=value ...`, into an OpenAPI schema."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from sailplane.api.objects import Obj
from sailplane.api.schemas.structural import PRESERVE_UNKNOWN
from sailplane.api.xrd.schemas import MAX_DEPTH
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import format_path
from sailplane.formats.regexes import compile_regex
from sailplane.formats.text import did_you_mean
from sailplane.workflows.manifests import Location, Manifest

# Custom types can use each other, so a small file can stand for a huge schema.
MAX_FIELDS = 50_000
_ATOMS = {"string": "string", "integer": "integer", "boolean": "boolean", "float": "number"}
_LIST_TYPE, _LIST_KEYS, _RULES = (
    f"x-kubernetes-{each}" for each in ("list-type", "list-map-keys", "validations")
)
_MARKERS = {
    **dict.fromkeys(("required", "default", "description", "validation", "immutable"), ()),
    **dict.fromkeys(("minimum", "maximum"), ("integer", "number")),
    **dict.fromkeys(("minLength", "maxLength", "pattern"), ("string",)),
    **dict.fromkeys(("minItems", "maxItems", "uniqueItems", "listType", "listMapKey"), ("array",)),
    "enum": ("string", "integer"),
}
"""Each marker, and the types to which it is limited."""
_PIECE = re.compile(r'"(?:[^"\\]|\\.)*"|\s+|[^"\s\[\]{}]+|.', re.DOTALL)


class _FieldError(SailplaneError):
    """A mistake in one field's text, which does not say yet where the field is."""


class SimpleSchema:
    def __init__(self, source: Manifest) -> None:
        self._source = source
        self._types = source.obj.get("customTypes") or {}
        self._expanding: list[str] = []
        self._fields = 0
        if not isinstance(self._types, dict):
            raise source.error("customTypes must be a map from names to types.", "customTypes")

    def part(self, name: str) -> Obj:
        """The schema of `spec` or `status`."""
        return self._field(self._source.obj.get(name) or {}, (name,), 0)[0]

    def _field(self, given: Any, at: Location, depth: int) -> tuple[Obj, bool]:
        """A field's schema, and whether the field is required."""
        try:
            self._fields += 1
            if self._fields > MAX_FIELDS:
                raise _FieldError(f"the schema has more than {MAX_FIELDS} fields. Make it smaller")
            if isinstance(given, dict):
                return self._object(given, at, depth + 1), False
            if not isinstance(given, str):
                raise _FieldError("expected a type, such as `string | required=true`, or a map of fields")
            if at[0] == "status" and given.startswith("${") and given.endswith("}"):
                return {PRESERVE_UNKNOWN: True}, False
            type_, _, markers = given.partition("|")
            schema, is_required = self._type(type_.strip(), depth + 1)
            for key, value in _markers_in(markers):
                if key == "required":
                    is_required = _parsed(key, value, "boolean")
                else:
                    schema |= _keywords(key, value, schema)
            if _LIST_KEYS in schema and schema.get(_LIST_TYPE) != "map":
                raise _FieldError("listMapKey needs listType=map")
        except _FieldError as error:
            raise self._source.error(f"{format_path(at)}: {error}.", *at) from None
        return schema, is_required

    def _object(self, given: Obj, at: Location, depth: int) -> Obj:
        fields = {name: self._field(each, (*at, name), depth) for name, each in given.items()}
        schema: Obj = {"type": "object", "properties": {name: each for name, (each, _) in fields.items()}}
        if required := [name for name, (_, is_required) in fields.items() if is_required]:
            schema["required"] = required
        elif any("default" in each for each, _ in fields.values()):
            # The API server applies a field's default only if the object around the field exists.
            schema["default"] = {}
        return schema

    def _type(self, name: str, depth: int) -> tuple[Obj, bool]:
        if depth > MAX_DEPTH:
            raise _FieldError(f"it is nested more than {MAX_DEPTH} levels deep. Flatten it")
        if name in _ATOMS:
            return {"type": _ATOMS[name]}, False
        if name == "object":
            return {"type": "object", PRESERVE_UNKNOWN: True}, False
        for prefix, type_, key in (
            ("[]", "array", "items"),
            ("map[string]", "object", "additionalProperties"),
        ):
            if name.startswith(prefix):
                return {
                    "type": type_,
                    key: self._type(name.removeprefix(prefix).strip(), depth + 1)[0],
                }, False
        if name not in self._types:
            known = ", ".join([*_ATOMS, "object", "[]TYPE", "map[string]TYPE"])
            raise _FieldError(f"{name!r} is not a type. Use {known}, or a name from customTypes")
        if name in self._expanding:
            raise _FieldError(f"the type {name} holds itself, which a CRD cannot express. Use `object` here")
        self._expanding.append(name)
        found = self._field(self._types[name], ("customTypes", name), depth)
        self._expanding.pop()
        return found


def _markers_in(text: str) -> Iterator[tuple[str, str]]:
    """Markers end at white space, except within quotes or brackets."""
    words, depth = [""], 0
    for piece in _PIECE.findall(text):
        depth += (piece in "[{") - (piece in "]}")
        if piece == '"' or depth < 0:
            raise _FieldError("a quote or a bracket lacks its other half")
        if piece.isspace() and not depth:
            words.append("")
        else:
            words[-1] += piece
    if depth:
        raise _FieldError("a bracket is not closed")
    for word in (each for each in words if each not in ("", "|")):
        key, has_value, value = word.partition("=")
        if key not in _MARKERS:
            raise _FieldError(f"{key!r} is not a marker.{did_you_mean(key, _MARKERS)} Write MARKER=VALUE")
        if not has_value:
            raise _FieldError(f"the marker {key} has no value. Write {key}=VALUE")
        is_quoted = value.startswith('"') and value.endswith('"')
        yield key, re.sub(r'\\(["\\])', r"\1", value[1:-1]) if is_quoted else value


def _keywords(key: str, value: str, schema: Obj) -> Obj:
    """What one marker adds to `schema`."""
    type_, rules = schema["type"], schema.get(_RULES, [])
    if _MARKERS[key] and type_ not in _MARKERS[key]:
        raise _FieldError(f"the marker {key} is for the type {' or '.join(_MARKERS[key])}, not {type_}")
    match key:
        case "default" | "minimum" | "maximum":
            return {key: _parsed(key, value, type_ if key == "default" else "number")}
        case "minLength" | "maxLength" | "minItems" | "maxItems":
            return {key: _parsed(key, value, "integer")}
        case "enum":
            return {key: [_parsed(key, each.strip(), type_) for each in value.split(",")]}
        case "validation":
            return {_RULES: [*rules, {"rule": value}]}
        case "immutable":
            rule = {"rule": "self == oldSelf", "message": "it cannot be changed"}
            return {_RULES: [*rules, rule]} if _parsed(key, value, "boolean") else {}
        case "uniqueItems":
            return _list_type("set", schema) if _parsed(key, value, "boolean") else {}
        case "listType":
            return _list_type(value, schema)
        case "listMapKey":
            return {_LIST_KEYS: [*dict.fromkeys([*schema.get(_LIST_KEYS, ()), value])]}
        case "pattern":
            try:
                compile_regex(value)
            except SailplaneError as error:
                raise _FieldError(f"the pattern is {error}") from None
    return {key: value}


def _list_type(value: str, schema: Obj) -> Obj:
    if value not in ("atomic", "set", "map") or schema.get(_LIST_TYPE, value) != value:
        raise _FieldError("a list has one listType: atomic, map, or set, which is also uniqueItems=true")
    return {_LIST_TYPE: value}


def _parsed(key: str, text: str, type_: str) -> Any:
    if type_ == "string":
        return text
    allowed = {
        "boolean": (bool,),
        "integer": (int,),
        "number": (int, float),
        "array": (list,),
        "object": (dict,),
    }
    try:
        value = json.loads(text.lower() if type_ == "boolean" else text, parse_constant=str)
    except (ValueError, RecursionError):
        value = None
    if type(value) not in allowed[type_] or value in (math.inf, -math.inf):
        raise _FieldError(f"the value of {key} must be of the type {type_}, written as in JSON")
    return value
