"""The kind Object: its CRDs, its older version, and its own form of references."""

from sailplane.api.objects import GVK, Obj, annotations_of, clone, dig
from sailplane.api.schemas.crds import column
from sailplane.builtin.providers.clusters import DETAIL
from sailplane.formats import fieldpath
from sailplane.managed import crd_parts as parts
from sailplane.managed.annotations import annotated
from sailplane.managed.provider_configs.configs import Groups
from sailplane.managed.references.annotation import Link, Source

GROUPS = Groups("kubernetes.crossplane.io", "kubernetes.m.crossplane.io")
KINDS = {False: GVK(GROUPS.cluster, "v1alpha2", "Object"), True: GVK(GROUPS.namespaced, "v1alpha1", "Object")}

_OLDER = "v1alpha1"
_KEPT = "sailplane.dev/management-policies"
_POLICIES = {
    "Default": ["*"],
    "ObserveCreateUpdate": ["Observe", "Create", "Update"],
    "ObserveDelete": ["Observe", "Delete"],
    "Observe": ["Observe"],
}


def definition(namespaced: bool) -> Obj:
    gvk = KINDS[namespaced]
    named = {
        "apiVersion": parts.STRING | {"default": f"{gvk.group}/v1alpha1"},
        "kind": parts.STRING | {"default": "Object"},
        "name": parts.STRING,
        "namespace": parts.STRING,
    }
    reference = {
        "dependsOn": parts.record(named, "name"),
        "patchesFrom": parts.record(named | {"fieldPath": parts.STRING}, "name", "fieldPath"),
        "toFieldPath": parts.STRING,
    }
    policy = parts.one_of("SuccessfulCreate", "DeriveFromObject", "AllTrue", "DeriveFromCelQuery")
    parameters = {
        "manifest": parts.ANY_OBJECT | {"x-kubernetes-embedded-resource": True},
        "deletionPropagationPolicy": parts.one_of("Orphan", "Background", "Foreground")
        | {"default": "Background"},
    }
    spec = {
        "forProvider": parts.record(parameters, "manifest"),
        "connectionDetails": parts.list_of(parts.record(DETAIL)),
        "readiness": parts.record(
            {"policy": policy | {"default": "SuccessfulCreate"}, "celQuery": parts.STRING}
        ),
        "references": parts.list_of(parts.record(reference)),
        "watch": parts.BOOLEAN | {"default": False},
    }
    synced, ready, _, age = parts.MANAGED_COLUMNS
    shown = [
        column("KIND", ".spec.forProvider.manifest.kind"),
        column("PROVIDERCONFIG", ".spec.providerConfigRef.name"),
    ]
    observed = parts.record({"manifest": parts.ANY_OBJECT})
    columns = [*shown, synced, ready, age]
    # An Object may wrap anything, so the CRD says that it holds data. `api/safety/data.py` checks each one's manifest.
    crd = parts.managed_crd(
        gvk, "kubernetes", spec, observed, columns, namespaced=namespaced, holds_data=True
    )
    versions = crd["spec"]["versions"]
    if not namespaced:
        older: Obj = clone(versions[0]) | {"name": _OLDER, "storage": False}
        fields = older["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
        del fields["managementPolicies"]
        fields["managementPolicy"] = parts.one_of(*_POLICIES) | {"default": "Default"}
        versions.insert(0, older)
    return crd


def convert(obj: Obj, api_version: str) -> Obj:
    """Convert an Object. `managementPolicies` that v1alpha1 cannot express are kept in an annotation."""
    if obj["apiVersion"] == api_version:
        return obj
    spec = dict(obj.get("spec") or {})
    if api_version.endswith(_OLDER):
        listed = spec.pop("managementPolicies", ["*"])
        spec["managementPolicy"] = word = _word_for(listed)
        kept = None if listed == _POLICIES[word] else ",".join(listed)
    else:
        word, before = spec.pop("managementPolicy", "Default"), annotations_of(obj).get(_KEPT)
        listed = _POLICIES[word] if before is None else list(filter(None, before.split(",")))
        spec["managementPolicies"], kept = listed if _word_for(listed) == word else _POLICIES[word], None
    return annotated(obj, {_KEPT: kept}) | {"apiVersion": api_version, "spec": spec}


def _word_for(listed: list[str]) -> str:
    writes, deletes = (
        not {"*", *actions}.isdisjoint(listed) for actions in (("Create", "Update"), ("Delete",))
    )
    if writes:
        return "Default" if deletes else "ObserveCreateUpdate"
    return "ObserveDelete" if deletes else "Observe"


def links(obj: Obj) -> list[Link]:
    found = []
    for reference in dig(obj, "spec", "references") or ():
        if named := reference.get("patchesFrom") or reference.get("dependsOn"):
            path = named.get("fieldPath", "")
            source = Source(
                named["apiVersion"], named["kind"], named["name"], named.get("namespace", ""), None, path
            )
            within = fieldpath.parse(reference.get("toFieldPath") or path) if path else ()
            target = fieldpath.format_path(("spec", "forProvider", "manifest", *within)) if path else ""
            found.append(Link(source, target))
    return found
