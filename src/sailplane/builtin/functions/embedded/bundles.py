"""A bundle is an unchanging copy of a function's source and of the models that it imports, named by its digest.

Bundles lie within the one folder that workers may read, in a subfolder to which no fetched module can be written.
"""

import hashlib
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sailplane.errors import SailplaneError
from sailplane.oci.settings import RegistrySettings
from sailplane.programs.folders import explaining_disk_errors

_HEADER, _FILES = "bundle.json", "src"


@dataclass(frozen=True, slots=True)
class Bundle:
    folder: Path
    """The folder of its files."""
    language: str
    origin: str
    """The function's folder within its project, for messages."""


def store(files: Mapping[str, bytes], language: str, origin: str, settings: RegistrySettings) -> str:
    header = msgspec.json.encode({"language": language, "origin": origin})
    sums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    digest = hashlib.sha256(header + msgspec.json.encode(sums, order="sorted")).hexdigest()
    with explaining_disk_errors(settings.cache_root, "SAILPLANE_CACHE_DIR"):
        if not (kept := _place(digest, settings)).exists():
            kept.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=settings.section("scratch")) as scratch:
                (draft := Path(scratch, "bundle", _FILES)).mkdir(parents=True)
                for name, data in files.items():
                    (draft / name).parent.mkdir(parents=True, exist_ok=True)
                    (draft / name).write_bytes(data)
                (draft.parent / _HEADER).write_bytes(header)
                # Another command may have stored the same bundle meanwhile.
                with suppress(OSError):
                    draft.parent.rename(kept)
    return digest


def load(digest: str, settings: RegistrySettings) -> Bundle:
    if re.fullmatch("[0-9a-f]{64}", digest):
        kept = _place(digest, settings)
        with suppress(OSError):
            return Bundle(kept / _FILES, **msgspec.json.decode((kept / _HEADER).read_bytes()))
    raise SailplaneError("its source is not in this machine's cache. Run `sailplane project run` again.")


def _place(digest: str, settings: RegistrySettings) -> Path:
    return settings.section("modules") / "bundles" / digest
