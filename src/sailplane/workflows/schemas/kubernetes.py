"""The schemas of Kubernetes' own kinds, with no cluster: those that the pinned API server serves by default.

`definitions` has them as Kubernetes publishes them, and `crd` has one kind in the shape of a CRD.
What these functions return is shared, so copy it before changing it.
"""

from functools import cache
from pathlib import Path

import msgspec

from sailplane.api.objects import GVK, Obj
from sailplane.api.schemas.crds import HEADER, build_crd, build_version, names_for
from sailplane.api.schemas.structural import PRESERVE_UNKNOWN
from sailplane.formats.text import did_you_mean

FILE = Path(__file__).with_name("kubernetes.json")
"""Made by scripts/kubernetes_schemas.py."""

_KEPT = ("type", "format", "x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type")
_NOT_ENFORCED = {
    "CSIDriver": {"spec"},
    "CustomResourceDefinitionVersion": {"served", "storage"},
    "EndpointSlice": {"endpoints"},
    "HTTPHeader": {"value"},
    "LimitRangeSpec": {"limits"},
    "PodFailurePolicyOnPodConditionsPattern": {"status"},
    "PriorityClass": {"value"},
    "RoleRef": {"apiGroup"},
    "Sysctl": {"value"},
}
"""Fields that the OpenAPI documents call required, but that the API server defaults or takes as empty."""
_MAY_REPEAT = ("ContainerPort", "EnvVar", "HostAlias", "LocalObjectReference", "ObjectReference")
"""Items that have keys in their list, but that the API server accepts twice."""
_REMOVED = {
    "1.16": {
        "apps/v1beta1": "Deployment StatefulSet ReplicaSet",
        "apps/v1beta2": "DaemonSet Deployment StatefulSet ReplicaSet",
        "extensions/v1beta1": "DaemonSet Deployment NetworkPolicy PodSecurityPolicy ReplicaSet",
    },
    "1.22": {
        "admissionregistration.k8s.io/v1beta1": "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
        "apiextensions.k8s.io/v1beta1": "CustomResourceDefinition",
        "apiregistration.k8s.io/v1beta1": "APIService",
        "authentication.k8s.io/v1beta1": "TokenReview",
        "authorization.k8s.io/v1beta1": "LocalSubjectAccessReview SelfSubjectAccessReview SubjectAccessReview "
        "SelfSubjectRulesReview",
        "certificates.k8s.io/v1beta1": "CertificateSigningRequest",
        "coordination.k8s.io/v1beta1": "Lease",
        "extensions/v1beta1": "Ingress",
        "networking.k8s.io/v1beta1": "Ingress IngressClass",
        "rbac.authorization.k8s.io/v1beta1": "ClusterRole ClusterRoleBinding Role RoleBinding",
        "scheduling.k8s.io/v1beta1": "PriorityClass",
        "storage.k8s.io/v1beta1": "CSIDriver CSINode StorageClass VolumeAttachment",
    },
    "1.25": {
        "autoscaling/v2beta1": "HorizontalPodAutoscaler",
        "batch/v1beta1": "CronJob",
        "discovery.k8s.io/v1beta1": "EndpointSlice",
        "events.k8s.io/v1beta1": "Event",
        "node.k8s.io/v1beta1": "RuntimeClass",
        "policy/v1beta1": "PodDisruptionBudget PodSecurityPolicy",
    },
    "1.26": {
        "autoscaling/v2beta2": "HorizontalPodAutoscaler",
        "flowcontrol.apiserver.k8s.io/v1beta1": "FlowSchema PriorityLevelConfiguration",
    },
    "1.27": {"storage.k8s.io/v1beta1": "CSIStorageCapacity"},
    "1.29": {"flowcontrol.apiserver.k8s.io/v1beta2": "FlowSchema PriorityLevelConfiguration"},
    "1.32": {"flowcontrol.apiserver.k8s.io/v1beta3": "FlowSchema PriorityLevelConfiguration"},
}
"""The kinds that each release stopped serving, according to Kubernetes' Deprecated API Migration Guide."""


class Kind(msgspec.Struct, frozen=True):
    definition: str
    """Its key in `definitions()`."""
    plural: str
    namespaced: bool


class _Published(msgspec.Struct, frozen=True):
    version: str
    kinds: dict[str, Kind]
    definitions: msgspec.Raw


