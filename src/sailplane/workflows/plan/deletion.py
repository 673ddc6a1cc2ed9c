"""Simulates a deletion: what it cascades to, and what would block it."""

from contextlib import suppress

from sailplane import clock
from sailplane.api.composites import children_of
from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import CONFIGURATION
from sailplane.api.objects import NAMESPACE, Identity, Obj, Ref, dig, is_paused, labels_of, uid_of
from sailplane.api.ownership import controls
from sailplane.api.safety.cascades import (
    crds_under,
    deletion_objection,
    is_definition,
    objects_at_risk,
    objects_of,
    xrds_of,
)
from sailplane.api.safety.protection import is_protected, protection_of, protection_patch
from sailplane.api.usages import IN_USE, USAGE_KINDS, usage_identity
from sailplane.formats.patches import patched
from sailplane.formats.text import some_of
from sailplane.managed.annotations import EXTERNAL_NAME, external_name_of
from sailplane.managed.contract import ManagedKind
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.lifecycle.decisions import Release, Wait
from sailplane.managed.lifecycle.resource import ManagedResource
from sailplane.managed.lifecycle.rules import precheck
from sailplane.managed.references.deletion_order import Dependants
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.results import Field, Prediction, change_of
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster


async def delete(cluster: SimulatedCluster, ref: Ref, *, with_definition: bool = False) -> None:
    """Delete an object from the simulated cluster, with its children and the objects of kinds that it defines."""
    entry = await cluster.entry(ref)
    if (obj := entry.current) is None:
        entry.goes_with_definition &= with_definition
        return
    entry.goes_with_definition = with_definition
    cluster.change(entry, written=None)
    if is_protected(obj) or is_paused(obj):
        return
    for child in children_of(obj):
        with suppress(KindNotServed):
            found = await cluster.get(child.gvk, child.key)
            if found and (controls(obj, found) or dig(found, "spec", "claimRef", "name") == ref.name):
                if lifting := protection_patch(obj, found, ""):
                    cluster.record(await cluster.entry(child), lifting.changes)
                await delete(cluster, child, with_definition=with_definition)
    for each in await _defined_by(obj, cluster) if is_definition(ref.gvk) else ():
        await delete(cluster, Ref.of(each), with_definition=True)


async def _defined_by(definition: Obj, cluster: SimulatedCluster) -> list[Obj]:
    present = ClusterView(cluster.without_changes())
    if definition["kind"] == CONFIGURATION.kind:
        return await xrds_of(definition, present)
    return [obj for crd in await crds_under(definition, present) for obj in await objects_of(crd, present)]


async def _data_at_stake(cluster: SimulatedCluster, entry: Entry, live: Obj) -> str:
    """Why the webhook would refuse to delete this definition, or "". XRDs deleted with their Configuration pass."""
    if not is_definition(entry.ref.gvk) or entry.goes_with_definition:
        return ""
    going = {
        uid_of(each.live)
        for each in cluster.entries.values()
        if each.live
        and each.written is None
        and not each.goes_with_definition
        and not is_definition(each.ref.gvk)
    }
    try:
        at_risk = await objects_at_risk(live, ClusterView(cluster.without_changes()), going)
        found = deletion_objection(live, at_risk)
    except (Forbidden, KindNotServed) as error:
        return f"It is not known whether data would go with it: {error}"
    return found.message if found else ""


async def preview_deletion(
    cluster: SimulatedCluster, entry: Entry, is_managed: bool, kind: ManagedKind | None, kinds: ManagedKinds
) -> Prediction:
    """Whether the external resource is deleted or orphaned, and what would block the deletion."""
    live = entry.live
    assert live is not None
    change = change_of(entry.ref, "delete")
    deleted = {"metadata": {"deletionTimestamp": clock.timestamp(clock.now())}}
    # `recorded` is applied first, since the object's parent may be about to add or lift its deletion protection.
    obj = patched(patched(live, entry.recorded), deleted)
    refusal = "It is paused." if is_paused(live) else ""
    if is_managed:
        resource = ManagedResource.of(obj)
        decision = precheck(resource)
        if resource.may_hold_resource:
            change.action, change.in_cloud = "orphan" if isinstance(decision, Release) else "delete", True
            change.fields = [Field(f"metadata.annotations[{EXTERNAL_NAME}]", external_name_of(live), None)]
        # `kind` is None if the provider is not built in. Of `precheck`'s reasons to wait, only a pause applies then.
        waits = isinstance(decision, Wait) and (kind or resource.is_paused)
        refusal = (refusal or decision.report.events[-1][1]) if decision and waits else ""
    obstacle = (
        protection_of(obj)
        or refusal
        or await _usages(cluster, live)
        or await _data_at_stake(cluster, entry, live)
    )
    is_destroyed = change.in_cloud and change.action == "delete" and not obstacle
    if kind and is_destroyed and (users := await Dependants(kinds, ClusterView(cluster)).users(live, kind)):
        obstacle = f"The deletion waits for the objects that still use it: {some_of(map(str, users), 10)}."
    if obstacle:
        change.action, change.notes = "blocked", [obstacle]
    unknown = "What it holds is deleted too, and is not followed." if entry.ref.gvk == NAMESPACE else ""
    return Prediction([change], unknown=unknown)


async def _usages(cluster: SimulatedCluster, obj: Obj) -> str:
    if IN_USE not in labels_of(obj):
        return ""
    holding = []
    for gvk in USAGE_KINDS:
        for usage in await cluster.objects(gvk):
            user = cluster.entries.get(usage_identity(usage, "by") or Identity("", "", ""))
            is_user_deleted = user and user.written is None
            if usage_identity(usage, "of") == Identity.of(Ref.of(obj)) and not is_user_deleted:
                holding.append(str(Ref.of(usage)))
    return f"It is in use, by {some_of(holding)}." if holding else ""
