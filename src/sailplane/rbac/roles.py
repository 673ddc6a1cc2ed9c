"""The ClusterRoles for the kinds of an XRD or of a provider's revision."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sailplane.api.kinds import MRD
from sailplane.api.objects import CRD, Obj, dig, name_of
from sailplane.api.packages import SAFE_START, account_of, builtin_image, has_capability
from sailplane.api.roles import ALL, READ, aggregate_to, allow, cluster_role

MANAGER = "crossplane-rbac-manager"
XRD_LABEL = "rbac.crossplane.io/xrd"
_MAX_LABEL = 63
_FOR_EVERY_PROGRAM = [
    allow(ALL, "", "secrets", "configmaps", "events"),
    allow(ALL, "coordination.k8s.io", "leases"),
]


def xrd_roles(xrd: Obj) -> list[Obj]:
    group, composite = dig(xrd, "spec", "group"), dig(xrd, "spec", "names", "plural")
    claim = dig(xrd, "spec", "claimNames", "plural")
    kinds = {group: [composite, claim] if claim else [composite]}
    if not (_is_custom(group or "") and name_of(xrd) == f"{composite}.{group}" and claim != "*"):
        return []
    own = {XRD_LABEL: name_of(xrd)} if len(name_of(xrd)) <= _MAX_LABEL else {}
    prefix = f"crossplane:composite:{name_of(xrd)}:aggregate-to-"
    edit = _rules(ALL, kinds)
    versions = dig(xrd, "spec", "versions") or ()
    scales = any(each.get("served") and dig(each, "subresources", "scale") for each in versions)
    scale = [allow(ALL, group, *(f"{plural}/scale" for plural in sorted(kinds[group])))] if scales else []
    return [
        cluster_role(prefix + "crossplane", aggregate_to("crossplane"), edit + _finalizers(kinds)),
        cluster_role(
            prefix + "edit", aggregate_to("admin", "ns-admin", "edit", "ns-edit") | own, edit + scale
        ),
        cluster_role(prefix + "view", aggregate_to("view", "ns-view") | own, _rules(READ, kinds)),
        cluster_role(prefix + "browse", aggregate_to("browse"), _rules(READ, {group: [composite]})),
    ]


def provider_roles(revision: Obj, family: Sequence[Obj] = (), granted: Sequence[Obj] = ()) -> list[Obj]:
    """A revision's ClusterRoles. The last is the system role, which also covers the kinds of its whole family.

    A built-in provider with no ServiceAccount of its own runs as ours, so its system role is aggregated, not bound.
    """
    kinds, shared = _kinds_of([revision]), _kinds_of([revision, *family])
    if not kinds:
        return []
    prefix = f"crossplane:provider:{name_of(revision)}:"
    system = _rules((*READ, "create", "update", "patch"), shared) + _finalizers(shared)
    labels = aggregate_to("crossplane", "builtin")
    if account_of(revision) or not builtin_image(revision):
        labels = {"rbac.crossplane.io/system": name_of(revision)}
        system += [*_FOR_EVERY_PROGRAM, *granted]
        if has_capability(dig(revision, "status", "capabilities") or (), SAFE_START):
            system.append(allow(READ, CRD.group, "customresourcedefinitions"))
    editors = aggregate_to("crossplane", "admin", "edit")
    return [
        cluster_role(prefix + "aggregate-to-edit", editors, _rules(ALL, kinds)),
        cluster_role(prefix + "aggregate-to-view", aggregate_to("view"), _rules(READ, kinds)),
        cluster_role(prefix + "system", labels, system),
    ]


def _kinds_of(revisions: Sequence[Obj]) -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = defaultdict(list)
    for ref in (ref for revision in revisions for ref in dig(revision, "status", "objectRefs") or ()):
        plural, _, group = ref["name"].partition(".")
        if ref["kind"] in (CRD.kind, MRD.kind) and _is_custom(group) and plural not in kinds[group]:
            kinds[group].append(plural)
    return kinds


def _is_custom(group: str) -> bool:
    """Whether the API group is not one of Kubernetes' own. An XRD that names one of those must grant nothing."""
    return "." in group and not f".{group}".endswith((".k8s.io", ".kubernetes.io"))


def _rules(verbs: Sequence[str], kinds: Mapping[str, Sequence[str]]) -> list[Obj]:
    return [
        allow(verbs, group, *(name for plural in sorted(plurals) for name in (plural, f"{plural}/status")))
        for group, plurals in sorted(kinds.items())
    ]


def _finalizers(kinds: Mapping[str, Sequence[str]]) -> list[Obj]:
    """Access to `finalizers`, which some clusters require for setting `blockOwnerDeletion` on an owner reference."""
    return [
        allow(("update",), group, *(f"{plural}/finalizers" for plural in sorted(plurals)))
        for group, plurals in sorted(kinds.items())
    ]
