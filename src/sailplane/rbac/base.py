"""The accounts, roles and bindings that every control plane starts with, under upstream's names."""

from sailplane.api.admission import CONFIGURATION
from sailplane.api.kinds import PROVIDER, XRD
from sailplane.api.models.core import CORE_KINDS
from sailplane.api.objects import CRD, Obj
from sailplane.api.roles import (
    ALL,
    CLUSTER_ROLE,
    RBAC_GROUP,
    READ,
    ROLE,
    WRITE,
    aggregate_to,
    allow,
    cluster_role,
    cluster_role_binding,
)

CORE_ACCOUNT = "crossplane"
RBAC_ACCOUNT = "rbac-manager"
BUILTIN_ROLE = "crossplane:builtin-providers"
"""The role for built-in providers that run in a Deployment of their own."""
ALLOWED_PERMISSIONS = "crossplane:allowed-provider-permissions"

_APP = {"app": "crossplane"}
_PUBLISH_EVENTS = allow(("create", "update", "patch"), "", "events")
_KEEP_LEASES = allow(WRITE, "coordination.k8s.io", "leases")
_READ_EVENTS = allow(READ, "", "events")
_READ_CRDS = allow(READ, CRD.group, "customresourcedefinitions")
_READ_NAMESPACES = allow(READ, "", "namespaces")
# A plan reads there which kinds it has to look through.
_READ_FOLLOWERS = allow(("get",), "", "configmaps") | {"resourceNames": ["sailplane-followers"]}
_OWN_GROUPS = sorted({kind.gvk.group for kind in CORE_KINDS})
_EDIT_OWN_KINDS = [allow(ALL, group, "*") for group in _OWN_GROUPS]

_CORE_RULES = [
    _PUBLISH_EVENTS,
    allow(WRITE, "", "secrets", "configmaps"),
    allow(WRITE, CRD.group, "customresourcedefinitions"),
    allow(WRITE, CONFIGURATION.group, "validatingwebhookconfigurations", "mutatingwebhookconfigurations"),
    allow(WRITE, "", "serviceaccounts", "services"),
    allow(WRITE, "apps", "deployments"),
    *_EDIT_OWN_KINDS,
]
_BUILTIN_RULES = [
    _PUBLISH_EVENTS,
    _READ_CRDS,
    allow(WRITE, "", "secrets", "configmaps"),
    _KEEP_LEASES,
    allow(
        READ,
        PROVIDER.group,
        "providerrevisions",
        "imageconfigs",
        "deploymentruntimeconfigs",
        "controllerconfigs",
    ),
    allow(READ, "secrets.crossplane.io", "*"),
]
# The core controller has these permissions only in its own namespace.
_OWN_NAMESPACE_RULES = [
    allow(("get", "list"), "", "pods", "pods/log"),
    allow(("update",), "apps", "deployments/status"),
    allow(("create",), "", "serviceaccounts/token"),
    _KEEP_LEASES,
]
_RBAC_MANAGER_RULES = [
    _PUBLISH_EVENTS,
    _READ_CRDS,
    allow(READ, XRD.group, "compositeresourcedefinitions"),
    _READ_NAMESPACES,
    allow(READ, "apps", "deployments"),
    allow(READ, PROVIDER.group, "providerrevisions"),
    allow(("update",), PROVIDER.group, "providerrevisions/status"),
    # The RBAC manager grants access to kinds that it cannot use itself, which needs the verb `escalate`.
    allow((*WRITE, "escalate"), RBAC_GROUP, "clusterroles", "roles"),
    allow(("bind",), RBAC_GROUP, "clusterroles"),
    allow(WRITE, RBAC_GROUP, "clusterrolebindings"),
]
_NAMESPACE_RULES = {
    "admin": [
        _READ_EVENTS,
        allow(ALL, "", "secrets"),
        allow(READ, RBAC_GROUP, "roles"),
        allow(ALL, RBAC_GROUP, "rolebindings"),
    ],
    "edit": [_READ_EVENTS, allow(ALL, "", "secrets")],
    "view": [_READ_EVENTS],
}
_USER_RULES = {
    "admin": [
        _READ_EVENTS,
        _READ_CRDS,
        _READ_FOLLOWERS,
        allow(ALL, "", "secrets", "namespaces"),
        allow(READ, RBAC_GROUP, "clusterroles", "roles"),
        allow(ALL, RBAC_GROUP, "clusterrolebindings", "rolebindings"),
        *_EDIT_OWN_KINDS,
    ],
    "edit": [_READ_EVENTS, _READ_NAMESPACES, _READ_FOLLOWERS, allow(ALL, "", "secrets"), *_EDIT_OWN_KINDS],
    "view": [
        _READ_EVENTS,
        _READ_NAMESPACES,
        _READ_FOLLOWERS,
        *(allow(READ, group, "*") for group in _OWN_GROUPS),
    ],
    "browse": [_READ_EVENTS, allow(READ, XRD.group, "*")],
}


