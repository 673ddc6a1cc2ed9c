"""Kubernetes' own types inside our kinds, such as a Deployment's spec.

Their schemas are taken from the cluster when the CRDs are installed, so they have the fields of its version.
"""

from typing import Any

from sailplane.api.objects import Obj
from sailplane.api.schemas.model_crds import Keywords

_MARK = "x-sailplane-borrowed"
_KEPT = (
    "type",
    "format",
    "required",
    "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-map-type",
)
_STRINGS = {"type": "object", "additionalProperties": {"type": "string"}}
_METADATA = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "namespace": {"type": "string"},
        "labels": _STRINGS,
        "annotations": _STRINGS,
        "finalizers": {"type": "array", "items": {"type": "string"}},
    },
}


def core_type(name: str) -> Keywords:
    """Annotates an `Obj` field with a Kubernetes type, such as `core.v1.Affinity`."""
    return Keywords(**{_MARK: f"io.k8s.api.{name}"})


def with_core_types(value: Any, schemas: Obj) -> Any:
    """Replaces each `core_type` marker by its schema from `schemas`, the OpenAPI components of apps/v1.

    A field whose type is not in `schemas` accepts any object.
    """
    if isinstance(value, list):
        return [with_core_types(item, schemas) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get(_MARK) in schemas:
        return _inlined(schemas[value[_MARK]], schemas)
    return {key: with_core_types(item, schemas) for key, item in value.items() if key != _MARK}


def _inlined(schema: Obj, schemas: Obj) -> Obj:
    if name := (schema.get("allOf") or [schema])[0].get("$ref", "").rpartition("/")[2]:
        return _METADATA if name.endswith(".ObjectMeta") else _inlined(schemas[name], schemas)
    if "oneOf" in schema:
        return {"x-kubernetes-int-or-string": True, "anyOf": [{"type": "integer"}, {"type": "string"}]}
    inlined = {key: schema[key] for key in _KEPT if key in schema}
    for key in ("items", "additionalProperties"):
        if key in schema:
            inlined[key] = _inlined(schema[key], schemas)
    for field, inner in schema.get("properties", {}).items():
        # Drop the defaults that are only Go's zero values: `{}`, and any default of a required field.
        is_real = inner.get("default", {}) != {} and field not in schema.get("required", ())
        default = {"default": inner["default"]} if is_real else {}
        inlined.setdefault("properties", {})[field] = _inlined(inner, schemas) | default
    return inlined
