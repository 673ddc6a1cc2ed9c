"""Generates the KCL schemas of one version of a CRD."""

import re
from collections.abc import Iterator
from typing import Any

from sailplane.api.objects import Obj
from sailplane.workflows.project.models.kcl.names import pascal
from sailplane.workflows.project.models.kcl.syntax import HEADER, docstring, identifier, literal
from sailplane.workflows.project.models.keywords import (
    description_of,
    number,
    properties_of,
    required_of,
    subschema,
)
from sailplane.workflows.project.models.kind import Kind
from sailplane.workflows.project.models.test_kinds import TEST_CONTEXT

META_PATH = ("k8s", "apimachinery", "pkg", "apis", "meta", "v1")

_METADATA: Obj = {"description": "The object's name, labels and other metadata."}
_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_FORMATS_WITHOUT_CHECKS = ("date", "datetime", "uuid", "bsonobjectid", "base64", "duration")
_PLAIN_TEXT = re.compile(r"[ !#%&*+,./0-9:;<=>?@A-Z^_a-z~-]*")
_BUILTINS = ("len", "str", "int", "isunique", "multiplyof", "_regex_match")


def prefix_of(group: str, version: str, kind: str) -> str:
    """How the names of a kind's nested schemas start."""
    return pascal(f"{group}.{version}.{kind}")


class KindModule:
    """The file of a kind: its own schema, and one for each object within it."""

    def __init__(self, kind: Kind, *, documented: bool) -> None:
        self._documented = documented
        self.schemas: dict[str, str] = {}
        root = kind.with_header(_METADATA)
        root["required"] = [*required_of(root), "apiVersion", "kind"]
        fields = root["properties"]
        order = ["apiVersion", "kind", "metadata", *fields]
        self._add(kind.name.replace("-", "_"), f"{kind.group}.{kind.version}.{kind.name}", root, order)

    @property
    def text(self) -> str:
        body = "\n\n".join(self.schemas.values())
        # A field may be called `regex`, so checks reach the module's function by a name of its own.
        patterns = "import regex\n\n_regex_match = regex.match\n" if "_regex_match(" in body else ""
        return f"{HEADER}import {'.'.join(META_PATH)}\n{patterns}\n\n{body}"

    def _add(self, name: str, stem: str, schema: Obj, order: list[str] | None = None) -> str:
        """Add the schema of an object, and return its name. The names of those within it start with `stem`."""
        while name in self.schemas:
            name = stem = f"{name}X"
        self.schemas[name] = ""
        fields, required = dict(properties_of(schema)), required_of(schema)
        shadowed = [each for each in _BUILTINS if each in fields]
        attributes, notes = [], []
        checks: list[str] = []
        for key in dict.fromkeys(order or fields):
            field, variable = fields[key], identifier(key)
            if "${" in key:
                continue
            label, is_required = variable or literal(key), key in required
            type_, is_schema = self._field_type(stem, key, field)
            # Upstream's generator loses the default of a field whose type is a schema, and results must match.
            default = "" if is_schema or field.get("default") is None else literal(field["default"])
            attributes.append(f"    {label}{'' if is_required else '?'}: {type_}{default and ' = '}{default}")
            if self._documented:
                notes.append(f"{label} : {type_}, {'required' if is_required else 'optional'}")
                notes += (f"    {line}" for line in description_of(field))
            if variable and not is_schema:
                checks += _field_checks(variable, field, shadowed, is_required=is_required)
        if len(attributes) < len(fields) or schema.get("additionalProperties"):
            # KCL cannot declare a name with `${` in it, so such a field is one of the undeclared ones.
            attributes.append("    [...str]: any")
        lines = [f"schema {identifier(name)}:"]
        if self._documented:
            lines += docstring([*(description_of(schema) or [name]), "", "Attributes", "----------", *notes])
        lines += attributes
        if checks:
            lines += ["", "    check:", *(f"        {each}" for each in checks)]
        self.schemas[name] = "\n".join(lines) + "\n"
        return name

    def _field_type(self, stem: str, key: str, field: Obj) -> tuple[str, bool]:
        """A field's type, and whether that is a schema."""
        if field is _METADATA:
            return "v1.ObjectMeta", True
        if field == TEST_CONTEXT:
            # Tests written for earlier releases of `up` give an empty list.
            return "{str:any} | [any]", False
        if _has_fields(field):
            name = pascal(stem + pascal(key))
            return self._add(name, name, field), True
        values = _choices(field)
        if values and all(map(_is_literal_type, values)):
            return " | ".join(map(literal, values)), False
        return self._type(stem, key, field, ""), False

    def _type(self, stem: str, key: str, schema: Obj, suffix: str) -> str:
        if _has_fields(schema):
            name = pascal(f"{stem} {pascal(f'{key} {suffix}')}")
            return self._add(name, name, schema)
        if schema.get("x-kubernetes-int-or-string"):
            return "int | str"
        type_ = str(schema.get("type"))
        if type_ == "array":
            return f"[{self._type(stem, key, subschema(schema, 'items') or {}, 'items0')}]"
        if type_ == "number" and schema.get("format") in ("int", "int8", "int16", "int32"):
            return "int"
        if type_ in _SCALARS:
            return _SCALARS[type_]
        if (values := subschema(schema, "additionalProperties")) is not None:
            return f"{{str:{self._type(stem, key, values, 'Anon')}}}"
        return "any"


