"""Reads Usage, ClusterUsage and the legacy Usage in the same way."""

from sailplane.api.kinds import CLUSTER_USAGE, LEGACY_USAGE, USAGE
from sailplane.api.objects import GVK, Identity, Obj, Ref, dig, namespace_of

USAGE_KINDS = (USAGE, CLUSTER_USAGE, LEGACY_USAGE)
IN_USE = "crossplane.io/in-use"


def is_usage(obj: Obj) -> bool:
    return str(GVK.of(obj)) in map(str, USAGE_KINDS)


def usage_ref(usage: Obj, role: str) -> Ref | None:
    """The used object (role `of`) or the using object (role `by`). None while its selector is unresolved."""
    given = dig(usage, "spec", role) or {}
    if not (name := dig(given, "resourceRef", "name")):
        return None
    namespace = dig(given, "resourceRef", "namespace") or namespace_of(usage)
    return Ref(GVK.parse(given.get("apiVersion", ""), given.get("kind", "")), namespace, name)


def usage_identity(usage: Obj, role: str) -> Identity | None:
    ref = usage_ref(usage, role)
    return Identity.of(ref) if ref else None