def base_objects(namespace: str) -> list[Obj]:
    system_labels = _APP | {"crossplane.io/scope": "system"} | aggregate_to("crossplane")
    objects = [
        _account(CORE_ACCOUNT, namespace),
        _account(RBAC_ACCOUNT, namespace),
        _aggregate("crossplane", "crossplane"),
        _aggregate(ALLOWED_PERMISSIONS, "allowed-provider-permissions"),
        cluster_role("crossplane:system:aggregate-to-crossplane", system_labels, _CORE_RULES),
        _aggregate(BUILTIN_ROLE, "builtin") | {"metadata": {"name": BUILTIN_ROLE}},
        cluster_role("crossplane:system:aggregate-to-builtin", aggregate_to("builtin"), _BUILTIN_RULES),
        cluster_role("crossplane-rbac-manager", _APP, _RBAC_MANAGER_RULES),
        _binding("crossplane", kind="ServiceAccount", name=CORE_ACCOUNT, namespace=namespace),
        _binding("crossplane-rbac-manager", kind="ServiceAccount", name=RBAC_ACCOUNT, namespace=namespace),
        _binding("crossplane-admin", kind="Group", name="crossplane:masters", apiGroup=RBAC_GROUP),
    ]
    for audience, rules in _USER_RULES.items():
        objects.append(_aggregate(f"crossplane-{audience}", audience))
        labels = _APP | aggregate_to(audience)
        objects.append(cluster_role(f"crossplane:aggregate-to-{audience}", labels, rules))
    for audience, rules in _NAMESPACE_RULES.items():
        labels = aggregate_to(f"ns-{audience}") | {f"rbac.crossplane.io/base-of-ns-{audience}": "true"}
        objects.append(cluster_role(f"crossplane:aggregate-to-ns-{audience}", labels, rules))
    return [
        *objects,
        *_home_role(CORE_ACCOUNT, _OWN_NAMESPACE_RULES, namespace),
        *_home_role(RBAC_ACCOUNT, [_KEEP_LEASES], namespace),
    ]


def _home_role(account: str, rules: list[Obj], namespace: str) -> list[Obj]:
    metadata = {"name": account, "namespace": namespace, "labels": _APP}
    binding = _binding(account, kind="ServiceAccount", name=account, namespace=namespace)
    return [
        {"apiVersion": ROLE.api_version, "kind": ROLE.kind, "metadata": metadata, "rules": rules},
        binding
        | {"kind": "RoleBinding", "metadata": metadata, "roleRef": binding["roleRef"] | {"kind": ROLE.kind}},
    ]


def _account(name: str, namespace: str) -> Obj:
    metadata = {"name": name, "namespace": namespace, "labels": _APP}
    return {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}


def _aggregate(name: str, audience: str) -> Obj:
    """A role without `rules`: Kubernetes fills those in, and applying any would wipe them."""
    return {
        "apiVersion": CLUSTER_ROLE.api_version,
        "kind": CLUSTER_ROLE.kind,
        "metadata": {"name": name, "labels": _APP},
        "aggregationRule": {"clusterRoleSelectors": [{"matchLabels": aggregate_to(audience)}]},
    }


def _binding(role: str, **subject: str) -> Obj:
    return cluster_role_binding(role, _APP, [subject])
