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
from sailplane.rbac.roles import MANAGER, provider_roles
from sailplane.rbac.settings import RbacSettings


async def provider_grants(settings: RbacSettings, revision: Obj, ctx: ReconcileContext) -> list[Obj]:
    if builtin_image(revision):
        roles = provider_roles(revision)
        if roles and (account := account_of(revision)):
            return [*roles, _binding(name_of(roles[-1]), [account], settings)]
        return roles
    family = await _family_members(revision, ctx)
    roles = provider_roles(revision, family, await _granted(settings, revision, ctx))
    if not roles:
        return []
    accounts = [
        name
        for each in await ctx.lookup(DEPLOYMENT, DEPLOYMENTS_BY_REVISION, name_of(revision))
        # The namespace is checked, so that a Deployment elsewhere cannot take a provider's permissions.
        if namespace_of(each) == settings.namespace
        and (name := dig(each, "spec", "template", "spec", "serviceAccountName"))
    ]
    return [*roles, _binding(name_of(roles[-1]), accounts, settings)]


def dedicated_grants(settings: RbacSettings, deployment: Obj) -> list[Obj]:
    if namespace_of(deployment) != settings.namespace or SERVES_LABEL not in labels_of(deployment):
        return []
    account = dig(deployment, "spec", "template", "spec", "serviceAccountName") or "default"
    binding = _binding(BUILTIN_ROLE, [account], settings)
    return [binding | {"metadata": {"name": f"{BUILTIN_ROLE}:{name_of(deployment)}"}}]


def _binding(role: str, accounts: list[str], settings: RbacSettings) -> Obj:
    subjects = [
        {"kind": "ServiceAccount", "name": name, "namespace": settings.namespace} for name in accounts
    ]
    return cluster_role_binding(role, {}, subjects)


async def _family_members(revision: Obj, reader: Reader) -> list[Obj]:
    """The revisions with the same family label and image organization. Any package could set the label alone."""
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
    await ctx.perform(SetStatus(revision, with_conditions(revision, [verdict], clock.now()), MANAGER))
    return [] if denied else requested
