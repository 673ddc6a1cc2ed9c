"""The Roles crossplane-admin, -edit and -view of each namespace.

The Roles cover an XRD's kinds if the namespace has the annotation `rbac.crossplane.io/<XRD>: xrd-claim-accepted`.
"""

from sailplane.api.objects import NAMESPACE, Key, Obj, annotations_of, is_deleting
from sailplane.api.reads import Reader
from sailplane.api.roles import CLUSTER_ROLE, ROLE, aggregate_to
from sailplane.api.writes import Apply
from sailplane.engine.contract import DONE, ReconcileContext, Result
from sailplane.rbac.roles import MANAGER, XRD_LABEL

_PREFIX = "rbac.crossplane.io/"
_AGGREGATED = {f"{_PREFIX}aggregated-by-crossplane": "true"}


async def reconcile_namespace(key: Key, ctx: ReconcileContext) -> Result:
    namespace = await ctx.get(NAMESPACE, key.name)
    for audience in ("admin", "edit", "view") if namespace and not is_deleting(namespace) else ():
        metadata = {"name": f"crossplane-{audience}", "namespace": key.name, "annotations": _AGGREGATED}
        found = await ctx.get(ROLE, f"crossplane-{audience}", key.name)
        if found is None or _AGGREGATED.items() <= annotations_of(found).items():
            rules = await _rules(namespace or {}, audience, ctx)
            role = {"apiVersion": ROLE.api_version, "kind": ROLE.kind, "metadata": metadata, "rules": rules}
            await ctx.perform(Apply(role, MANAGER))
    return DONE


async def _rules(namespace: Obj, audience: str, reader: Reader) -> list[Obj]:
    accepted = [
        {XRD_LABEL: key.removeprefix(_PREFIX)}
        for key, value in sorted(annotations_of(namespace).items())
        if key.startswith(_PREFIX) and value == "xrd-claim-accepted"
    ]
    rules: list[Obj] = []
    for labels in ({f"{_PREFIX}base-of-ns-{audience}": "true"}, *accepted):
        for role in await reader.select(CLUSTER_ROLE, labels | aggregate_to(f"ns-{audience}")):
            rules += role.get("rules") or ()
    return rules
