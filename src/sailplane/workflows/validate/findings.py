"""One error or warning of `sailplane validate`. Its fields are also the keys of the command's JSON."""

from typing import Literal

import msgspec

from sailplane.api.objects import name_of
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
    line, subject = (
        manifest.document.line_of((*manifest.at, *path)),
        f"{manifest.obj['kind']} {name_of(manifest.obj)}".strip(),
    )
    return Finding(
        "warning" if is_warning else "error",
        manifest.document.source,
        line,
        subject,
        format_path(path),
        message,
    )
