"""A Widget that composes Parts: the objects that the composition tests share."""

from datetime import UTC, datetime

from sailplane.api.composites import Composite, CompositeType
from sailplane.api.objects import controller_reference
from sailplane.api.xrd.crds import composite_crd

GROUP = "lab.example.org"
NOW = datetime(2026, 1, 1, tzinfo=UTC)
STRING = {"type": "string"}
SCHEMA = {
    "type": "object",
    "properties": {
        "spec": {"type": "object", "properties": {"size": {"type": "integer"}, "note": STRING}},
        "status": {"type": "object", "properties": {"id": STRING, "ids": {"type": "array", "items": STRING}}},
    },
}


def version(name="v1", schema=SCHEMA, referenceable=True):
    return {
        "name": name,
        "served": True,
        "referenceable": referenceable,
        "schema": {"openAPIV3Schema": schema},
    }


def definition(scope="LegacyCluster", group=GROUP, **spec):
    return {
        "apiVersion": "apiextensions.crossplane.io/" + ("v1" if scope == "LegacyCluster" else "v2"),
        "kind": "CompositeResourceDefinition",
        "metadata": {"name": f"widgets.{group}"},
        "spec": {
            "scope": scope,
            "group": group,
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [version()],
            **spec,
        },
    }


def composition(name="plain", group=GROUP, labels=None, **spec):
    return {
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": name, "labels": labels or {}},
        "spec": {
            "compositeTypeRef": {"apiVersion": f"{group}/v1", "kind": "Widget"},
            "pipeline": [{"step": "only", "functionRef": {"name": "f"}}],
            **spec,
        },
    }


def stored(obj, uid="uid", **metadata):
    return obj | {"metadata": obj["metadata"] | {"uid": uid, "generation": 1, **metadata}}


def widget(spec=None, xrd=None, status=None, **metadata):
    xrd = stored(xrd or definition())
    obj = {"apiVersion": f"{GROUP}/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": spec or {}}
    obj = stored(obj, "w-uid", **metadata) | ({"status": status} if status else {})
    return Composite(obj, CompositeType.of(xrd, composite_crd(xrd).obj))


def part(kind="Part", **metadata):
    return {"apiVersion": f"{GROUP}/v1", "kind": kind, "metadata": metadata}


def composed(resource_name, name, owner=None, **metadata):
    return part(
        name=name,
        annotations={"crossplane.io/composition-resource-name": resource_name},
        ownerReferences=[controller_reference(owner or widget().obj)],
        **metadata,
    )


def refs(*names):
    return {"resourceRefs": [{"apiVersion": f"{GROUP}/v1", "kind": "Part", "name": name} for name in names]}


STRANGER = stored(part("Gadget", name="g"), "g-uid")
