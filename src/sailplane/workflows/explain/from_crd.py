"""Describes a kind that has no catalog row, such as a ProviderConfig, from the schema in its CRD."""

import json
from typing import Any

from sailplane.api.composites import storage_version
from sailplane.api.objects import Obj, dig
from sailplane.managed.crd_parts import managed_spec
from sailplane.workflows.explain.outline import FieldOutline, KindOutline


def schema_at(crd: Obj, *path: str) -> Obj:
    schema: Obj = storage_version(crd)["schema"]["openAPIV3Schema"]
    for name in path:
        schema = dig(schema, "properties", name) or {}
    return schema


def outline_of_crd(crd: Obj) -> KindOutline:
    spec, parameters = schema_at(crd, "spec"), schema_at(crd, "spec", "forProvider")
    if not parameters:
        return KindOutline([], {"spec": _outlines(spec)}, example_of(spec))
    observed = [
        FieldOutline(each.name, each.type, ["only in status.atProvider"])
        for each in _outlines(schema_at(crd, "status", "atProvider"))
        if each.name not in parameters.get("properties", ())
    ]
    common = {"forProvider", "initProvider", *managed_spec(namespaced=False)}
    own = [each for each in _outlines(spec) if each.name not in common]
    sections = {"spec.forProvider": _outlines(parameters) + observed} | ({"spec": own} if own else {})
    return KindOutline([], sections, {"forProvider": example_of(parameters)})


def example_of(schema: Obj, name: str = "") -> Any:
    """Return a value that fits the schema, with a placeholder for each required field."""
    if schema.get("enum"):
        return schema["enum"][0]
    if schema.get("x-kubernetes-embedded-resource"):
        return {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "example", "namespace": "default"},
        }
    if schema.get("type") == "array":
        return [example_of(schema["items"], name)]
    required = {each: example_of(schema["properties"][each], each) for each in schema.get("required", ())}
    return {"string": f"<{name}>", "number": 1, "integer": 1, "boolean": True}.get(
        schema.get("type", ""), required
    )


def _outlines(schema: Obj) -> list[FieldOutline]:
    outlines = []
    for name, each in schema.get("properties", {}).items():
        type_ = ""
        while isinstance(item := each.get("items") or each.get("additionalProperties"), dict):
            type_, each = type_ + ("list of " if "items" in each else "map of "), item
        notes = ["required"] if name in schema.get("required", ()) else []
        notes += [f"one of {', '.join(map(str, each['enum']))}"] if "enum" in each else []
        notes += [f"{json.dumps(each['default'])} by default"] if "default" in each else []
        outlines.append(FieldOutline(name, type_ + each.get("type", "any"), notes, _outlines(each)))
    return sorted(outlines, key=lambda each: "required" not in each.notes)
