"""Writes the JSON Schemas with which an editor checks and completes manifests."""

from pathlib import Path

import msgspec

from sailplane.api.objects import served_versions
from sailplane.errors import SailplaneError
from sailplane.workflows.schemas.catalog import schema_for
from sailplane.workflows.schemas.checking import json_schema
from sailplane.workflows.validate.known_kinds import KnownKinds


async def write_schemas(known_kinds: KnownKinds, folder: Path) -> None:
    """Write each kind's JSON Schema to `group/kind_version.json`, the layout that editors and kubeconform expect."""
    for kind in sorted(known_kinds.catalog.kinds):
        crd = await known_kinds.catalog.crd(kind) or {}
        name, _, group = kind.partition(".")
        for version in served_versions(crd):
            file = folder / group / f"{name.lower()}_{version}.json"
            if not file.resolve().is_relative_to(folder.resolve()):
                continue
            schema = json_schema(schema_for(crd, version) or {}, closed=True)
            header = {"apiVersion": {"const": f"{group}/{version}"}, "kind": {"const": name}}
            properties = schema.get("properties", {}) | header | {"metadata": {"type": "object"}}
            schema |= {"$schema": "http://json-schema.org/draft-07/schema#", "properties": properties}
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(msgspec.json.encode(schema))
            except OSError as error:
                raise SailplaneError(f"cannot write {file}: {error.strerror}") from None
