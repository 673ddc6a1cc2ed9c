"""Lists the objects of some categories kind by kind, so that one that may not be listed hides no other."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from sailplane.api.activation import has_category
from sailplane.api.composites import storage_gvk
from sailplane.api.errors import ApiError, Forbidden, Unreachable
from sailplane.api.objects import GVK, Key, Obj
from sailplane.kube.client import Client
from sailplane.workflows.concurrency import for_each
from sailplane.workflows.objects.listing import ObjectLister
from sailplane.workflows.plan.live import LiveCluster
from sailplane.workflows.plan.results import Caveat


@dataclass(slots=True)
class Inventory:
    listed: dict[GVK, dict[Key, Obj]] = field(default_factory=dict)
    unlisted: dict[GVK, str] = field(default_factory=dict)
    """The kinds that could not be listed, each with the error."""

    @property
    def objects(self) -> Iterator[Obj]:
        return (obj for of_kind in self.listed.values() for obj in of_kind.values())

    @property
    def caveats(self) -> list[Caveat]:
        return [Caveat(str(gvk), error) for gvk, error in self.unlisted.items()]


async def take_inventory(
    client: Client, categories: Collection[str] = ("managed",), namespace: str | None = None
) -> Inventory:
    """List the objects as they are now. With a namespace, the cluster-scoped kinds are left out."""
    inventory, lister = Inventory(), ObjectLister(client)

    async def list_kind(kind: tuple[GVK, Obj | None]) -> None:
        gvk, crd = kind
        try:
            found = await lister.of_crd(crd, namespace) if crd else (await client.list(gvk, namespace)).items
        except Unreachable:
            raise
        except Forbidden:
            # The server's own words name the kind, and so could not be printed once for hundreds of kinds.
            inventory.unlisted[gvk] = "You may not list this kind."
        except ApiError as error:
            inventory.unlisted[gvk] = str(error)
        else:
            inventory.listed[gvk] = {Key.of(each): each for each in found}

    await for_each(await _kinds(client, lister, set(categories), bool(namespace)), list_kind)
    return inventory


async def _kinds(
    client: Client, lister: ObjectLister, categories: set[str], only_namespaced: bool
) -> list[tuple[GVK, Obj | None]]:
    """The kinds with their CRDs. Discovery, which anyone may read, serves a user who may not list CRDs."""
    try:
        return [
            (storage_gvk(crd), crd)
            for crd in await lister.crds()
            if categories.intersection(crd["spec"]["names"].get("categories", ()))
            and (crd["spec"]["scope"] == "Namespaced" or not only_namespaced)
        ]
    except Forbidden:
        return [
            (each.gvk, None)
            for each in await LiveCluster(client).resources()
            if has_category(each, *categories) and (each.namespaced or not only_namespaced)
        ]


class ListedCluster(LiveCluster):
    """Answers from an inventory of all namespaces where it can, so that no kind is listed and held twice."""

    def __init__(self, client: Client, inventory: Inventory) -> None:
        super().__init__(client)
        self._listed = inventory.listed

    def _is_listed(self, gvk: GVK) -> bool:
        return gvk in self._listed or super()._is_listed(gvk)

    async def get(self, gvk: GVK, key: Key) -> Obj | None:
        return self._listed[gvk].get(key) if gvk in self._listed else await super().get(gvk, key)

    async def objects(self, gvk: GVK, namespace: str | None = None) -> dict[Key, Obj]:
        if namespace is None and gvk in self._listed:
            return self._listed[gvk]
        return await super().objects(gvk, namespace)