def _has_fields(schema: Obj) -> bool:
    return schema.get("type", "object") == "object" and any(properties_of(schema))


def _choices(schema: Obj) -> list[Any]:
    values = schema.get("enum")
    return [each for each in values if each is not None] if isinstance(values, list) else []


def _is_literal_type(value: Any) -> bool:
    """KCL has no type for a negative number, and parses a type's text again when it runs."""
    if isinstance(value, str):
        return bool(_PLAIN_TEXT.fullmatch(value))
    return isinstance(value, int | float) and literal(value).replace(".", "").isalnum()


def _field_checks(variable: str, field: Obj, shadowed: list[str], *, is_required: bool) -> Iterator[str]:
    values = _choices(field)
    if not all(map(_is_literal_type, values)):
        yield f"{variable} in {literal(values)} if {variable} not in [None, Undefined]"
    yield from _checks(variable, field, shadowed, is_required=is_required)


def _checks(
    variable: str, schema: Obj, shadowed: list[str], *, is_required: bool = False, is_item: bool = False
) -> Iterator[str]:
    """The conditions on a value. One that needs a function whose name a field has taken is left to the cluster."""
    if_set = "" if is_required else f" if {variable} not in [None, Undefined]"
    if_not_empty = "" if is_required else f" if {variable}"
    for key, sign in (("maximum", "<"), ("minimum", ">")):
        if (limit := number(schema, key)) is not None:
            equal = "" if schema.get(f"exclusive{key.title()}") else "="
            yield f"{variable} {sign}{equal} {literal(limit)}{if_set}"
    is_text = schema.get("format") not in _FORMATS_WITHOUT_CHECKS
    lengths = {"maxLength": "<=", "minLength": ">="} if is_text else {}
    for key, sign in (lengths | {"minItems": ">=", "maxItems": "<="}).items():
        if (limit := number(schema, key)) is not None and "len" not in shadowed:
            yield f"len({variable}) {sign} {literal(limit)}{if_set if is_item and key in lengths else if_not_empty}"
    if is_text and (pattern := schema.get("pattern")) and not {"str", "_regex_match"} & {*shadowed}:
        yield f"_regex_match(str({variable}), {literal(str(pattern))}){if_not_empty}"
    if schema.get("uniqueItems") and "isunique" not in shadowed:
        yield f"isunique({variable}){if_not_empty}"
    if (
        isinstance(step := number(schema, "multipleOf"), int)
        and step
        and not {"int", "multiplyof"} & {*shadowed}
    ):
        yield f"multiplyof(int({variable}), {step}){if_not_empty}"
    for key, loop in (("items", "all"), ("additionalProperties", "all _,")):
        if (inner := subschema(schema, key)) and not _has_fields(inner):
            for check in _checks(variable, inner, shadowed, is_item=True):
                yield f"{loop} {variable} in {variable} {{ {check} }} if {variable}"
    for part in parts if isinstance(parts := schema.get("allOf"), list) else ():
        yield from _checks(variable, part, shadowed) if isinstance(part, dict) else ()


META_FILES = {
    f"{'/'.join(META_PATH)}/object_meta.k": f"""{HEADER}
schema ObjectMeta:
    annotations?: {{str:str}}
    clusterName?: str
    creationTimestamp?: str
    deletionGracePeriodSeconds?: int
    deletionTimestamp?: str
    finalizers?: [str]
    generateName?: str
    generation?: int
    labels?: {{str:str}}
    managedFields?: any
    name?: str
    namespace?: str
    ownerReferences?: [OwnerReference]
    resourceVersion?: str
    selfLink?: str
    uid?: str
""",
    f"{'/'.join(META_PATH)}/owner_reference.k": f"""{HEADER}
schema OwnerReference:
    apiVersion: str
    blockOwnerDeletion?: bool
    controller?: bool
    kind: str
    name: str
    uid: str
""",
}
"""The metadata that the schemas of CRDs share. Kubernetes' own kinds have theirs below `io/k8s`."""
