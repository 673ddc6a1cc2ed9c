"""Kinds without a controller, in an API group that a test owns."""

from sailplane.api.objects import GVK
from tests.support import objects as k
from tests.support.waiting import eventually


async def define(kube, owner, kind, scope="Cluster"):
    """The controllers may use it too."""
    gvk, plural = GVK(f"{owner}.example.org", "v1", kind), f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": gvk.group,
        "scope": scope,
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    await k.apply(
        kube,
        k.make("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{gvk.group}", spec=spec),
    )
    await grant(kube, f"{plural}.{gvk.group}", gvk.group, plural)
    await eventually(lambda: kube.list(gvk))
    return gvk


async def grant(kube, name, group, *resources):
    labels = {"rbac.crossplane.io/aggregate-to-crossplane": "true"}
    rules = [{"apiGroups": [group], "resources": list(resources), "verbs": ["*"]}]
    await k.apply(
        kube, k.make("rbac.authorization.k8s.io/v1", "ClusterRole", name, labels=labels, rules=rules)
    )
