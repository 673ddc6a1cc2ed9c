"""One reconcile of an object that is being deleted, by its controller's deciding code.

Each function performs the decided writes, and returns what the object still waits for, or "" if it may go.
"""

from collections.abc import Awaitable, Callable

from sailplane.api.composites import Composite
from sailplane.api.kinds import CLUSTER_USAGE, XRD
from sailplane.api.objects import CRD, GVK, SECRET, Obj, Ref, finalizers_of, is_paused
from sailplane.api.ownership import finalizer_patch
from sailplane.api.packages import PARENT_LABEL
from sailplane.api.safety.cascades import objects_of
from sailplane.api.writes import Delete, Patch
from sailplane.composition.claims import decide as claims
from sailplane.composition.composites import naming
from sailplane.composition.composites.deletion import decide_deletion
from sailplane.composition.composites.inventory import read_inventory
from sailplane.composition.composites.metadata_sync import protection_patches
from sailplane.composition.definitions import decide as definitions
from sailplane.composition.definitions.defined_kinds import CLAIMS, COMPOSITES
from sailplane.composition.deletion_guard import refusal_to_delete
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.managed.provider_configs import usage as provider_configs
from sailplane.packages.deletion.configurations import plan_configuration_removal
from sailplane.packages.deletion.providers import plan_removal
from sailplane.packages.types import CONFIGURATION_FINALIZER, PROVIDER_FINALIZER
from sailplane.protection import decide as usages
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.composite_types import composite_type
from sailplane.workflows.plan.deletions.store import Fate, Store

PAUSED = "It is paused."
_Finalizer = Callable[[Fate, Store], Awaitable[str]]


async def finalize(fate: Fate, store: Store) -> str:
    """A finalizer that is not Sailplane's is taken to be removed in time."""
    gvk, own = fate.entry.ref.gvk, finalizers_of(fate.obj)
    categories = (await store.cluster.resource(gvk)).categories
    for category, finalizer, reconcile in (
        ("claim", claims.FINALIZER, _claim),
        ("composite", naming.FINALIZER, _composite),
    ):
        if category in categories:
            if is_paused(fate.obj) and (finalizer in own or category == "claim"):
                return PAUSED if finalizer in own else ""
            # A controller that is not paused adds a missing finalizer. What a paused XR without one owns is deleted by
            # the garbage collector, which comes to the same.
            await store.patch(Patch(fate.obj, finalizer_patch(fate.obj, finalizer), ""))
            return await reconcile(fate, store)
    if gvk.kind == CRD.kind and gvk.group == CRD.group:
        return await _crd(fate, store)
    if str(gvk) == str(XRD):
        return await _xrd(fate, store)
    for finalizer in own:
        if finalizer in _CAN_BE_PAUSED and is_paused(fate.obj):
            return PAUSED
        if finalizer in _BY_FINALIZER and (waiting := await _BY_FINALIZER[finalizer](fate, store)):
            return waiting
    return ""


async def reconcile_usage(usage: Obj, store: Store, by: Fate) -> str:
    plan = await usages.decide(usage, store.reader())
    for write in plan.writes:
        if isinstance(write, Delete):
            await store.request(write.obj, by)
        else:
            await store.patch(write)
    return next((each.message for each in plan.conditions), "")


async def lift_provider_protection(fate: Fate, store: Store) -> None:
    """The ClusterUsages that protect a Provider are deleted once its kinds have no objects."""
    labels = {"crossplane.io/provider-protection": "true", PARENT_LABEL: fate.entry.ref.name}
    protecting = await store.reader().select(CLUSTER_USAGE, labels)
    if protecting and (await plan_removal(fate.obj, store.reader())).writes:
        for usage in protecting:
            await store.request(usage, fate, is_listed=False)


async def _claim(fate: Fate, store: Store) -> str:
    claim, reader = fate.obj, store.reader()
    type_ = await composite_type(fate.entry.ref.gvk, ClusterView(store.cluster))
    if protection := await claims.decide_protection(claim, type_, reader):
        await store.patch(protection)
    if refused := await refusal_to_delete(claim, reader):
        return refused
    deletion = await claims.decide_claim_deletion(claim, type_, reader)
    for delete in deletion.deletes:
        await store.request(delete.obj, fate, is_listed=GVK.of(delete.obj) != SECRET)
    return deletion.waiting


async def _composite(fate: Fate, store: Store) -> str:
    reader = store.reader()
    xr = Composite(fate.obj, await composite_type(fate.entry.ref.gvk, ClusterView(store.cluster)))
    try:
        inventory = await read_inventory(xr, ClusterView(store.cluster))
    except SailplaneError as error:  # If that is a Secret, the other resources can still be followed.
        fate.unknown, inventory = str(error), await read_inventory(xr, reader)
    for patch in protection_patches(xr, inventory).values():
        await store.patch(patch)
    if refused := await refusal_to_delete(xr.obj, reader):
        return refused
    deletion = await decide_deletion(xr, reader)
    for delete in deletion.deletes.values():
        await store.request(delete.obj, fate, is_listed=deletion.release is None)
    return deletion.waiting


async def _xrd(fate: Fate, store: Store) -> str:
    waiting = ""
    for kind in (CLAIMS, COMPOSITES) if CLAIMS.crd_name(fate.obj) else (COMPOSITES,):
        plan = await definitions.decide(fate.obj, store.reader(), kind)
        for write in filter(None, (plan.finalizer, plan.crd, *plan.composites.values())):
            if isinstance(write, Patch):
                await store.patch(write)
            else:
                await store.request(write.obj, fate, is_listed=write is not plan.crd)
        waiting = waiting or (plan.established.message if plan.established else "")
    return waiting


async def _crd(fate: Fate, store: Store) -> str:
    """Kubernetes deletes a CRD's objects without asking any webhook."""
    remaining = await objects_of(fate.obj, store.reader())
    for obj in remaining:
        if not (each := await store.request(obj, fate)).is_accepted:
            store.accept(each)
    return waiting_for(remaining)


async def _usage(fate: Fate, store: Store) -> str:
    return await reconcile_usage(fate.obj, store, fate)


async def _provider_config(fate: Fate, store: Store) -> str:
    ref = fate.entry.ref
    users = await provider_configs.users_of(ref.gvk, ref.key, store.reader())
    for user in users:
        await store.notice(user)
    return provider_configs.in_use_message(users) if users else ""


async def _provider(fate: Fate, store: Store) -> str:
    """The CRDs that it deletes have no objects, so they are not followed."""
    removal = await plan_removal(fate.obj, store.reader())
    return "" if removal.writes or removal.hands_over else removal.waiting


async def _configuration(fate: Fate, store: Store) -> str:
    return (await plan_configuration_removal(fate.obj, store.reader())).waiting


def waiting_for(objects: list[Obj]) -> str:
    names = some_of(sorted(str(Ref.of(each)) for each in objects), 10)
    return names and f"Waiting until these are deleted: {names}."


_BY_FINALIZER: dict[str, _Finalizer] = {
    usages.FINALIZER: _usage,
    provider_configs.FINALIZER: _provider_config,
    PROVIDER_FINALIZER: _provider,
    CONFIGURATION_FINALIZER: _configuration,
}
_CAN_BE_PAUSED = (usages.FINALIZER, PROVIDER_FINALIZER, CONFIGURATION_FINALIZER)
