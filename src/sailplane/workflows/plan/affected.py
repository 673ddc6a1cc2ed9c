"""Finds the objects that a change is sure to affect although the files do not name them."""

import asyncio
from collections.abc import Iterable

from sailplane.api.activation import has_category
from sailplane.api.composites import storage_gvk
from sailplane.api.conditions import SYNCED, find_condition
from sailplane.api.errors import KindNotServed
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION, XRD
from sailplane.api.objects import GVK, Obj, Ref, dig, labels_of, name_of
from sailplane.composition.revisions import NAME_LABEL, label_for
from sailplane.workflows.plan.lookups import controller_ref
from sailplane.workflows.plan.results import Prediction
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster
from sailplane.workflows.schemas.catalog import crds_from

_MOST_WORDS = 100


async def parents_of(cluster: SimulatedCluster, entry: Entry) -> list[Ref]:
    """The object's claim or controlling XR, whose controller may overwrite a change to the object."""
    obj = entry.live or {}
    if claim := dig(obj, "spec", "claimRef"):
        return [Ref(GVK.of(claim), claim["namespace"], claim["name"])] if "kind" in claim else []
    return list(filter(None, [await controller_ref(cluster, obj, "composite")]))


async def composites_of(cluster: SimulatedCluster, entry: Entry) -> list[Obj]:
    """The XRs that a changed XRD defines, or that may use a changed Composition or CompositionRevision."""
    kind, obj = str(entry.ref.gvk), entry.written or entry.live or {}
    if kind == str(XRD):
        return await _all_of(cluster, (storage_gvk(crd) for crd in crds_from(obj)))
    if kind in (str(COMPOSITION), str(COMPOSITION_REVISION)) and obj.get("spec"):
        label = label_for(name_of(obj)) if kind == str(COMPOSITION) else labels_of(obj).get(NAME_LABEL)
        found = await _all_of(cluster, [GVK.of(obj["spec"]["compositeTypeRef"])])
        chosen = (
            dig(each, "spec", "crossplane", "compositionRef", "name")
            or dig(each, "spec", "compositionRef", "name")
            for each in found
        )
        return [xr for xr, name in zip(found, chosen, strict=True) if not name or label_for(name) == label]
    return []


def fails_only_in_plan(entry: Entry, prediction: Prediction) -> bool:
    """Whether an XR's pipeline failed in its preview, though not in the cluster, as when a function is out of reach."""
    if (synced := find_condition(entry.live or {}, SYNCED)) is None:
        return False  # Its controller has not run it either, so nothing of it exists that could change.
    failure = synced.get("message") or ""
    return not prediction.changes and _gist(prediction.unknown) not in _gist(failure)


def _gist(message: str) -> str:
    """A failure without what differs between runs or is cut from a condition: a trace, times, addresses and IDs."""
    words = message.partition("\n")[0].split()[:_MOST_WORDS]
    return " ".join("0" if any(map(str.isdigit, word)) else word for word in words)


async def of_category(cluster: SimulatedCluster, category: str) -> list[Obj]:
    kinds = [each.gvk for each in await cluster.live.resources() if has_category(each, category)]
    return await _all_of(cluster, kinds)


async def _all_of(cluster: SimulatedCluster, kinds: Iterable[GVK]) -> list[Obj]:
    async def of(gvk: GVK) -> list[Obj]:
        try:
            return await cluster.objects(gvk)
        except KindNotServed:
            return []

    return [obj for found in await asyncio.gather(*map(of, kinds)) for obj in found]