@cache
def _published() -> _Published:
    return msgspec.json.decode(FILE.read_bytes(), type=_Published)


def version() -> str:
    """The release of Kubernetes that the schemas are from, such as `1.34`."""
    return _published().version


@cache
def definitions() -> dict[str, Obj]:
    """OpenAPI v3 schemas without descriptions, by names such as `io.k8s.api.apps.v1.Deployment`."""
    return msgspec.json.decode(_published().definitions, type=dict[str, Obj])


def referenced(schema: Obj) -> str:
    """The name of the definition that a schema refers to, with or without `allOf` around it, or ""."""
    return str((schema.get("allOf") or [schema])[0].get("$ref", "")).rpartition("/")[2]


@cache
def kinds() -> dict[GVK, Kind]:
    return {GVK.parse(*key.rsplit("/", 1)): kind for key, kind in _published().kinds.items()}


@cache
def groups() -> frozenset[str]:
    """The API groups. That of Secrets and Pods is ""."""
    return frozenset(each.group for each in kinds())


@cache
def crd(group: str, kind: str) -> Obj | None:
    """A kind as a CRD with all its versions, whose schemas have no references. None if there is no such kind."""
    served = {gvk.version: each for gvk, each in kinds().items() if (gvk.group, gvk.kind) == (group, kind)}
    if not served:
        return None
    versions = []
    for name, each in served.items():
        schema = _structural({"$ref": each.definition}, ())
        schema["properties"] |= HEADER
        versions.append(build_version(name, schema, (), storage=name == max(served)))
    return build_crd(group, names_for(kind, each.plural), versions, namespaced=each.namespaced)


def why_not_served(gvk: GVK) -> str:
    """Why no current cluster serves a kind. It is "" if one may, with a CRD, a feature gate or a newer release."""
    if gvk in kinds():
        return ""
    served = [each for each in kinds() if each.kind == gvk.kind]
    served = [each for each in served if each.group == gvk.group] or served
    instead = f" Use {max(served).api_version}." if served else ""
    for release, removed in _REMOVED.items():
        if gvk.kind in removed.get(gvk.api_version, "").split():
            return f"Kubernetes {release} removed {gvk.with_version}.{instead}"
    # The group of a CRD has a dot, so a group without one can only be Kubernetes' own.
    is_own = "." not in gvk.group or gvk.group in groups()
    may_be_gated = (
        gvk.group in groups() and gvk.group != "" and ("alpha" in gvk.version or "beta" in gvk.version)
    )
    if not is_own or (may_be_gated and "." in gvk.group):
        return ""
    hint = instead or did_you_mean(gvk.kind, (each.kind for each in kinds() if each.group == gvk.group))
    is_complete = gvk.api_version in ("v1", "apps/v1", "batch/v1")
    return f"Kubernetes has no {gvk.with_version}.{hint}" if hint or is_complete else ""


def _structural(schema: Obj, within: tuple[str, ...]) -> Obj:
    """A schema with its references inlined, which allows what the API server allows."""
    if name := referenced(schema):
        if name in within:
            return {"type": "object", PRESERVE_UNKNOWN: True}
        if name.endswith(".Quantity"):
            return {"x-kubernetes-int-or-string": True, "format": "quantity"}
        if name.endswith(".IntOrString"):
            return {"x-kubernetes-int-or-string": True}
        return _structural(definitions()[name], (*within, name))
    result = {key: schema[key] for key in _KEPT if key in schema}
    if "enum" in schema:
        # The API server reads an empty string as a field that is not set.
        result["enum"] = list(dict.fromkeys([*schema["enum"], ""]))
    if "items" in schema and referenced(schema["items"]).rpartition(".")[2] in _MAY_REPEAT:
        result = {"type": "array"}
    for key in ("items", "additionalProperties"):
        if key in schema:
            result[key] = _structural(schema[key], within)
    if "properties" in schema:
        result["properties"] = {
            name: _structural(each, within) for name, each in schema["properties"].items()
        }
        optional = _NOT_ENFORCED.get(within[-1].rpartition(".")[2], ())
        if required := [each for each in schema.get("required", ()) if each not in optional]:
            result["required"] = required
    elif schema.get("type", "object") == "object" and "additionalProperties" not in schema:
        result[PRESERVE_UNKNOWN] = True
    return result
