"""Which part of a CRD's structural schema applies to which part of a value."""

from collections.abc import Iterator
from typing import Any

from sailplane.api.objects import Obj
from sailplane.api.schemas.crds import HEADER

PRESERVE_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
EMBEDDED_RESOURCE = "x-kubernetes-embedded-resource"


def field_schema(schema: Obj, name: str) -> Obj | None:
    """The schema of an object's field or of a map's entry. None if it is not declared."""
    found = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
    return found if isinstance(found, dict) else None


def keeps_undeclared(schema: Obj) -> bool:
    return bool(schema.get(PRESERVE_UNKNOWN)) or schema.get("additionalProperties") is True


def is_header_field(schema: Obj, name: str | int) -> bool:
    """Whether the field is a Kubernetes object's apiVersion, kind or metadata, which a schema need not declare."""
    return name in HEADER and bool(schema.get(EMBEDDED_RESOURCE))


def as_resource(schema: Obj) -> Obj:
    """A CRD's root schema marked as an embedded resource, so that `is_header_field` applies at the root too."""
    return schema | {EMBEDDED_RESOURCE: True}


def children(value: Any, schema: Obj) -> Iterator[tuple[str | int, Any, Obj | None]]:
    """Yields (key or index, value, schema) for each field or item. Yields nothing if `value` has the wrong type."""
    if isinstance(value, list) and isinstance(schema.get("items"), dict):
        yield from ((index, item, schema["items"]) for index, item in enumerate(value))
    elif isinstance(value, dict) and schema.get("type") == "object":
        yield from ((name, item, field_schema(schema, name)) for name, item in value.items())
