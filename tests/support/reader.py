"""A Reader over a fixed list of objects, for unit tests of deciding code."""

from collections.abc import Iterable, Mapping

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.lookups import crd_of
from sailplane.api.objects import GVK, SECRET, Key, Obj, Resource, labels_of, namespace_of
from sailplane.api.reads import Index


class Snapshot:
    """Every kind is served unless it is `unserved` or `forbidden`.

    A kind is namespaced if it is Secret, is listed in `namespaced`, or has an object with a namespace.
    """

    def __init__(
        self,
        objects: Iterable[Obj] = (),
        *,
        namespaced: Iterable[GVK] = (),
        unserved: Iterable[GVK] = (),
        forbidden: Iterable[GVK] = (),
    ) -> None:
        self.objects = list(objects)
        self._namespaced = {SECRET, *namespaced}
        self._unserved = set(unserved)
        self._forbidden = set(forbidden)

    @property
    def untracked(self):
        return self

    async def schema(self, gvk: GVK) -> Obj | None:
        crd = await crd_of(gvk, self)
        return crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] if crd else None

    async def resource(self, gvk: GVK) -> Resource:
        namespaced = any(namespace_of(obj) for obj in self._of_kind(gvk)) or gvk in self._namespaced
        return Resource(gvk, f"{gvk.kind.lower()}s", namespaced)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        key = Key(namespace if (await self.resource(gvk)).namespaced else "", name)
        return next((obj for obj in self._of_kind(gvk) if Key.of(obj) == key), None)

    async def get_live(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        return await self.get(gvk, name, namespace)

    async def managed_fields(self, obj: Obj) -> list[Obj]:
        return obj["metadata"].get("managedFields", [])

    def wake_on(self, ref, summary) -> None:
        """Nothing in a snapshot ever changes."""

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        return [
            obj
            for obj in self._of_kind(gvk)
            if (labels or {}).items() <= labels_of(obj).items()
            and (namespace is None or namespace_of(obj) in ("", namespace))
        ]

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]:
        return [obj for obj in self._of_kind(gvk) if value in set(index.values(obj))]

    def _of_kind(self, gvk: GVK) -> list[Obj]:
        if gvk in self._unserved:
            raise KindNotServed(f"The cluster does not serve {gvk}.")
        if gvk in self._forbidden:
            raise Forbidden(f"Reading {gvk} is forbidden.")
        return sorted((obj for obj in self.objects if GVK.of(obj) == gvk), key=Key.of)
