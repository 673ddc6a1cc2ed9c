"""A Reader that also serves the observed resources' CRDs, so that a render can tell which kinds hold data."""

from collections.abc import Iterable, Sequence

from sailplane.api.lookups import CRDS_BY_KIND
from sailplane.api.objects import CRD, GVK, Obj, dig
from sailplane.api.reads import Index
from sailplane.errors import SailplaneError
from sailplane.workflows.render.offline import OfflineReader


class ObservedKindsReader(OfflineReader):
    """Prefers a CRD from the files, then a built-in one. Any other managed kind gets a bare placeholder CRD."""

    def __init__(self, objects: Iterable[Obj], observed: Sequence[Obj], openapi: Sequence[Obj]) -> None:
        super().__init__([*objects, *observed], openapi)
        managed = (GVK.of(each) for each in observed if dig(each, "spec", "forProvider") is not None)
        self._managed = {str(gvk): gvk for gvk in managed}
        self._crds: dict[str, Obj] = {}

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]:
        found = await super().lookup(gvk, index, value)
        if found or index is not CRDS_BY_KIND or value not in self._managed:
            return found
        if value not in self._crds:
            kind = self._managed[value]
            self._crds[value] = await _builtin_crd(kind) or _unknown_crd(kind)
        return [self._crds[value]]


async def _builtin_crd(gvk: GVK) -> Obj | None:
    # The providers are imported late, since only a render that drops a resource needs them.
    from sailplane.builtin.table import Builtins, image_for_group
    from sailplane.managed.provider import ProviderSettings
    from sailplane.workflows.schemas.catalog import Catalog

    builtins = Builtins(ProviderSettings())
    try:
        catalog = Catalog(builtins)
        if image := image_for_group(gvk.group):
            await catalog.add_package(image)
        return await catalog.crd(str(gvk))
    except SailplaneError:  # The group is named like a built-in one, but is not.
        return None
    finally:
        await builtins.close()


def _unknown_crd(gvk: GVK) -> Obj:
    spec = {"group": gvk.group, "names": {"kind": gvk.kind, "categories": ["managed"]}}
    return {"apiVersion": CRD.api_version, "kind": CRD.kind, "metadata": {}, "spec": spec}
