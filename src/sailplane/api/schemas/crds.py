"""Helpers that assemble a CRD. The CRDs of our own kinds, of XRs and of providers are all built with them."""

from collections.abc import Sequence

from sailplane.api.objects import CRD, Obj

HEADER: Obj = {"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"}}
"""The schemas of the top-level fields that every kind has."""

CONDITIONS: Obj = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {
            **{name: {"type": "string"} for name in ("type", "status", "reason", "message")},
            "lastTransitionTime": {"type": "string", "format": "date-time"},
            "observedGeneration": {"type": "integer", "format": "int64"},
        },
        "required": ["lastTransitionTime", "reason", "status", "type"],
    },
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["type"],
}


def column(name: str, path: str, type_: str = "string", *, wide: bool = False) -> Obj:
    """A column of `kubectl get`."""
    return {"name": name, "jsonPath": path, "type": type_} | ({"priority": 1} if wide else {})


def condition_column(name: str, condition: str) -> Obj:
    return column(name, f".status.conditions[?(@.type=='{condition}')].status")


AGE = column("AGE", ".metadata.creationTimestamp", "date")
SYNCED_AND_READY = (condition_column("SYNCED", "Synced"), condition_column("READY", "Ready"))


def names_for(kind: str, plural: str) -> Obj:
    return {"kind": kind, "listKind": f"{kind}List", "plural": plural, "singular": kind.lower()}


def build_version(name: str, schema: Obj, columns: Sequence[Obj], *, storage: bool = True) -> Obj:
    """One entry of `spec.versions`. `schema` need not declare the fields of `HEADER`."""
    return {
        "name": name,
        "served": True,
        "storage": storage,
        "schema": {"openAPIV3Schema": schema | {"properties": HEADER | schema["properties"]}},
        "subresources": {"status": {}} if "status" in schema["properties"] else {},
    } | ({"additionalPrinterColumns": list(columns)} if columns else {})


def build_crd(group: str, names: Obj, versions: list[Obj], *, namespaced: bool, **metadata: object) -> Obj:
    """Builds a CRD. Empty entries of `names` and `metadata` are left out, as the API server would not store them."""
    return {
        "apiVersion": CRD.api_version,
        "kind": CRD.kind,
        "metadata": {"name": f"{names['plural']}.{group}"} | _without_empty(metadata),
        "spec": {
            "group": group,
            "names": _without_empty(names),
            "scope": "Namespaced" if namespaced else "Cluster",
            "versions": versions,
        },
    }


def _without_empty(fields: Obj) -> Obj:
    return {key: value for key, value in fields.items() if value}
