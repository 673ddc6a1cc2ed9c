"""The RBAC manager: it grants roles for each XRD and provider revision, and deletes them once that owner is gone.

A role names its owner in an annotation. With an owner reference, a foreground deletion would remove the
role first, and the controllers could no longer clean up the resources that the deletion waits for.
"""

from functools import partial

from sailplane.api.kinds import DEPLOYMENT, PROVIDER_REVISION, XRD
from sailplane.api.objects import GVK, NAMESPACE, Key, Obj, annotations_of, labels_of, name_of
from sailplane.api.roles import CLUSTER_ROLE, CLUSTER_ROLE_BINDING
from sailplane.api.writes import Apply, Delete
from sailplane.engine.contract import DONE, Controller, Controllers, ReconcileContext, Result
from sailplane.rbac.namespaces import reconcile_namespace
from sailplane.rbac.providers import dedicated_grants, provider_grants
from sailplane.rbac.roles import MANAGER, xrd_roles
from sailplane.rbac.settings import RbacSettings

_OWNER = "sailplane.dev/owner"
_OWNERS = {gvk.kind: gvk for gvk in (XRD, PROVIDER_REVISION, DEPLOYMENT)}


def start(controllers: Controllers, settings: RbacSettings) -> None:
    for gvk in _OWNERS.values():
        controllers.start(Controller(f"rbac/{gvk.kind.lower()}", gvk, partial(_grant, settings, gvk)))
    for gvk in (CLUSTER_ROLE, CLUSTER_ROLE_BINDING):
        revoke = partial(_revoke, settings.namespace, gvk)
        controllers.start(Controller(f"rbac/{gvk.kind.lower()}", gvk, revoke))
    if settings.namespace_roles:
        controllers.start(Controller("rbac/namespace", NAMESPACE, reconcile_namespace))


async def _grant(settings: RbacSettings, gvk: GVK, key: Key, ctx: ReconcileContext) -> Result:
    owner = await ctx.get(gvk, key.name, key.namespace)
    if owner is None:
        return DONE
    for grant in await _grants(settings, gvk, owner, ctx):
        grant["metadata"]["annotations"] = {_OWNER: f"{gvk.kind}/{key.name}"}
        if not _matches(await ctx.get(GVK.of(grant), name_of(grant)), grant):
            await ctx.perform(Apply(grant, MANAGER))
    return DONE


async def _grants(settings: RbacSettings, gvk: GVK, owner: Obj, ctx: ReconcileContext) -> list[Obj]:
    if gvk == PROVIDER_REVISION:
        return await provider_grants(settings, owner, ctx)
    return xrd_roles(owner) if gvk == XRD else dedicated_grants(settings, owner)


def _matches(found: Obj | None, grant: Obj) -> bool:
    return (
        found is not None
        and all((found.get(field) or []) == grant.get(field, []) for field in ("rules", "subjects"))
        and labels_of(grant).items() <= labels_of(found).items()
        and annotations_of(grant).items() <= annotations_of(found).items()
    )


async def _revoke(home: str, gvk: GVK, key: Key, ctx: ReconcileContext) -> Result:
    grant = await ctx.get(gvk, key.name)
    kind, _, name = annotations_of(grant or {}).get(_OWNER, "").partition("/")
    owner = _OWNERS.get(kind)
    if not (grant and owner and name):
        return DONE
    if await ctx.get(owner, name, home) is None and await ctx.get_live(owner, name, home) is None:
        await ctx.perform(Delete(grant))
    return DONE
