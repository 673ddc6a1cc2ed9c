"""What an XR has composed, as its stored references and the cluster tell it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from sailplane.api.composites import Composite, storage_gvk
from sailplane.api.failures import ApiError, KindNotServed
from sailplane.api.objects import CRD, GVK, Obj, Ref, annotations_of, dig, is_deleting, namespace_of
from sailplane.api.reads import Index, Reader
from sailplane.composition.ownership import controls, other_controller
from sailplane.errors import SailplaneError

RESOURCE_NAME = "crossplane.io/composition-resource-name"

_CRDS_BY_KIND = Index("kind", lambda crd: [str(storage_gvk(crd))])


class Identity(NamedTuple):
    """An object, whichever version it is read in."""

    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, ref: Ref) -> Self:
        return cls(str(ref.gvk), ref.namespace, ref.name)


@dataclass(frozen=True, slots=True)
class Composed:
    name: str
    """Its name within the Composition."""

    obj: Obj

    @property
    def ref(self) -> Ref:
        return Ref.of(self.obj)


async def read_inventory(xr: Composite, reader: Reader) -> list[Composed]:
    """The referenced objects that exist and are not another's. One that cannot be read is an error.

    Where a name has changed its kind, two objects bear it for a while, and the successor comes last.
    """
    found: dict[Identity, Composed] = {}
    for ref in xr.resource_refs:
        try:
            obj = await _read(ref, reader)
        except ApiError as error:
            raise SailplaneError(f"The composed resource {ref} cannot be read: {error}") from error
        # Anyone who can edit an XR can edit its references, so they prove nothing by themselves.
        if obj is None or namespace_of(obj) != ref.namespace or other_controller(xr.obj, obj):
            continue
        name = annotations_of(obj).get(RESOURCE_NAME, "")
        if name or controls(xr.obj, obj):
            found[Identity.of(ref)] = Composed(name, obj)
    return sorted(found.values(), key=_age)


def _age(composed: Composed) -> tuple[bool, str]:
    return not is_deleting(composed.obj), dig(composed.obj, "metadata", "creationTimestamp") or ""


async def _read(ref: Ref, reader: Reader) -> Obj | None:
    try:
        return await reader.get(ref.gvk, ref.name, ref.namespace)
    except KindNotServed:
        # Objects outlive the version in which they were referenced, but not their CRD.
        crds = await reader.lookup(CRD, _CRDS_BY_KIND, str(ref.gvk))
        if not crds:
            return None
        served = [version["name"] for version in crds[0]["spec"]["versions"] if version.get("served")]
        if not served:
            raise
        return await reader.get(GVK(ref.gvk.group, served[0], ref.gvk.kind), ref.name, ref.namespace)
