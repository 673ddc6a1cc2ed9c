"""What a deletion takes along, and what would hold it up."""

from contextlib import suppress

from sailplane.api.composites import children_of, storage_gvk
from sailplane.api.failures import KindNotServed
from sailplane.api.kinds import XRD
from sailplane.api.objects import CRD, NAMESPACE, Identity, Obj, Ref, dig, is_paused, labels_of
from sailplane.api.ownership import controls
from sailplane.api.policies import Policies
from sailplane.api.protection import PROTECTED, is_protected
from sailplane.api.usages import IN_USE, USAGE_KINDS, party_identity
from sailplane.formats.text import some_of
from sailplane.managed.annotations import EXTERNAL_NAME, external_name_of
from sailplane.managed.contract import ManagedKind
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.lifecycle.resource import ManagedResource
from sailplane.managed.references.dependants import Dependants
from sailplane.workflows.plan.managed import Finding
from sailplane.workflows.plan.results import Field, change_of
from sailplane.workflows.plan.world import Entry, Looking, World
from sailplane.workflows.schemas.catalog import crds_from


async def delete(world: World, ref: Ref) -> None:
    entry = await world.entry(ref)
    if (obj := entry.current) is None:
        return
    world.change(entry, written=None)
    if is_protected(obj) or is_paused(obj):
        return
    for child in children_of(obj):
        with suppress(KindNotServed):
            found = await world.get(child.gvk, child.key)
            if found and (controls(obj, found) or dig(found, "spec", "claimRef", "name") == ref.name):
                await delete(world, child)
    for crd in crds_from(obj) if str(ref.gvk) in (str(XRD), str(CRD)) else ():
        for instance in await world.objects(storage_gvk(crd)):
            await delete(world, Ref.of(instance))


async def deletion(
    world: World, entry: Entry, is_managed: bool, kind: ManagedKind | None, kinds: ManagedKinds
) -> Finding:
    live = entry.live
    assert live is not None
    change = change_of(
        entry.ref, "delete", in_cloud=is_managed and ManagedResource.of(live).may_hold_resource
    )
    if change.in_cloud:
        change.fields = [Field(f"metadata.annotations[{EXTERNAL_NAME}]", external_name_of(live), None)]
        change.action = "delete" if Policies.of(live).delete else "orphan"
    obstacle = (
        PROTECTED
        if is_protected(live)
        else "It is paused."
        if is_paused(live)
        else await _usages(world, live)
    )
    is_destroyed = change.in_cloud and change.action == "delete" and not obstacle
    if kind and is_destroyed and (users := await Dependants(kinds, Looking(world)).users(live, kind)):
        obstacle = f"The deletion waits for the objects that still use it: {some_of(map(str, users), 10)}."
    if obstacle:
        change.action, change.notes = "blocked", [obstacle]
    is_container = entry.ref.gvk == NAMESPACE or entry.ref.gvk.kind == "Configuration"
    return Finding([change], gap="What it holds is deleted too, and is not followed." if is_container else "")


async def _usages(world: World, obj: Obj) -> str:
    if IN_USE not in labels_of(obj):
        return ""
    holding = []
    for gvk in USAGE_KINDS:
        for usage in await world.objects(gvk):
            user = world.entries.get(party_identity(usage, "by") or Identity("", "", ""))
            if party_identity(usage, "of") == Identity.of(Ref.of(obj)) and not (
                user and user.written is None
            ):
                holding.append(str(Ref.of(usage)))
    return f"It is in use, by {some_of(holding)}." if holding else ""
