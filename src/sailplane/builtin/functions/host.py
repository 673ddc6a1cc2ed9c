"""What a built-in function gets from the process that runs it: a sandbox, modules, files, variables and servers."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sailplane.builtin.functions.embedded.servers import Servers
from sailplane.builtin.functions.modules import Modules
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.formats.versions import Version, parse_version
from sailplane.sandbox.pool import Sandbox

VARIABLE_PREFIX = "SAILPLANE_TEMPLATE_"
MAX_SOURCE_BYTES = 2 * 2**20
TIME_DEPENDENT_TTL = 60.0
"""Seconds after which a program that reads the clock runs again."""


@dataclass(frozen=True, slots=True)
class Host:
    sandbox: Sandbox
    modules: Modules
    source_dir: Path | None = None
    """The one folder from which functions may read programs."""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The `SAILPLANE_TEMPLATE_*` environment variables, with that prefix removed."""
    version: Version | None = None
    """The version in the Function's image tag. If None, the function behaves as its latest upstream release."""
    servers: Servers = field(default_factory=Servers)

    def is_before(self, release: str) -> bool:
        return self.version is not None and self.version[:3] < parse_version(release)[:3]

    def read_sources(self, path: str, suffix: str = "") -> list[tuple[str, str]]:
        """The name and text of the file at `path`, or of each file beneath it. `path` is relative to `source_dir`."""
        if self.source_dir is None:
            raise SailplaneError(f"{path} cannot be read, as no folder is set aside. Pass --source-dir")
        root = self.source_dir.resolve()
        sources, room = [], MAX_SOURCE_BYTES
        try:
            for file in _files(_within(root, root / path.lstrip("/"), path), suffix):
                with _within(root, file, path).open("rb") as opened:
                    data = opened.read(room + 1)
                if (room := room - len(data)) < 0:
                    raise SailplaneError(f"{path} holds more than {MAX_SOURCE_BYTES >> 20} MiB")
                name = str(file.relative_to(root))
                sources.append((name, decode_text(data, name)))
        except OSError as error:
            raise SailplaneError(f"{path} cannot be read within --source-dir: {error.strerror}") from None
        except ValueError:
            raise SailplaneError(f"{path} is not a valid path") from None
        if not sources:
            raise SailplaneError(f"there is no file in {path}")
        return sources


def template_variables() -> dict[str, str]:
    return {
        name.removeprefix(VARIABLE_PREFIX): value
        for name, value in os.environ.items()
        if name.startswith(VARIABLE_PREFIX)
    }


def _within(root: Path, path: Path, written: str) -> Path:
    resolved = Path(os.path.realpath(path))
    if not resolved.is_relative_to(root):
        raise SailplaneError(f"{written} leads out of --source-dir")
    return resolved


def _files(path: Path, suffix: str) -> list[Path]:
    if not path.is_dir():
        return [path]
    # A mounted ConfigMap keeps a second copy of its files in a hidden folder.
    return [
        file
        for file in sorted(path.rglob(f"*{suffix}"))
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
