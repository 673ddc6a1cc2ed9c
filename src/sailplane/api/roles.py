"""RBAC objects, and the labels that aggregate ClusterRoles into Crossplane's base roles."""

from collections.abc import Iterable, Sequence

from sailplane.api.objects import GVK, Obj

RBAC_GROUP = "rbac.authorization.k8s.io"
CLUSTER_ROLE = GVK(RBAC_GROUP, "v1", "ClusterRole")
ROLE = GVK(RBAC_GROUP, "v1", "Role")
CLUSTER_ROLE_BINDING = GVK(RBAC_GROUP, "v1", "ClusterRoleBinding")

READ = ("get", "list", "watch")
WRITE = (*READ, "create", "update", "patch", "delete")
ALL = ("*",)


def allow(verbs: Sequence[str], group: str, *resources: str) -> Obj:
    return {"apiGroups": [group], "resources": list(resources), "verbs": list(verbs)}


def aggregate_to(*audiences: str) -> dict[str, str]:
    return {f"rbac.crossplane.io/aggregate-to-{audience}": "true" for audience in audiences}


def cluster_role(name: str, labels: dict[str, str], rules: Iterable[Obj]) -> Obj:
    return {
        "apiVersion": CLUSTER_ROLE.api_version,
        "kind": CLUSTER_ROLE.kind,
        "metadata": {"name": name, "labels": labels},
        "rules": list(rules),
    }


def cluster_role_binding(role: str, labels: dict[str, str], subjects: list[Obj]) -> Obj:
    """The binding is named after the ClusterRole that it binds."""
    return {
        "apiVersion": CLUSTER_ROLE_BINDING.api_version,
        "kind": CLUSTER_ROLE_BINDING.kind,
        "metadata": {"name": role, "labels": labels},
        "roleRef": {"apiGroup": RBAC_GROUP, "kind": CLUSTER_ROLE.kind, "name": role},
        "subjects": subjects,
    }
