"""Reads the OpenAPI schema in an XRD, which the API server stores without validating it.

Published XRDs have misplaced and miscapitalized keywords. Crossplane's decoder tolerates them, but server-side apply
does not. So the schema is normalized to the form that a CRD stores, and what is dropped is reported.
"""

from typing import Any

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError

MAX_DEPTH = 100

_NUMBER = (int, float)
_KEYWORDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("id", "$schema", "$ref", "description", "type", "format", "title", "pattern"), (str,)),
    **dict.fromkeys(("x-kubernetes-list-type", "x-kubernetes-map-type"), (str,)),
    **dict.fromkeys(("maximum", "minimum", "multipleOf"), _NUMBER),
    **dict.fromkeys(("maxLength", "maxItems", "maxProperties"), (int,)),
    **dict.fromkeys(("minLength", "minItems", "minProperties"), (int,)),
    **dict.fromkeys(("exclusiveMaximum", "exclusiveMinimum", "uniqueItems", "nullable"), (bool,)),
    **dict.fromkeys(("x-kubernetes-embedded-resource", "x-kubernetes-int-or-string"), (bool,)),
    "x-kubernetes-preserve-unknown-fields": (bool,),
    **dict.fromkeys(("required", "enum", "allOf", "oneOf", "anyOf"), (list,)),
    **dict.fromkeys(("x-kubernetes-list-map-keys", "x-kubernetes-validations"), (list,)),
    **dict.fromkeys(("properties", "patternProperties", "definitions", "dependencies"), (dict,)),
    **dict.fromkeys(("items", "not", "externalDocs"), (dict,)),
    **dict.fromkeys(("additionalProperties", "additionalItems"), (dict, bool)),
    **dict.fromkeys(("default", "example"), (dict, list, str, bool, *_NUMBER)),
}
_SPELLINGS = {keyword.lower(): keyword for keyword in _KEYWORDS}
_EMPTY_HAS_MEANING = {"default", "example", "additionalProperties", "additionalItems", "items", "not"}
_TYPE_NAMES = {
    dict: "a map",
    list: "a list",
    str: "a string",
    bool: "true or false",
    int: "a number",
    float: "a number",
}


def read_schema(schema: Any, path: str, ignored: list[str], depth: int = 0) -> Obj:
    """A clean copy of `schema`. The paths of keywords that no CRD knows are added to `ignored`."""
    if depth > MAX_DEPTH:
        raise SailplaneError(f"The schema is nested more than {MAX_DEPTH} levels deep. Flatten it.")
    if schema is None:
        return {}
    _expect(schema, (dict,), path)
    clean = {}
    for written, value in schema.items():
        keyword = _SPELLINGS.get(written.lower())
        if keyword is None:
            ignored.append(f"{path}.{written}")
        elif value is not None:
            _expect(value, _KEYWORDS[keyword], f"{path}.{written}")
            if value or type(value) in _NUMBER or keyword in _EMPTY_HAS_MEANING:
                clean[keyword] = _read_keyword(keyword, value, f"{path}.{written}", ignored, depth + 1)
    return clean


def _read_keyword(keyword: str, value: Any, path: str, ignored: list[str], depth: int) -> Any:
    match keyword:
        case "properties":
            return {name: read_schema(item, f"{path}.{name}", ignored, depth) for name, item in value.items()}
        case "allOf" | "oneOf" | "anyOf":
            return [read_schema(item, f"{path}[{i}]", ignored, depth) for i, item in enumerate(value)]
        case "items" | "not" | "additionalProperties" if isinstance(value, dict):
            return read_schema(value, path, ignored, depth)
        case "required":
            for i, name in enumerate(value):
                _expect(name, (str,), f"{path}[{i}]")
    return value


def _expect(value: Any, types: tuple[type, ...], path: str) -> None:
    if type(value) not in types:
        expected = "a whole number" if types == (int,) else _TYPE_NAMES[types[0]]
        raise SailplaneError(f"{path} is {_TYPE_NAMES.get(type(value), 'empty')}, but must be {expected}.")
