"""A function that is a folder of Go templates."""

from pathlib import Path

from sailplane.builtin.functions.host import MAX_SOURCE_BYTES
from sailplane.errors import SailplaneError
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.models import Models
from sailplane.workflows.project.sources import encoded, origin_of, source_files, texts_of

SUFFIXES = (".gotmpl", ".tmpl")


async def files(project: Project, folder: Path, models: Models) -> dict[str, bytes]:
    found, origin = source_files(project, folder), origin_of(project, folder)
    # A README is passed over, but passing over one of these would lose its resources unsaid.
    if stray := next((name for name in found if name.endswith((".yaml", ".yml", ".tpl"))), None):
        raise SailplaneError(
            f"{origin}/{stray}:1: it lies among templates, and would not be run. "
            f"Rename it to {Path(stray).name}.gotmpl, or move it out of {origin}."
        )
    templates = encoded(texts_of(found, origin, SUFFIXES))
    if sum(map(len, templates.values())) > MAX_SOURCE_BYTES:
        raise SailplaneError(f"{origin} holds more than {MAX_SOURCE_BYTES >> 20} MiB of templates. Split it.")
    return templates
