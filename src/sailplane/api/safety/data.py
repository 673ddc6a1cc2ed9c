"""Which objects hold data, and so may be deleted only when a user asks for it.

A kind declares this in an annotation on its CRD. Built-in providers set it from their catalogs, and an administrator
can set it on any other CRD.
"""

from collections.abc import AsyncIterator

from sailplane.api.composites import children_of
from sailplane.api.lookups import crd_of, get_in_any_version
from sailplane.api.objects import GVK, Identity, Obj, Ref, annotations_of, dig
from sailplane.api.ownership import controls
from sailplane.api.policies import Policies
from sailplane.api.reads import Reader

HOLDS_DATA = "sailplane.dev/holds-data"

_KUBERNETES_KINDS = frozenset({"PersistentVolumeClaim", "PersistentVolume", "Namespace"})
_NOP_GROUPS = frozenset({"nop.crossplane.io", "nop.m.crossplane.io"})
_WRAPPERS = frozenset({"Object.kubernetes.crossplane.io", "Object.kubernetes.m.crossplane.io"})
_DEFINITIONS = frozenset({"CustomResourceDefinition", "CompositeResourceDefinition"})
_PARENTS = frozenset({"composite", "claim"})


def categories_of(crd: Obj | None) -> frozenset[str]:
    return frozenset(dig(crd, "spec", "names", "categories") or ())


def kind_holds_data(crd: Obj) -> bool:
    """Whether the CRD's objects hold data. A managed kind without the annotation is assumed to, to be safe."""
    if (said := annotations_of(crd).get(HOLDS_DATA)) is not None:
        return said != "false"
    return "managed" in categories_of(crd) and crd["spec"]["group"] not in _NOP_GROUPS


async def holds_data(obj: Obj, reader: Reader) -> bool:
    """Whether the object itself holds data. `data_under` also looks at what it composes."""
    if str(GVK.of(obj)) in _WRAPPERS:
        return await _manifest_holds_data(dig(obj, "spec", "forProvider", "manifest") or {}, reader)
    if crd := await crd_of(GVK.of(obj), reader):
        return kind_holds_data(crd)
    if str(GVK.of(obj)) == "StatefulSet.apps":
        return bool(dig(obj, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete")
    return str(GVK.of(obj)) in _KUBERNETES_KINDS


async def _manifest_holds_data(manifest: Obj, reader: Reader) -> bool:
    """Whether the manifest inside a provider-kubernetes Object holds data.

    The manifest may go to another cluster, whose objects cannot be seen from here. So CRDs, XRDs, XRs and claims are
    assumed to hold data.
    """
    if not all(isinstance(manifest.get(key), str) for key in ("apiVersion", "kind")):
        return False
    if manifest["kind"] in _DEFINITIONS:
        return True
    is_parent = not _PARENTS.isdisjoint(categories_of(await crd_of(GVK.of(manifest), reader)))
    return is_parent or await holds_data(manifest, reader)


async def policies_of(obj: Obj, reader: Reader) -> Policies | None:
    """A managed resource's policies, or None for any other object: an XR's `deletionPolicy` is just a user's field."""
    return Policies.of(obj) if "managed" in categories_of(await crd_of(GVK.of(obj), reader)) else None


async def tree_of(obj: Obj, reader: Reader) -> AsyncIterator[Obj]:
    """The object and all that is deleted with it: a claim's XR, and the composed resources of each XR."""
    pending, seen = [obj], {Identity.of(Ref.of(obj))}
    while pending:
        yield (parent := pending.pop())
        for ref in children_of(parent):
            if Identity.of(ref) in seen:
                continue
            child = await get_in_any_version(ref.gvk, ref.name, ref.namespace, reader)
            if child and (controls(parent, child) or _is_claimed_by(parent, child)):
                seen.add(Identity.of(ref))
                pending.append(child)


def _is_claimed_by(claim: Obj, xr: Obj) -> bool:
    named = dig(xr, "spec", "claimRef")
    return (dig(named, "namespace"), dig(named, "name")) == Ref.of(claim).key


async def data_under(obj: Obj, reader: Reader) -> list[Obj]:
    """The objects in `tree_of(obj)` that hold data. Observe-only resources are left out, as the data is not theirs."""
    found = []
    async for each in tree_of(obj, reader):
        policies = await policies_of(each, reader)
        if await holds_data(each, reader) and not (policies and policies.only_observes):
            found.append(each)
    return found


async def data_lost_with(obj: Obj, reader: Reader) -> list[Obj]:
    """The objects of `data_under` whose external resource would be deleted with `obj`, and not orphaned."""
    found = [(each, await policies_of(each, reader)) for each in await data_under(obj, reader)]
    return [each for each, policies in found if policies is None or policies.delete]
