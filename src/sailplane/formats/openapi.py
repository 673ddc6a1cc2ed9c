"""Schemas out of the OpenAPI v3 documents that Kubernetes publishes."""

from typing import Any

Schema = dict[str, Any]


def schema_in(document: Schema, group: str, version: str, kind: str) -> Schema | None:
    wanted = {"group": group, "version": version, "kind": kind}
    for name, schema in document.get("components", {}).get("schemas", {}).items():
        if wanted in schema.get("x-kubernetes-group-version-kind", ()):
            return component(document, name)
    return None


def component(document: Schema, name: str) -> Schema:
    """A named schema with every `$ref` inlined. A recursive reference becomes an object that accepts any field."""
    schemas = document["components"]["schemas"]

    def inlined(value: Any, within: tuple[str, ...]) -> Any:
        if isinstance(value, list):
            return [inlined(item, within) for item in value]
        if not isinstance(value, dict):
            return value
        wrapped = value.get("allOf")
        ref = (wrapped[0] if isinstance(wrapped, list) and len(wrapped) == 1 else value).get("$ref")
        if not isinstance(ref, str):
            return {key: inlined(item, within) for key, item in value.items()}
        target = ref.rpartition("/")[2]
        if target in within or target not in schemas:
            return {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        beside = {key: item for key, item in value.items() if key not in ("$ref", "allOf")}
        return inlined(schemas[target], (*within, target)) | beside

    result: Schema = inlined(schemas[name], (name,))
    return result
