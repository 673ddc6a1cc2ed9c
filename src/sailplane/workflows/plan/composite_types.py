"""Finds the type of an XR or a claim, without going through all XRDs and building a CRD for each object."""

from collections.abc import Iterator
from functools import lru_cache

import msgspec

from sailplane.api.composites import CompositeType
from sailplane.api.kinds import XRD
from sailplane.api.objects import GVK, Obj, dig, name_of
from sailplane.api.reads import Index, Reader
from sailplane.errors import SailplaneError
from sailplane.workflows.schemas.catalog import crds_from


def _kinds(xrd: Obj) -> Iterator[str]:
    for names in ("names", "claimNames"):
        if kind := dig(xrd, "spec", names, "kind"):
            yield f"{kind}.{xrd['spec']['group']}"


_BY_KIND = Index("kind", _kinds)


async def composite_type(gvk: GVK, reader: Reader) -> CompositeType:
    for found in await reader.lookup(XRD, _BY_KIND, f"{gvk.kind}.{gvk.group}"):
        # Unlike the lookup, this read has the object planned again when the XRD changes.
        if xrd := await reader.get(XRD, name_of(found)):
            return _type_of(msgspec.json.encode(xrd))
    raise SailplaneError(f"No XRD defines {gvk}.")


@lru_cache(maxsize=128)
def _type_of(encoded: bytes) -> CompositeType:
    xrd = msgspec.json.decode(encoded)
    return CompositeType.of(xrd, crds_from(xrd)[0])
