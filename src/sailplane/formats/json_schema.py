"""Explains JSON Schemas to users: validation errors, an example of the expected shape, and a list of fields."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import jsonschema_rs

from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.text import did_you_mean

Schema = dict[str, Any]

_MOST_PROBLEMS = 5
_DEEPEST = 8
_LONGEST_SHAPE = 600
_NAMES = {
    "object": "a map",
    "array": "a list",
    "integer": "a whole number",
    "boolean": "true or false",
    "null": "null",
}
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}


def violations(value: Any, root: Schema) -> list[str]:
    return [message for _, message in located_violations(value, root)[:_MOST_PROBLEMS]]


def located_violations(
    value: Any, root: Schema, is_excused: Callable[[Any], bool] = lambda value: False
) -> list[tuple[tuple[str | int, ...], str]]:
    """The path and message of each violation. Values are never quoted, since they may be secret."""
    try:
        errors = list(jsonschema_rs.validator_for(root, offline=True, mask="the value").iter_errors(value))
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise SailplaneError(f"the schema cannot be used: {str(error).splitlines()[0]}") from None
    return [
        (tuple(error.instance_path), _explain(error, root))
        for error in errors
        if not is_excused(error.instance)
    ]


def shape(schema: Schema, root: Schema, depth: int = 0) -> Any:
    """An example of the schema, with a placeholder for each value, such as `{"name": "<string>"}`."""
    schema = _resolved(schema, root)
    if schema.get("enum"):
        return "|".join(map(str, schema["enum"]))
    type_ = _type_of(schema)
    if type_ == "array":
        return [shape(schema.get("items", {}), root, depth + 1)] if depth < _DEEPEST else []
    if type_ == "object":
        return {name: shape(inner, root, depth + 1) for name, inner in _members(schema) if depth < _DEEPEST}
    return f"<{type_}>"


def outline(schema: Schema, root: Schema, depth: int = 0) -> Iterator[str]:
    """A line for each field, indented beneath the field that holds it."""
    schema = _resolved(schema, root)
    if _type_of(schema) == "array":
        schema = _resolved(schema.get("items", {}), root)
    for name, member in _members(schema) if depth < _DEEPEST else ():
        inner = _resolved(member, root)
        type_ = _type_of(inner)
        if type_ == "array":
            type_ = f"list of {_type_of(_resolved(inner.get('items', {}), root))}"
        choices = f", one of {', '.join(map(str, inner['enum']))}" if inner.get("enum") else ""
        required = " (required)" if name in schema.get("required", ()) else ""
        yield f"{'  ' * depth}{name}: {type_}{choices}{required}"
        yield from outline(inner, root, depth + 1)


def _explain(error: jsonschema_rs.ValidationError, root: Schema) -> str:
    where, keyword = fieldpath.format_path(error.instance_path) or "the whole", error.schema_path[-1:]
    schema = _at(error.instance_path, root)
    if keyword == ["type"]:
        found = _name(_TYPES.get(type(error.instance), "null"))
        example = json.dumps(shape(schema, root))[:_LONGEST_SHAPE]
        like = f", like {example}" if _type_of(schema) in ("object", "array") else ""
        cure = _cure_for_type(error.instance, _type_of(schema))
        return f"{where} is {found} and must be {_name(_type_of(schema))}{like}{cure}"
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
        return f"{fieldpath.format_path([*error.instance_path, error.kind.property])} is missing. Add it"
    if keyword == ["additionalProperties"] and isinstance(error.instance, dict):
        known = schema.get("properties", {})
        unknown = next((name for name in error.instance if name not in known), "")
        return f"{where} has no field {unknown}.{did_you_mean(unknown, known)}".rstrip(".")
    if keyword == ["enum"]:
        choices = list(map(str, schema.get("enum", ())))
        hint = did_you_mean(str(error.instance), choices)
        return f"{where} must be one of {', '.join(choices[:20])}.{hint}".rstrip(".")
    return f"{where}: {error.message}"


def _cure_for_type(value: Any, wanted: str) -> str:
    if wanted == "string" and isinstance(value, bool | int | float):
        return ". Put it in quotes"
    if wanted == "string" and isinstance(value, dict):
        return ". If it is a document, such as a policy, write it as text, with | after the key"
    if wanted == "object" and isinstance(value, list) and len(value) == 1:
        return ". Remove the dash or the brackets"
    form = {"boolean": "true|false", "integer": r"-?\d+", "number": r"-?\d+(\.\d+)?"}.get(wanted)
    return ". Remove its quotes" if form and isinstance(value, str) and re.fullmatch(form, value) else ""


def _name(type_: str) -> str:
    return _NAMES.get(type_, f"a {type_}")


def _at(path: list[str | int], root: Schema) -> Schema:
    schema = _resolved(root, root)
    for step in path:
        members = dict(_members(schema))
        inner = schema.get("items") if isinstance(step, int) else members.get(step, members.get("<key>"))
        schema = _resolved(inner, root)
    return schema


def _members(schema: Schema) -> Iterator[tuple[str, Schema]]:
    yield from schema.get("properties", {}).items()
    for others in (schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()):
        if isinstance(others, dict):
            yield "<key>", others


def _type_of(schema: Schema) -> str:
    stated = schema.get("type") or ("object" if "properties" in schema else "any")
    return stated if isinstance(stated, str) else str(next((t for t in stated if t != "null"), "null"))


def _resolved(schema: Any, root: Schema) -> Schema:
    for _ in range(_DEEPEST):
        if not isinstance(schema, dict):
            return {}
        choices = schema.get("allOf") or schema.get("anyOf") or schema.get("oneOf")
        if str(schema.get("$ref")).startswith("#"):
            schema = fieldpath.lookup(root, schema["$ref"].split("/")[1:])
        elif choices and "type" not in schema:
            schema = choices[0]
        else:
            return schema
    return {}
