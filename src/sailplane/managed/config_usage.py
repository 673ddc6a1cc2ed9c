"""The controller of a ProviderConfig kind: it counts an object's users, and keeps it until they have gone.

Upstream stores a ProviderConfigUsage for each user. An index costs no writes, and works in a namespace that
is being deleted, where nothing can be created.
"""

import asyncio

from sailplane import clock
from sailplane.api.composites import storage_gvk
from sailplane.api.conditions import Condition, is_true, merge_conditions
from sailplane.api.objects import CRD, GVK, Key, Obj, Ref, dig, finalizers_of, is_deleting, namespace_of
from sailplane.api.reads import Index, Reader
from sailplane.api.writes import Patch, SetStatus
from sailplane.engine.contract import DONE, Controller, Result, Turn
from sailplane.formats.text import some_of
from sailplane.managed.annotations import MANAGER

_FINALIZER = "in-use.crossplane.io"


def config_of(obj: Obj) -> tuple[str, Key]:
    """The kind and key of a managed resource's ProviderConfig. One in a namespace is in the object's own."""
    ref, namespace = dig(obj, "spec", "providerConfigRef") or {}, namespace_of(obj)
    kind = ref.get("kind") or ("ClusterProviderConfig" if namespace else "ProviderConfig")
    return kind, Key(namespace if kind == "ProviderConfig" else "", ref.get("name") or "default")


def _config_groups(crd: Obj) -> list[str]:
    """A ProviderConfig of `a.org` serves the managed kinds of `a.org` and of `*.a.org`."""
    group = crd["spec"]["group"]
    is_managed = "managed" in crd["spec"]["names"].get("categories", ()) and is_true(crd, "Established")
    return [group, group.partition(".")[2]] if is_managed else []


_BY_CONFIG_GROUP = Index("config-group", _config_groups)
_BY_CONFIG = Index("config", lambda obj: ["{}/{}".format(*config_of(obj))])


async def users_of(gvk: GVK, key: Key, reader: Reader) -> list[Obj]:
    kinds = [storage_gvk(crd) for crd in await reader.lookup(CRD, _BY_CONFIG_GROUP, gvk.group)]
    return [obj for kind in kinds for obj in await reader.lookup(kind, _BY_CONFIG, f"{gvk.kind}/{key}")]


def config_controller(gvk: GVK, interval: float) -> Controller:
    """Every change of a user wakes its ProviderConfig, so turns are at least `interval` seconds apart."""

    async def reconcile(key: Key, turn: Turn) -> Result:
        config = await turn.get(gvk, key.name, key.namespace)
        if config is None:
            return DONE
        if not is_deleting(config) and _FINALIZER not in finalizers_of(config):
            finalizers = [*finalizers_of(config), _FINALIZER]
            config = await turn.perform(Patch(config, {"metadata": {"finalizers": finalizers}}, MANAGER))
        users = await users_of(gvk, key, turn)
        if is_deleting(config) and not users:
            finalizers = [each for each in finalizers_of(config) if each != _FINALIZER]
            await turn.perform(Patch(config, {"metadata": {"finalizers": finalizers}}, MANAGER))
            return DONE
        await turn.perform(SetStatus(config, _status(config, users), MANAGER))
        await asyncio.sleep(interval)
        return DONE

    return Controller(f"config/{str(gvk).lower()}", gvk, reconcile)


def _status(config: Obj, users: list[Obj]) -> Obj:
    status: Obj = {"users": len(users)} if users else {}
    if is_deleting(config):
        message = (
            f"Deletion waits for the objects that use it: {some_of(str(Ref.of(user)) for user in users)}."
        )
        status["conditions"] = merge_conditions(
            config, [Condition("Terminating", True, "InUse", message)], clock.now()
        )
    return status
