"""The controller of a ProviderConfig kind. It counts each config's users, and blocks its deletion while it has any.

Crossplane stores a ProviderConfigUsage for each user. A cache index is used instead: it costs no writes, and works in a
namespace that is being deleted, where nothing can be created.
"""

import asyncio

from sailplane import clock
from sailplane.api.activation import can_have_objects
from sailplane.api.composites import storage_gvk
from sailplane.api.conditions import Condition, conditions_of, merge_conditions
from sailplane.api.objects import CRD, GVK, Key, Obj, Ref, finalizers_of, is_deleting
from sailplane.api.ownership import finalizer_patch
from sailplane.api.reads import Index, Reader
from sailplane.api.writes import Patch, SetStatus
from sailplane.engine.contract import DONE, Controller, ReconcileContext, Result
from sailplane.formats.text import some_of
from sailplane.managed.annotations import MANAGER
from sailplane.managed.provider_configs import spare_credentials
from sailplane.managed.provider_configs.reference import config_groups, config_of

FINALIZER = "in-use.crossplane.io"


def _config_groups(crd: Obj) -> list[str]:
    is_managed = "managed" in crd["spec"]["names"].get("categories", ()) and can_have_objects(crd)
    return config_groups(crd["spec"]["group"]) if is_managed else []


_BY_CONFIG_GROUP = Index("config-group", _config_groups)
_BY_CONFIG = Index("config", lambda obj: ["{}/{}".format(*config_of(obj))])


async def users_of(gvk: GVK, key: Key, reader: Reader) -> list[Obj]:
    kinds = [storage_gvk(crd) for crd in await reader.lookup(CRD, _BY_CONFIG_GROUP, gvk.group)]
    return [obj for kind in kinds for obj in await reader.lookup(kind, _BY_CONFIG, f"{gvk.kind}/{key}")]


def in_use_message(users: list[Obj]) -> str:
    return f"Deletion waits for the objects that use it: {some_of(str(Ref.of(user)) for user in users)}."


def config_controller(gvk: GVK, interval: float, namespace: str) -> Controller:
    """The controller of one ProviderConfig kind. `namespace` is the control plane's own.

    Every change to a resource that uses the config triggers a reconcile. To limit their rate, each reconcile ends by
    sleeping for `interval` seconds.
    """

    async def reconcile(key: Key, ctx: ReconcileContext) -> Result:
        config = await ctx.get(gvk, key.name, key.namespace)
        if config is None:
            if removal := await spare_credentials.removal(Ref(gvk, *key), ctx, namespace):
                await ctx.perform(removal)
            return DONE
        if not is_deleting(config) and (changes := finalizer_patch(config, FINALIZER)):
            config = await ctx.perform(Patch(config, changes, MANAGER))
        users = await users_of(gvk, key, ctx)
        if is_deleting(config) and not users:
            if removal := await spare_credentials.removal(Ref.of(config), ctx, namespace):
                await ctx.perform(removal)
            finalizers = [each for each in finalizers_of(config) if each != FINALIZER]
            await ctx.perform(Patch(config, {"metadata": {"finalizers": finalizers}}, MANAGER))
            return DONE
        if renewal := await spare_credentials.renewal(config, ctx, namespace):
            await ctx.perform(renewal)
        await ctx.perform(SetStatus(config, _status(config, users), MANAGER))
        await asyncio.sleep(interval)
        return DONE

    return Controller(f"config/{str(gvk).lower()}", gvk, reconcile)


def _status(config: Obj, users: list[Obj]) -> Obj:
    status: Obj = {"users": len(users)} if users else {}
    if is_deleting(config):
        in_use = Condition("Terminating", True, "InUse", in_use_message(users))
        status["conditions"] = merge_conditions(config, [in_use], clock.now())
    elif conditions := conditions_of(config):  # A feed's controller keeps a condition here.
        status["conditions"] = conditions
    return status
