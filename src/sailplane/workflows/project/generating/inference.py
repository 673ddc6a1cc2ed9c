"""Infers an OpenAPI schema from an example value."""

from collections.abc import Sequence
from typing import Any

from sailplane.api.objects import Obj
from sailplane.api.schemas.structural import PRESERVE_UNKNOWN
from sailplane.formats.fieldpath import format_path
from sailplane.workflows.manifests import Location, Manifest

_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", dict: "object", list: "array"}


def infer(example: Manifest, at: Location, values: Sequence[Any]) -> Obj:
    """One schema that fits all `values`, which are what the example has at `at`, or in each item of a list.

    An empty map or list says nothing of its content, so any content is kept. The API server would otherwise drop it.
    """
    values = [each for each in values if each is not None]
    types = {_TYPES[type(each)] for each in values} or {"string"}
    if types == {"integer", "number"}:
        types = {"number"}
    if len(types) > 1:
        problem = f"{format_path(at)} has values of the types {' and '.join(sorted(types))}. Keep to one."
        raise example.error(problem, *at)
    schema: Obj = {"type": types.pop()}
    if schema["type"] == "array":
        items = [item for each in values for item in each]
        schema["items"] = infer(example, at, items) if items else {PRESERVE_UNKNOWN: True}
    elif schema["type"] == "object":
        fields: dict[str, list[Any]] = {}
        for key, value in (pair for each in values for pair in each.items()):
            fields.setdefault(key, []).append(value)
        properties = {key: infer(example, (*at, key), found) for key, found in fields.items()}
        schema |= {"properties": properties} if properties else {PRESERVE_UNKNOWN: True}
    return schema
