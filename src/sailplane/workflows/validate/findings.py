"""One error or warning of `sailplane validate`. Its fields are also the keys of the command's JSON."""

from typing import Literal

import msgspec

from sailplane.formats.fieldpath import Segment, format_path
from sailplane.workflows.manifests import Manifest


class Finding(msgspec.Struct, frozen=True):
    severity: Literal["error", "warning"]
    file: str
    line: int
    object: str
    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.severity}: {': '.join(filter(None, (self.object, self.message)))}"


def found_in(manifest: Manifest, message: str, *path: Segment, is_warning: bool = False) -> Finding:
    severity: Literal["error", "warning"] = "warning" if is_warning else "error"
    line = manifest.document.line_of((*manifest.at, *path))
    return Finding(severity, manifest.document.source, line, manifest.title, format_path(path), message)
