"""Lists all objects of some kinds or of a category, such as every managed resource."""

from contextlib import suppress

from sailplane.api.composites import storage_gvk
from sailplane.api.conditions import is_true
from sailplane.api.errors import KindNotServed
from sailplane.api.objects import CRD, GVK, Obj
from sailplane.kube.client import Client


class ObjectLister:
    """Lists each category's kinds in their storage versions, so that no conversion webhook has to be running."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._crds: list[Obj] | None = None

    async def crds(self) -> list[Obj]:
        """Return all CRDs, with their schemas removed to save memory."""
        if self._crds is None:
            self._crds = (await self._client.list(CRD, each=_without_schemas)).items
        return self._crds

    async def of_category(self, category: str) -> list[Obj]:
        crds = (crd for crd in await self.crds() if category in crd["spec"]["names"].get("categories", ()))
        return await self.of_kinds(*(storage_gvk(crd) for crd in crds if is_true(crd, "Established")))

    async def of_kinds(self, *kinds: GVK) -> list[Obj]:
        found = []
        for gvk in kinds:
            with suppress(KindNotServed):
                found += (await self._client.list(gvk)).items
        return found


def _without_schemas(crd: Obj) -> Obj:
    for version in crd["spec"]["versions"]:
        version.pop("schema", None)
    return crd
