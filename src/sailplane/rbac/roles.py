"""The ClusterRoles for the kinds of an XRD or of a provider's revision."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sailplane.api.kinds import MRD
from sailplane.api.objects import CRD, Obj, dig, name_of
from sailplane.api.roles import ALL, READ, aggregate_to, allow, cluster_role


def xrd_roles(xrd: Obj) -> list[Obj]:
    group, composite = dig(xrd, "spec", "group"), dig(xrd, "spec", "names", "plural")
    claim = dig(xrd, "spec", "claimNames", "plural")
    kinds = {group: [composite, claim] if claim else [composite]}
    if not (_is_custom(group or "") and name_of(xrd) == f"{composite}.{group}" and claim != "*"):
        return []
    prefix = f"crossplane:composite:{name_of(xrd)}:aggregate-to-"
    return [
        cluster_role(
            prefix + "crossplane", aggregate_to("crossplane"), _rules(ALL, kinds) + _finalizers(kinds)
        ),
        cluster_role(
            prefix + "edit", aggregate_to("admin", "ns-admin", "edit", "ns-edit"), _rules(ALL, kinds)
        ),
        cluster_role(prefix + "view", aggregate_to("view", "ns-view"), _rules(READ, kinds)),
        cluster_role(prefix + "browse", aggregate_to("browse"), _rules(READ, {group: [composite]})),
    ]


def provider_roles(revision: Obj) -> list[Obj]:
    """Built-in providers run as the `crossplane` account, so their system role is aggregated, not bound."""
    kinds = defaultdict(list)
    for ref in dig(revision, "status", "objectRefs") or ():
        plural, _, group = ref["name"].partition(".")
        if ref["kind"] in (CRD.kind, MRD.kind) and _is_custom(group):
            kinds[group].append(plural)
    if not kinds:
        return []
    prefix = f"crossplane:provider:{name_of(revision)}:"
    system = _rules((*READ, "create", "update", "patch"), kinds) + _finalizers(kinds)
    return [
        cluster_role(
            prefix + "aggregate-to-edit", aggregate_to("crossplane", "admin", "edit"), _rules(ALL, kinds)
        ),
        cluster_role(prefix + "aggregate-to-view", aggregate_to("view"), _rules(READ, kinds)),
        cluster_role(prefix + "system", aggregate_to("crossplane"), system),
    ]


def _is_custom(group: str) -> bool:
    """An XRD that names one of Kubernetes' own groups can define nothing, and must grant nothing."""
    return "." in group and not f".{group}".endswith((".k8s.io", ".kubernetes.io"))


def _rules(verbs: Sequence[str], kinds: Mapping[str, Sequence[str]]) -> list[Obj]:
    return [
        allow(verbs, group, *(name for plural in sorted(plurals) for name in (plural, f"{plural}/status")))
        for group, plurals in sorted(kinds.items())
    ]


def _finalizers(kinds: Mapping[str, Sequence[str]]) -> list[Obj]:
    """Some clusters ask for this from whoever writes an owner reference that blocks deletion."""
    return [
        allow(("update",), group, *(f"{plural}/finalizers" for plural in sorted(plurals)))
        for group, plurals in sorted(kinds.items())
    ]
