"""The pieces of schema that all of a provider's CRDs share."""

import re
from collections.abc import Sequence

from sailplane.api.objects import GVK, Obj
from sailplane.api.safety.data import HOLDS_DATA
from sailplane.api.schemas.crds import (
    AGE,
    CONDITIONS,
    SYNCED_AND_READY,
    build_crd,
    build_version,
    column,
    names_for,
)

STRING: Obj = {"type": "string"}
BOOLEAN: Obj = {"type": "boolean"}
INTEGER: Obj = {"type": "integer", "format": "int64"}
ANY_OBJECT: Obj = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def record(properties: Obj, *required: str) -> Obj:
    schema: Obj = {"type": "object"}
    if properties:
        schema["properties"] = properties
    if required:
        schema["required"] = list(required)
    return schema


def strings(*names: str) -> Obj:
    """The schema of an object whose fields are all required strings."""
    return record(dict.fromkeys(names, STRING), *names)


def list_of(item: Obj) -> Obj:
    return {"type": "array", "items": item}


def map_of(item: Obj) -> Obj:
    return {"type": "object", "additionalProperties": item, "x-kubernetes-map-type": "granular"}


def one_of(*values: str) -> Obj:
    return {"type": "string", "enum": list(values)}


_POLICY = record(
    {
        "resolution": one_of("Required", "Optional") | {"default": "Required"},
        "resolve": one_of("Always", "IfNotPresent"),
    }
)

_EXTERNAL_NAME = column("EXTERNAL-NAME", r".metadata.annotations.crossplane\.io/external-name")
NEVER_SET = "Never set by the built-in provider."
"""The description of a field of `atProvider` that upstream's schema has, and for which we have no value."""

MANAGED_COLUMNS = [*SYNCED_AND_READY, _EXTERNAL_NAME, AGE]


def reference(namespaced: bool) -> Obj:
    return record({"name": STRING, "policy": _POLICY, **_namespace(namespaced)}, "name")


def selector(namespaced: bool) -> Obj:
    matches = {"matchControllerRef": BOOLEAN, "matchLabels": map_of(STRING)}
    return record({**matches, "policy": _POLICY, **_namespace(namespaced)})


def secret(namespaced: bool, *more: str) -> Obj:
    """The schema of a reference to a Secret. A namespaced object can name only Secrets in its own namespace."""
    return strings(*more, "name") if namespaced else strings(*more, "name", "namespace")


def managed_spec(namespaced: bool) -> Obj:
    """The fields of `spec` that every managed resource has."""
    actions = one_of("Observe", "Create", "Update", "Delete", "LateInitialize", "*")
    config = (
        strings("kind", "name") | {"default": {"kind": "ClusterProviderConfig", "name": "default"}}
        if namespaced
        else reference(False) | {"default": {"name": "default"}}
    )
    spec = {
        "managementPolicies": list_of(actions)
        | {"default": ["*"], "description": "What the controller may do with the resource."},
        "providerConfigRef": config | {"description": "Where the credentials come from."},
        "writeConnectionSecretToRef": secret(namespaced)
        | {"description": "The Secret that receives the connection details."},
    }
    if not namespaced:
        labelling = record({"labels": map_of(STRING), "annotations": map_of(STRING), "type": STRING})
        store = reference(False) | {"default": {"name": "default"}}
        spec["publishConnectionDetailsTo"] = record(
            {"name": STRING, "configRef": store, "metadata": labelling}, "name"
        )
        spec["deletionPolicy"] = one_of("Orphan", "Delete") | {
            "default": "Delete",
            "description": "Whether deleting this object also deletes the resource.",
        }
    return spec


def version(name: str, spec: Obj, status: Obj, columns: list[Obj]) -> Obj:
    return build_version(name, record({"spec": spec, "status": status}, "spec"), columns)


def crd(
    group: str,
    kind: str,
    plural: str,
    categories: Sequence[str],
    versions: list[Obj],
    *,
    namespaced: bool,
    holds_data: bool | None = None,
) -> Obj:
    """Build a CRD. `holds_data` becomes an annotation; without it, a managed kind counts as holding data."""
    annotations = {} if holds_data is None else {HOLDS_DATA: "true" if holds_data else "false"}
    names = names_for(kind, plural) | {"categories": list(categories)}
    if not namespaced:
        # kubectl resolves `cluster.db` to the first API group that starts with `db`, which is the namespaced one,
        # unless a short name matches. These short names keep older scripts pointing at the cluster-scoped kind.
        names["shortNames"] = list(dict.fromkeys([plural, kind.lower()]))
    return build_crd(group, names, versions, namespaced=namespaced, annotations=annotations)


def _namespace(namespaced: bool) -> Obj:
    return {"namespace": STRING} if namespaced else {}


def managed_version(
    name: str,
    spec: Obj,
    observed: Obj,
    columns: Sequence[Obj],
    *,
    namespaced: bool,
    status: Obj | None = None,
) -> Obj:
    """A version of a managed kind. `spec` (with `forProvider`) and `status` add to the fields that all kinds have."""
    shared = {
        "atProvider": observed,
        "conditions": CONDITIONS,
        "lastHandledReconcileAt": STRING,
        "observedGeneration": INTEGER,
    }
    whole = record(managed_spec(namespaced) | spec, "forProvider")
    # Argo CD and Flux take an object that has no status for healthy, and the first status may be a minute away.
    unobserved = {"default": {"atProvider": {}, "observedGeneration": 0}}
    return version(name, whole, record(shared | (status or {})) | unobserved, list(columns))


def managed_crd(
    gvk: GVK,
    category: str,
    spec: Obj,
    observed: Obj,
    columns: Sequence[Obj],
    *,
    namespaced: bool,
    holds_data: bool,
) -> Obj:
    """The CRD of a managed kind that has one version."""
    served = managed_version(gvk.version, spec, observed, columns, namespaced=namespaced)
    names = gvk.group, gvk.kind, plural_of(gvk.kind), ("crossplane", "managed", category)
    return crd(*names, [served], namespaced=namespaced, holds_data=holds_data)


def plural_of(kind: str) -> str:
    word = kind.lower()
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    if re.search(r"(ss|us|as|x|z|ch|sh)$", word):
        return word + "es"
    return word if word.endswith("s") else word + "s"
