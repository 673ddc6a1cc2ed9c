"""Write a plugin's schemas into a folder, one file per type.

This runs as a process of its own, because asking for the schemas costs both us and the plugin far more
memory than all other work, and neither would give it back.
"""

import asyncio
import sys
from pathlib import Path
from typing import Any

import msgspec

from sailplane.errors import SailplaneError
from sailplane.terraform.plugin.process import PluginProcess, Request
from sailplane.terraform.plugin.schema import Attribute, Block, Nested, Nesting, TypeSchema
from sailplane.terraform.plugin.schema_cache import (
    CAPABILITIES_FILE,
    PROVIDER_FILE,
    TYPES_FOLDER,
    Capabilities,
)

_NESTINGS: dict[int, Nesting] = {1: "single", 2: "list", 3: "set", 4: "map", 5: "group"}
_START_TIMEOUT = 120.0


async def _fetch(executable: Path) -> Any:
    process = await PluginProcess.start(executable, {}, _START_TIMEOUT)
    try:
        schemas = await process.send(Request("schemas", {}))
    finally:
        await process.stop()
    if not schemas.HasField("provider"):
        raise SailplaneError("; ".join(entry.summary for entry in schemas.diagnostics) or "it sent none")
    return schemas


def _write(folder: Path, schemas: Any) -> None:
    (folder / PROVIDER_FILE).write_bytes(msgspec.json.encode(_block(schemas.provider.block)))
    capabilities = Capabilities(schemas.capabilities.plans_destroy, schemas.capabilities.schema_is_optional)
    (folder / CAPABILITIES_FILE).write_bytes(msgspec.json.encode(capabilities))
    (folder / TYPES_FOLDER).mkdir()
    listings = {entry.name: _block(entry.schema.block) for entry in schemas.listings}
    for entry in schemas.resources:
        if entry.name.replace("-", "_").isidentifier():
            schema = TypeSchema(_block(entry.schema.block), entry.schema.version, listings.get(entry.name))
            (folder / TYPES_FOLDER / f"{entry.name}.json").write_bytes(msgspec.json.encode(schema))


def _block(block: Any) -> Block:
    return Block(
        {entry.name: _attribute(entry) for entry in block.attributes},
        {
            entry.name: Nested(
                _block(entry.block), _NESTINGS[entry.nesting], entry.min_items, entry.max_items
            )
            for entry in block.blocks
        },
    )


def _attribute(entry: Any) -> Attribute:
    nested = None
    if not entry.type:
        parts = {part.name: _attribute(part) for part in entry.nested.attributes}
        nested = Nested(Block(parts), _NESTINGS[entry.nested.nesting])
    return Attribute(
        type=nested.type if nested else msgspec.json.decode(entry.type),
        required=entry.required,
        optional=entry.optional,
        computed=entry.computed,
        sensitive=entry.sensitive,
        write_only=entry.write_only,
        deprecated=entry.deprecated,
        description=entry.description,
        nested=nested,
    )


if __name__ == "__main__":
    try:
        _write(Path(sys.argv[2]), asyncio.run(_fetch(Path(sys.argv[1]))))
    except (SailplaneError, OSError) as error:
        sys.exit(str(error))
