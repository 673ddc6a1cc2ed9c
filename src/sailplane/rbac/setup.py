"""The RBAC manager: it keeps the roles of each XRD and provider revision for as long as that exists.

A role names its owner in an annotation. With an owner reference, a foreground deletion would remove the
role first, and the controllers could no longer clean up the resources that the deletion waits for.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sailplane.api.kinds import PROVIDER_REVISION, XRD
from sailplane.api.objects import GVK, Key, Obj, annotations_of, labels_of, name_of
from sailplane.api.roles import CLUSTER_ROLE
from sailplane.api.writes import Apply, Delete
from sailplane.engine.contract import DONE, Controller, Controllers, Result, Turn
from sailplane.rbac.roles import provider_roles, xrd_roles

_OWNER = "sailplane.dev/owner"
_ROLES: dict[GVK, Callable[[Obj], list[Obj]]] = {XRD: xrd_roles, PROVIDER_REVISION: provider_roles}


@dataclass(frozen=True, slots=True)
class RbacSettings:
    field_manager: str = "crossplane-rbac-manager"


def start(controllers: Controllers, settings: RbacSettings) -> None:
    for gvk in _ROLES:
        controllers.start(Controller(f"rbac/{gvk.kind.lower()}", gvk, partial(_grant, settings, gvk)))
    controllers.start(Controller("rbac/clusterrole", CLUSTER_ROLE, _revoke))


async def _grant(settings: RbacSettings, gvk: GVK, key: Key, turn: Turn) -> Result:
    owner = await turn.get(gvk, key.name)
    for role in _ROLES[gvk](owner) if owner else ():
        role["metadata"]["annotations"] = {_OWNER: f"{gvk.kind}/{key.name}"}
        if not _matches(await turn.get(CLUSTER_ROLE, name_of(role)), role):
            await turn.perform(Apply(role, settings.field_manager))
    return DONE


def _matches(found: Obj | None, role: Obj) -> bool:
    return (
        found is not None
        and found.get("rules") == role["rules"]
        and labels_of(role).items() <= labels_of(found).items()
        and annotations_of(role).items() <= annotations_of(found).items()
    )


async def _revoke(key: Key, turn: Turn) -> Result:
    role = await turn.get(CLUSTER_ROLE, key.name)
    if role is None:
        return DONE
    kind, _, name = annotations_of(role).get(_OWNER, "").partition("/")
    gvk = next((gvk for gvk in _ROLES if gvk.kind == kind), None)
    if gvk and name and await turn.get(gvk, name) is None and await turn.get_live(gvk, name) is None:
        await turn.perform(Delete(role))
    return DONE
