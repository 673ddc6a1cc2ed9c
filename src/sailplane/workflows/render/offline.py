"""A Reader over objects from files."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from sailplane.api.objects import GVK, SECRET, Key, Obj, Resource, labels_of, namespace_of
from sailplane.api.reads import Index
from sailplane.formats.openapi import schema_in


def with_string_data_encoded(obj: Obj) -> Obj:
    """Return a Secret with its `stringData` moved into `data`, as the API server stores it."""
    if GVK.of(obj) != SECRET:
        return obj
    encoded = {key: b64encode(text.encode()).decode() for key, text in (obj.get("stringData") or {}).items()}
    rest = {key: value for key, value in obj.items() if key != "stringData"}
    return rest | {"data": (obj.get("data") or {}) | encoded}


class OfflineReader:
    """Returns objects in whatever version they were given, and does not know which kinds are namespaced."""

    def __init__(self, objects: Iterable[Obj], openapi: Sequence[Obj] = ()) -> None:
        self._openapi = openapi
        self._objects: dict[str, dict[Key, Obj]] = {}
        for obj in objects:
            self._objects.setdefault(str(GVK.of(obj)), {})[Key.of(obj)] = obj

    @property
    def untracked(self) -> Self:
        return self

    async def resource(self, gvk: GVK) -> Resource:
        return Resource(gvk, "", namespaced=False, is_scope_known=False)

    async def schema(self, gvk: GVK) -> Obj | None:
        return next(filter(None, (schema_in(document, *gvk) for document in self._openapi)), None)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        known = self._objects.get(str(gvk), {})
        return known.get(Key(namespace, name)) or known.get(Key("", name))

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        return [
            obj
            for obj in self._all(gvk)
            if (labels or {}).items() <= labels_of(obj).items()
            and (namespace is None or namespace_of(obj) in ("", namespace))
        ]

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]:
        return [obj for obj in self._all(gvk) if value in index.values(obj)]

    def _all(self, gvk: GVK) -> list[Obj]:
        known = self._objects.get(str(gvk), {})
        return [known[key] for key in sorted(known)]
