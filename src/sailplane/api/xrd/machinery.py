"""The machinery: the fields and columns that Crossplane adds to those that an XRD declares.

Tools compare these with Crossplane's exactly, so they have a description only where Crossplane's have one.
"""

from sailplane.api.composites import Scope
from sailplane.api.objects import Obj
from sailplane.api.schemas.crds import AGE, CONDITIONS, SYNCED_AND_READY, column


def spec_properties(scope: Scope, default_update_policy: str | None) -> Obj:
    location = ("name",) if scope is Scope.NAMESPACED else ("name", "namespace")
    properties = {
        "compositionRef": _strings("name"),
        "compositionSelector": _selector(),
        "compositionRevisionRef": _strings("name"),
        "compositionRevisionSelector": _selector(),
        "compositionUpdatePolicy": _enum("Automatic", "Manual", default=default_update_policy),
        "resourceRefs": {
            "type": "array",
            "items": _strings("apiVersion", "kind", optional=location),
            "x-kubernetes-list-type": "atomic",
        },
    }
    if scope is Scope.LEGACY_CLUSTER:
        return properties | {
            "claimRef": _strings("apiVersion", "kind", "namespace", "name"),
            "writeConnectionSecretToRef": _strings("name", "namespace"),
        }
    description = "Which Composition this resource uses, and what it has composed."
    return {"crossplane": {"type": "object", "description": description, "properties": properties}}


def claim_properties(default_delete_policy: str | None) -> Obj:
    shared = spec_properties(Scope.LEGACY_CLUSTER, None)
    return {name: schema for name, schema in shared.items() if name.startswith("composition")} | {
        "compositeDeletePolicy": _enum("Background", "Foreground", default=default_delete_policy),
        "resourceRef": _strings("apiVersion", "kind", "name"),
        "writeConnectionSecretToRef": _strings("name"),
    }


def store_target() -> Obj:
    texts = {"type": "object", "additionalProperties": {"type": "string"}}
    metadata = {"labels": texts, "annotations": texts, "type": {"type": "string"}}
    target = _strings("name")
    target["properties"]["configRef"] = _strings("name") | {"default": {"name": "default"}}
    target["properties"]["metadata"] = {"type": "object", "properties": metadata}
    return target


def status_properties(scope: Scope) -> Obj:
    description = "Whether this resource is ready and in sync, and if not, why."
    properties: Obj = {"conditions": CONDITIONS | {"description": description}}
    if scope is Scope.LEGACY_CLUSTER:
        published = {"lastPublishedTime": {"type": "string", "format": "date-time"}}
        properties["connectionDetails"] = {"type": "object", "properties": published}
        properties["claimConditionTypes"] = {
            "type": "array",
            "items": {"type": "string"},
            "x-kubernetes-list-type": "set",
        }
    return properties


def printer_columns(scope: Scope) -> list[Obj]:
    machinery = ".".join(scope.machinery_path)
    return [
        *SYNCED_AND_READY,
        column("COMPOSITION", f".{machinery}.compositionRef.name"),
        column("COMPOSITIONREVISION", f".{machinery}.compositionRevisionRef.name", wide=True),
        AGE,
    ]


def claim_columns() -> list[Obj]:
    return [*SYNCED_AND_READY, column("CONNECTION-SECRET", ".spec.writeConnectionSecretToRef.name"), AGE]


def _strings(*required: str, optional: tuple[str, ...] = ()) -> Obj:
    properties = {name: {"type": "string"} for name in (*required, *optional)}
    return {"type": "object", "required": list(required), "properties": properties}


def _enum(*values: str, default: str | None) -> Obj:
    return {"type": "string", "enum": list(values)} | ({"default": default} if default else {})


def _selector() -> Obj:
    labels = {"type": "object", "additionalProperties": {"type": "string"}}
    return {"type": "object", "required": ["matchLabels"], "properties": {"matchLabels": labels}}
