"""Finds what an XR has composed, after a write such as `kubectl replace` has wiped its references.

Without them it would lose track of what it holds or has moved. Its objects still name it as their owner, so the
garbage collector would take them along unseen.
"""

from contextlib import suppress

from sailplane.api.composites import Composite, storage_gvk
from sailplane.api.conditions import conditions_of, is_true
from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import CRD, GVK, Ref, finalizers_of, namespace_of
from sailplane.api.ownership import controls
from sailplane.api.reads import Reader
from sailplane.api.safety.data import categories_of, kind_holds_data
from sailplane.composition.composites.naming import FINALIZER

_KUBERNETES_KINDS = (
    *(GVK("", "v1", kind) for kind in ("PersistentVolumeClaim", "PersistentVolume", "Namespace")),
    GVK("apps", "v1", "StatefulSet"),
)


async def recover_lost_refs(xr: Composite, reader: Reader) -> set[Ref]:
    """Such a write takes the finalizer too, and leaves the status. Only then is the search worth its cost."""
    if xr.resource_refs or FINALIZER in finalizers_of(xr.obj) or not conditions_of(xr.obj):
        return set()
    kinds = [
        storage_gvk(crd)
        for crd in await reader.select(CRD)
        if is_true(crd, "Established")
        and (kind_holds_data(crd) or categories_of(crd) & {"managed", "composite"})
    ]
    found: set[Ref] = set()
    for gvk in (*kinds, *_KUBERNETES_KINDS):
        with suppress(Forbidden, KindNotServed):
            candidates = await reader.select(gvk, namespace=namespace_of(xr.obj) or None)
            found |= {Ref.of(each) for each in candidates if controls(xr.obj, each)}
    return found
