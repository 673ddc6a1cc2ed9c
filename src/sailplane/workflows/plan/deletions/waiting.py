"""Finds the objects whose deletion began earlier, and may have been waiting for one that has just gone.

Reading such an object through `Store.reader` is enough to have the simulation follow it.
"""

from contextlib import suppress

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import PROVIDER
from sailplane.api.lookups import controllers_above
from sailplane.api.objects import GVK, NAMESPACE, Obj, Ref, dig, namespace_of
from sailplane.api.usages import is_usage, usage_ref
from sailplane.errors import SailplaneError
from sailplane.managed.provider_configs.reference import config_ref_of
from sailplane.workflows.plan import affected
from sailplane.workflows.plan.composite_types import composite_type
from sailplane.workflows.plan.deletions.store import Store


async def notice_waiting(gone: Obj, store: Store) -> None:
    reader, gvk = store.reader(), GVK.of(gone)
    categories = set((await reader.resource(gvk)).categories)
    refs: list[Ref | None] = [Ref(NAMESPACE, "", namespace_of(gone))] if namespace_of(gone) else []
    if is_usage(gone):
        refs.append(usage_ref(gone, "of"))
    if "composite" in categories and "kind" in (claim := dig(gone, "spec", "claimRef") or {}):
        refs.append(Ref(GVK.of(claim), claim["namespace"], claim["name"]))
    if categories & {"composite", "claim"}:
        with suppress(SailplaneError):
            await composite_type(gvk, reader)
    if categories & {"managed", "providerconfig"}:
        with suppress(Forbidden, KindNotServed):
            await reader.select(PROVIDER)
    if "managed" in categories:
        with suppress(Forbidden):  # The search for the resource's users has reported that.
            refs.append(await config_ref_of(gone, reader))
            if not store.knows_managed:
                store.knows_managed = True
                for each in await affected.of_category(store.cluster, "managed"):
                    await store.notice(each)
    relatives = [gone]
    for ref in filter(None, refs):
        with suppress(Forbidden, KindNotServed):
            relatives += filter(None, [await reader.get(ref.gvk, ref.name, ref.namespace)])
    for obj in relatives:
        async for _ in controllers_above(obj, reader):
            pass
