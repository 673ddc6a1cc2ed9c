"""Answers a controller's index lookups from the objects near the one that is previewed.

A controller has every object in its cache. A plan would have to list a whole kind for each index, and so take longer
with every unrelated object in the cluster.
"""

import asyncio
from contextlib import suppress

from sailplane.api.composites import children_of
from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import GVK, Obj, Ref, annotations_of, controller_of, namespace_of
from sailplane.api.reads import Index
from sailplane.managed.annotations import IDENTITY
from sailplane.managed.lifecycle.ownership_reads import BY_IDENTITY
from sailplane.managed.lifecycle.resource import exists
from sailplane.managed.references.refused_parents import BY_INTENDED_NAME, shares_account
from sailplane.managed.references.targets import BY_CONTROLLER, NOT_CREATED
from sailplane.workflows.plan.simulated_cluster import SimulatedCluster


async def lookup_nearby(
    cluster: SimulatedCluster, subject: Obj, seen: list[Obj], gvk: GVK, index: Index, value: str
) -> list[Obj] | None:
    """The objects that decide what the subject's controller does, or None if only a list can tell.

    `seen` has the objects that the preview has read so far.
    """
    if index is NOT_CREATED:  # The controller looks there only to subscribe.
        return []
    if index is BY_CONTROLLER:  # The controller uses only the objects that share the subject's XR.
        siblings = await _live_siblings(cluster, subject, gvk)
        return None if siblings is None else cluster.indexed(gvk, index, value, siblings)
    if index is BY_IDENTITY:
        live = await cluster.stored(Ref.of(subject))
        # An object gets an identity only if no older one has it, and no newer one can take precedence.
        if live and annotations_of(live).get(IDENTITY) == value:
            return cluster.indexed(gvk, index, value, [live] if GVK.of(live) == gvk else [])
    if index is BY_INTENDED_NAME:  # One parent that exists settles the question.
        found = cluster.indexed(gvk, index, value, [each for each in seen if GVK.of(each) == gvk])
        return found if any(exists(each) and shares_account(each, subject) for each in found) else None
    return None


async def controller_ref(cluster: SimulatedCluster, obj: Obj, *categories: str) -> Ref | None:
    """The object's controller, if its kind is in one of the categories."""
    if owner := controller_of(obj):
        with suppress(KindNotServed):
            resource = await cluster.resource(GVK.of(owner))
            if not set(categories).isdisjoint(resource.categories):
                return Ref(resource.gvk, namespace_of(obj) if resource.namespaced else "", owner["name"])
    return None


async def _live_siblings(cluster: SimulatedCluster, obj: Obj, gvk: GVK) -> list[Obj] | None:
    """An XR stores its references before it creates anything, so they name all that it controls."""
    if (parent := await controller_ref(cluster, obj, "composite")) is None:
        return None
    try:
        xr = (await cluster.entry(parent)).live or {}
    except Forbidden:
        return None
    refs = [ref._replace(gvk=gvk) for ref in children_of(xr) if str(ref.gvk) == str(gvk)]
    return list(filter(None, await asyncio.gather(*map(cluster.stored, refs))))
