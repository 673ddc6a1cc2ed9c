"""A plugin's schemas on disk, fetched once per plugin version and read one type at a time."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Self

import msgspec

from sailplane.errors import SailplaneError
from sailplane.programs import children
from sailplane.programs.folders import cache_folder
from sailplane.terraform.plugin.schema import Block, TypeSchema

PROVIDER_FILE = "provider.json"
CAPABILITIES_FILE = "capabilities.json"
TYPES_FOLDER = "types"

# Raise this when `schema.py` changes shape, so that older caches are left alone.
_FORMAT = 3
_EXPORT_TIMEOUT = 600.0


class Capabilities(msgspec.Struct, frozen=True):
    """The server capabilities that a plugin reports along with its schemas."""

    plans_destroy: bool = False
    schema_is_optional: bool = False
    """Whether a new process works without first being asked for its schemas."""


class SchemaCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._resources: dict[str, TypeSchema] = {}
        self.provider = msgspec.json.decode((folder / PROVIDER_FILE).read_bytes(), type=Block)
        self.capabilities = msgspec.json.decode((folder / CAPABILITIES_FILE).read_bytes(), type=Capabilities)

    @classmethod
    async def open(cls, executable: Path, key: str) -> Self:
        """Open the cache, and fill it on first use. `key` names the plugin and its version, as in `random-3.7.2`."""
        folder = cache_folder() / f"schemas-{_FORMAT}" / key
        try:
            if not folder.exists():
                await _export(executable, folder)
            return cls(folder)
        except (OSError, msgspec.DecodeError) as error:
            raise SailplaneError(f"cannot keep the plugin's schema in {folder}: {error}") from error

    def types(self) -> list[str]:
        return sorted(path.stem for path in (self._folder / TYPES_FOLDER).iterdir())

    def resource(self, type_name: str) -> TypeSchema:
        if type_name not in self._resources:
            try:
                data = (self._folder / TYPES_FOLDER / f"{type_name}.json").read_bytes()
            except FileNotFoundError:
                raise SailplaneError(f"the plugin {self._folder.name} does not serve this kind") from None
            self._resources[type_name] = msgspec.json.decode(data, type=TypeSchema)
        return self._resources[type_name]


async def _export(executable: Path, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
        partial = Path(scratch) / "schemas"
        partial.mkdir()
        finished = await children.run(
            [sys.executable, "-m", "sailplane.terraform.plugin.schema_export", str(executable), str(partial)],
            env=os.environ,
            timeout=_EXPORT_TIMEOUT,
        )
        if finished.returncode != 0:
            cause = finished.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise SailplaneError(f"cannot read the schema of {executable.name}: {cause}")
        try:
            partial.rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise another process was first, with the same result.
                raise
