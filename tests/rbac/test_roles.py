import pytest

from sailplane.rbac.requests import refused
from sailplane.rbac.roles import xrd_roles
from tests.support import objects as k
from tests.support.access import may
from tests.support.packages import install
from tests.support.waiting import eventually

RBAC = "rbac.authorization.k8s.io"


def binding(kind, role, user, namespace=""):
    ref = {"apiGroup": RBAC, "kind": kind, "name": role}
    subjects = [{"apiGroup": RBAC, "kind": "User", "name": user}]
    return k.make(f"{RBAC}/v1", f"{kind}Binding", user, namespace, roleRef=ref, subjects=subjects)


async def test_each_role_allows_what_it_should_and_no_more(kube, unique):
    group = f"{unique[:8]}.example.org"
    version = {
        "name": "v1",
        "served": True,
        "referenceable": True,
        "schema": {"openAPIV3Schema": {"type": "object"}},
    }
    names = {"names": {"kind": "XBox", "plural": "xboxes"}, "claimNames": {"kind": "Box", "plural": "boxes"}}
    xrd = k.make(
        "apiextensions.crossplane.io/v1",
        "CompositeResourceDefinition",
        f"xboxes.{group}",
        spec={"group": group, "versions": [version], **names},
    )
    accepting = {f"rbac.crossplane.io/xboxes.{group}": "xrd-claim-accepted"}
    await k.apply(kube, xrd, k.make("v1", "Namespace", unique, annotations=accepting))
    await install(kube, "provider-nop")
    everyone = ("admin", "edit", "view", "browse", "ns-admin", "ns-edit", "ns-view")
    for role in everyone:
        place = ("Role", unique) if role.startswith("ns-") else ("ClusterRole", "")
        await k.apply(
            kube, binding(place[0], f"crossplane-{role.removeprefix('ns-')}", f"{unique}-{role}", place[1])
        )
    allowed = {
        ("list", f"xboxes.{group}", ""): "admin edit view browse",
        ("delete", f"xboxes.{group}", ""): "admin edit",
        ("list", f"boxes.{group}", unique): "admin edit view ns-admin ns-edit ns-view",
        ("create", f"boxes.{group}", unique): "admin edit ns-admin ns-edit",
        ("create", f"boxes.{group}", "default"): "admin edit",
        ("list", "nopresources.nop.crossplane.io", ""): "admin edit view",
        ("patch", "nopresources.nop.crossplane.io", ""): "admin edit",
        ("list", "compositions.apiextensions.crossplane.io", ""): "admin edit view browse",
        ("update", "compositions.apiextensions.crossplane.io", ""): "admin edit",
        ("list", "providers.pkg.crossplane.io", ""): "admin edit view",
        ("create", "providers.pkg.crossplane.io", ""): "admin edit",
        ("get", "secrets", unique): "admin edit ns-admin ns-edit",
        ("get", "secrets", "default"): "admin edit",
        ("create", "namespaces", ""): "admin",
        ("create", f"rolebindings.{RBAC}", unique): "admin ns-admin",
        ("create", f"clusterrolebindings.{RBAC}", ""): "admin",
        ("create", f"clusterroles.{RBAC}", ""): "",
        ("delete", "customresourcedefinitions.apiextensions.k8s.io", ""): "",
        ("create", "pods", unique): "",
    }

    async def holds():
        for action, roles in allowed.items():
            assert (
                " ".join([each for each in everyone if await may(kube, f"{unique}-{each}", *action)]) == roles
            ), action
        return True

    await eventually(holds, 120, 1)
    await k.delete(kube, xrd)
    await k.gone(
        kube, k.make(f"{RBAC}/v1", "ClusterRole", f"crossplane:composite:xboxes.{group}:aggregate-to-edit")
    )


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"resourceNames": ["a"]}, []),
        ({}, ["get secrets"]),
        ({"resourceNames": ["a"], "verbs": ["*"]}, ["* secrets a"]),
        ({"resourceNames": ["a"], "apiGroups": ["*"]}, ["get secrets.* a"]),
        ({"resources": [], "nonResourceURLs": ["/metrics"]}, ["get /metrics"]),
    ],
)
def test_a_request_must_be_covered_whole(asked, said):
    rule = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}
    assert refused([rule | asked], [rule | {"resourceNames": ["a"]}]) == said


@pytest.mark.parametrize("is_served", [True, False])
def test_editors_may_scale_a_kind_whose_served_version_can_be_scaled(is_served):
    version = {"name": "v1", "served": is_served, "subresources": {"scale": {"specReplicasPath": ".spec.n"}}}
    names = {"names": {"plural": "xboxes"}, "claimNames": {"plural": "boxes"}}
    xrd = {"metadata": {"name": "xboxes.a.org"}, "spec": {"group": "a.org", "versions": [version], **names}}
    scaled = {
        (role["metadata"]["name"].rpartition("-")[2], resource)
        for role in xrd_roles(xrd)
        for rule in role["rules"]
        for resource in rule["resources"]
        if resource.endswith("/scale")
    }
    assert scaled == ({("edit", "boxes/scale"), ("edit", "xboxes/scale")} if is_served else set())
