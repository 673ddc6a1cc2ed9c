"""Installs what the controllers need before they start: the core CRDs, their accounts and their roles."""

import asyncio
from contextlib import suppress

from sailplane.api.borrowing import with_borrowed
from sailplane.api.conditions import is_true
from sailplane.api.failures import AlreadyExists
from sailplane.api.kinds import ACTIVATION_POLICY, LOCK, RUNTIME_CONFIG
from sailplane.api.models.core import CORE_KINDS
from sailplane.api.objects import CRD, GVK, NAMESPACE, Obj, name_of
from sailplane.api.packages import PULLED_ONLY
from sailplane.api.protection import protection_policy
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.kube.config import ClusterConfig
from sailplane.rbac.base import base_objects

_MANAGER = "sailplane-install"


async def install_into(cluster: ClusterConfig, namespace: str) -> None:
    async with Client(cluster) as client:
        await install(client, namespace)


async def install(client: Client, namespace: str, *, timeout: float = 120, interval: float = 0.05) -> None:
    """Return once the kinds are served and the roles are in force. Repeating it changes nothing."""
    home = {"apiVersion": NAMESPACE.api_version, "kind": NAMESPACE.kind, "metadata": {"name": namespace}}
    await client.apply(home, manager=_MANAGER)
    kubernetes = (await client.openapi(GVK("apps", "v1", "Deployment")))["components"]["schemas"]
    crds = [with_borrowed(kind.crd(), kubernetes) for kind in CORE_KINDS]
    objects = [*crds, *base_objects(namespace), *protection_policy()]
    applied = await asyncio.gather(*(client.apply(obj, manager=_MANAGER) for obj in objects))
    deadline = asyncio.get_running_loop().time() + timeout
    for obj in applied:
        while problem := _unfinished(obj):
            if asyncio.get_running_loop().time() > deadline:
                raise SailplaneError(f"after {timeout:g} s, {obj['kind']} {name_of(obj)} {problem}")
            await asyncio.sleep(interval)
            obj = await client.get(GVK.of(obj), name_of(obj))
    for group in {kind.gvk.group for kind in CORE_KINDS}:
        client.forget_discovery(group)
    for obj in _defaults():
        with suppress(AlreadyExists):
            await client.create(obj, _MANAGER)


def _defaults() -> list[Obj]:
    """Users may change these, so they are only ever created."""

    def named(gvk: GVK, name: str, **metadata: Obj) -> Obj:
        return {"apiVersion": gvk.api_version, "kind": gvk.kind, "metadata": {"name": name, **metadata}}

    policy = named(ACTIVATION_POLICY, "default", labels={PULLED_ONLY: "true"}) | {"spec": {"activate": ["*"]}}
    return [named(LOCK, "lock"), named(RUNTIME_CONFIG, "default") | {"spec": {}}, policy]


def _unfinished(obj: Obj) -> str:
    if obj["kind"] == CRD.kind and not is_true(obj, "Established"):
        return "is not established; `kubectl describe` on it says why"
    # That rule is the newest, so an upgrade waits for it too.
    if (
        "aggregationRule" in obj
        and name_of(obj) == "crossplane"
        and "deployments" not in str(obj.get("rules"))
    ):
        return "has no rules; check that kube-controller-manager is running"
    return ""
