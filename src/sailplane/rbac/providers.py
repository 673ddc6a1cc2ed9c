"""What a provider's revision is granted, and to which accounts."""

from sailplane import clock
from sailplane.api.conditions import Condition, with_conditions
from sailplane.api.kinds import DEPLOYMENT, PROVIDER_REVISION
from sailplane.api.objects import Obj, dig, labels_of, name_of, namespace_of
from sailplane.api.packages import (
    DEPLOYMENTS_BY_REVISION,
    FAMILY_LABEL,
    PERMISSIONS_GRANTED,
    SERVES_LABEL,
    account_of,
    builtin_image,
    image_of,
)
from sailplane.api.reads import Reader
from sailplane.api.roles import CLUSTER_ROLE, cluster_role_binding
from sailplane.api.writes import SetStatus
from sailplane.engine.contract import ReconcileContext
from sailplane.formats.text import some_of
from sailplane.rbac.base import BUILTIN_ROLE
from sailplane.rbac.requests import refused
from sailplane.rbac.roles import provider_roles
from sailplane.rbac.settings import RbacSettings


async def provider_grants(settings: RbacSettings, revision: Obj, ctx: ReconcileContext) -> list[Obj]:
    if builtin_image(revision):
        roles = provider_roles(revision)
        own = {"kind": "ServiceAccount", "name": account_of(revision), "namespace": settings.namespace}
        return (
            [*roles, cluster_role_binding(name_of(roles[-1]), {}, [own])] if roles and own["name"] else roles
        )
    roles = provider_roles(
        revision, await _family_members(revision, ctx), await _granted(settings, revision, ctx)
    )
    if not roles:
        return []
    subjects = [
        {"kind": "ServiceAccount", "name": name, "namespace": settings.namespace}
        for each in await ctx.lookup(DEPLOYMENT, DEPLOYMENTS_BY_REVISION, name_of(revision))
        # Anyone who can make a Deployment elsewhere could otherwise take a provider's rights.
        if namespace_of(each) == settings.namespace
        and (name := dig(each, "spec", "template", "spec", "serviceAccountName"))
    ]
    return [*roles, cluster_role_binding(name_of(roles[-1]), {}, subjects)]


def dedicated_grants(settings: RbacSettings, deployment: Obj) -> list[Obj]:
    if namespace_of(deployment) != settings.namespace or SERVES_LABEL not in labels_of(deployment):
        return []
    account = dig(deployment, "spec", "template", "spec", "serviceAccountName") or "default"
    binding = cluster_role_binding(
        BUILTIN_ROLE, {}, [{"kind": "ServiceAccount", "name": account, "namespace": settings.namespace}]
    )
    return [binding | {"metadata": {"name": f"{BUILTIN_ROLE}:{name_of(deployment)}"}}]


async def _family_members(revision: Obj, reader: Reader) -> list[Obj]:
    """The revisions of the same provider family and organization. Any package could claim the label alone."""
    family = labels_of(revision).get(FAMILY_LABEL)
    members = await reader.select(PROVIDER_REVISION, {FAMILY_LABEL: family}) if family else []
    return [each for each in members if _organization(each) == _organization(revision)]


def _organization(revision: Obj) -> str:
    return image_of(revision).rpartition("/")[0]


async def _granted(settings: RbacSettings, revision: Obj, ctx: ReconcileContext) -> list[Obj]:
    """The extra permissions that the revision requests if all of them are allowed, and otherwise none."""
    if not (requested := dig(revision, "status", "permissionRequests") or []):
        return []
    denied = refused(requested, dig(await ctx.get(CLUSTER_ROLE, settings.allowed_role), "rules") or [])
    verdict = Condition(PERMISSIONS_GRANTED, True, "PermissionsAllowed")
    if denied:
        message = (
            f"It asks for permissions that are not allowed: {some_of(denied, 10)}. To allow them, put them in a "
            'ClusterRole labelled rbac.crossplane.io/aggregate-to-allowed-provider-permissions: "true".'
        )
        verdict = Condition(PERMISSIONS_GRANTED, False, "PermissionsRefused", message)
    await ctx.perform(
        SetStatus(revision, with_conditions(revision, [verdict], clock.now()), settings.field_manager)
    )
    return [] if denied else requested
