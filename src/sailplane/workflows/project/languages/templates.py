"""A function that is a folder of Go templates."""

from pathlib import Path

from sailplane.workflows.project.file import Project
from sailplane.workflows.project.models import Models
from sailplane.workflows.project.sources import source_files


async def files(project: Project, folder: Path, models: Models) -> dict[str, bytes]:
    found = source_files(project, folder)
    return {name: data for name, data in found.items() if name.endswith((".gotmpl", ".tmpl"))}
