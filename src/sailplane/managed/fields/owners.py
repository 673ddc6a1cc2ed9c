"""Who wrote a field, according to managedFields. The caches drop those, so each use costs an API request."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import msgspec

from sailplane.api.objects import Obj, annotations_of
from sailplane.api.redaction import LAST_APPLIED
from sailplane.engine.contract import ReconcileReader
from sailplane.managed.annotations import MANAGER
from sailplane.managed.contract import Location

# Crossplane's providers late-initialize as "provider", and resolve references as "...reference-resolver".
_CONTROLLERS = frozenset({MANAGER, "provider", "managed.crossplane.io/api-simple-reference-resolver"})


@dataclass(frozen=True, slots=True)
class FieldOwners:
    """Sets of fields in the format FieldsV1. Paths begin at the top of the object."""

    by_controller: Sequence[Obj]
    applied: Sequence[Obj]
    """The fields that applied manifests set. Other writes, such as a restore, do not show that a user chose a value."""
    written: Sequence[Obj]

    @classmethod
    async def of(cls, obj: Obj, reader: ReconcileReader) -> Self:
        # A client-side apply of an unchanged value leaves managedFields alone, and shows only in this annotation.
        try:
            manifest = msgspec.json.decode(annotations_of(obj).get(LAST_APPLIED, "{}"), type=Obj)
        except (msgspec.DecodeError, RecursionError):
            manifest = {}
        own: list[Obj] = []
        written: list[Obj] = []
        applied = [field_set(manifest)]
        for entry in await reader.managed_fields(obj):
            others = applied if entry.get("operation") == "Apply" else written
            (own if entry.get("manager") in _CONTROLLERS else others).append(entry.get("fieldsV1") or {})
        return cls(own, applied, written)

    def is_applied(self, path: Location) -> bool:
        """Whether the manifest of a user or of a Composition has the field."""
        return any(_has(each, path) for each in self.applied)

    def is_controllers(self, path: Location) -> bool:
        """Whether a controller has written the field, and nobody else has."""
        is_shared = any(_has(each, path) for each in (*self.applied, *self.written))
        return any(_has(each, path) for each in self.by_controller) and not is_shared


def field_set(manifest: Obj) -> Obj:
    """A manifest's fields in the format FieldsV1. A list counts as one field."""
    return {
        f"f:{name}": field_set(value) if isinstance(value, dict) else {} for name, value in manifest.items()
    }


def _has(fields: Obj, path: Location) -> bool:
    nodes = [fields]
    for depth, step in enumerate(path):
        # An empty entry owns a whole list or block, but an empty `spec` or `forProvider` owns nothing below it.
        if depth > 2 and {} in nodes:
            return True
        # An older API version may hold a block as a list of one item, so keyed items ("k:") are searched too.
        nodes += [item for node in nodes for name, item in node.items() if name.startswith("k:")]
        if isinstance(step, str):
            nodes = [node[f"f:{step}"] for node in nodes if f"f:{step}" in node]
    return bool(nodes)
