"""One error or warning of `sailplane validate`. Its fields are also the keys of the command's JSON."""

import re
from typing import Literal

import msgspec

from sailplane.formats.fieldpath import Segment, format_path
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.schemas.checking import Problem, ProblemType

_PLACE = re.compile(r"(?:warning: )?([^\n]+?)(?::|, line )(\d+)(?::\d+)?: (.*)", re.DOTALL)


class Finding(msgspec.Struct, frozen=True):
    severity: Literal["error", "warning"]
    file: str
    line: int
    object: str
    field: str
    message: str
    type: ProblemType = "schema"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.severity}: {': '.join(filter(None, (self.object, self.message)))}"

    @property
    def is_error(self) -> bool:
        return self.severity == "error"


def found_in(manifest: Manifest, message: str, *path: Segment, is_warning: bool = False) -> Finding:
    return finding_of(manifest, Problem(path, message, is_warning))


def finding_of(manifest: Manifest, problem: Problem) -> Finding:
    severity: Literal["error", "warning"] = "warning" if problem.is_warning else "error"
    file, line = manifest.document.source, manifest.document.line_of((*manifest.at, *problem.path))
    return Finding(
        severity, file, line, manifest.title, format_path(problem.path), problem.message, problem.type
    )


def from_message(text: str, file: str, *, is_warning: bool = False) -> Finding:
    """A finding at the file and line with which a message starts, or else at the top of `file`."""
    place = _PLACE.fullmatch(text)
    file, line, text = (place[1], int(place[2]), place[3]) if place else (file, 1, text)
    return Finding("warning" if is_warning else "error", file, line, "", "", text)
