"""Generates the KCL schemas of Kubernetes' own types, each in a file of its own."""

from collections.abc import Iterable

from sailplane.api.objects import Obj
from sailplane.workflows.project.models import native
from sailplane.workflows.project.models.kcl.syntax import HEADER, identifier, literal
from sailplane.workflows.project.models.keywords import properties_of, required_of, subschema
from sailplane.workflows.schemas.kubernetes import definitions, referenced

_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_PLAIN = {
    "IntOrString": "int | str",
    "Quantity": "str",
    "Time": "str",
    "MicroTime": "str",
    "RawExtension": "any",
}


def folder_of(package: str) -> str:
    """A dash cannot be imported, and the package of CustomResourceDefinition has one."""
    return package.replace("-", "_").replace(".", "/")


def definition_files(names: Iterable[str]) -> dict[str, str]:
    """The files of the definitions, and of all that they refer to."""
    return {f"{folder_of(name)}.k": _file(name) for name in native.reachable(names)}


def _file(name: str) -> str:
    schema, identity = definitions()[name], native.identity(name)
    imports: dict[str, str] = {}

    def type_of(field: Obj) -> str:
        if target := referenced(field):
            package, short = native.package_of(target), native.short_name(target)
            if short in _PLAIN or package == native.package_of(name):
                return _PLAIN.get(short, short)
            return f"{imports.setdefault(package, ''.join(package.split('.')[-2:]))}.{short}"
        if field.get("type") == "array":
            return f"[{type_of(field['items'])}]"
        if field.get("type") == "object":
            return f"{{str:{type_of(subschema(field, 'additionalProperties') or {})}}}"
        return _SCALARS.get(field.get("type", ""), "any")

    lines = []
    for key, field in properties_of(schema):
        optional = "" if key in identity or key in required_of(schema) else "?"
        default = identity.get(key, field.get("default"))
        value = "" if default is None else f" = {literal(default)}"
        lines.append(f"    {identifier(key) or literal(key)}{optional}: {type_of(field)}{value}\n")
    header = "".join(
        f"import {folder_of(each).replace('/', '.')} as {alias}\n" for each, alias in imports.items()
    )
    body = "".join(lines) or "    [...str]: any\n"
    return f"{HEADER}{header}\nschema {native.short_name(name)}:\n{body}"
