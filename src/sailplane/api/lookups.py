"""Reads that several controllers make."""

from collections.abc import AsyncIterator

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import CRD, GVK, Obj, controller_of, dig, namespace_of, served_versions, uid_of
from sailplane.api.reads import Index, Reader

CRDS_BY_KIND = Index("kind", lambda crd: [f"{dig(crd, 'spec', 'names', 'kind')}.{dig(crd, 'spec', 'group')}"])


async def crd_of(gvk: GVK, reader: Reader) -> Obj | None:
    return next(iter(await reader.lookup(CRD, CRDS_BY_KIND, str(gvk))), None)


async def is_served(gvk: GVK, reader: Reader) -> bool:
    """Whether the kind's CRD serves this version. Discovery is not used: a starting API server lists no kinds yet."""
    return gvk.version in served_versions(await crd_of(gvk, reader))


async def get_in_any_version(gvk: GVK, name: str, namespace: str, reader: Reader) -> Obj | None:
    """Gets an object, in another version if `gvk`'s is no longer served. None if the object or its CRD is gone."""
    try:
        return await reader.get(gvk, name, namespace)
    except KindNotServed:
        crd = await crd_of(gvk, reader)
        if crd is None:
            return None
        served = served_versions(crd)
        if not served:
            raise
        return await reader.get(gvk._replace(version=served[0]), name, namespace)


async def controllers_above(obj: Obj, reader: Reader) -> AsyncIterator[Obj]:
    """The controller of `obj`, then the controller of that, and so on, as far as they exist and can be read."""
    seen = {uid_of(obj)}
    while (owner := controller_of(obj)) and owner["uid"] not in seen:
        try:
            found = await get_in_any_version(GVK.of(owner), owner["name"], namespace_of(obj), reader)
        except (Forbidden, KindNotServed):
            return
        if found is None or uid_of(found) != owner["uid"]:
            return
        seen.add(uid_of(obj := found))
        yield found
