"""Fills the cache with a project's dependencies, and empties it."""

import re
import shutil
from collections.abc import Callable

from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.oci.settings import RegistrySettings
from sailplane.programs.folders import explaining_disk_errors
from sailplane.workflows.function_images import FunctionImages
from sailplane.workflows.mirrors import Mirrors
from sailplane.workflows.project.dependencies.cache import (
    DEFINITIONS,
    FUNCTION_IMAGES,
    RESOLVED,
    DependencyCache,
    with_dependency_cache,
)
from sailplane.workflows.project.dependencies.graph import Graph, Resolution
from sailplane.workflows.project.dependencies.sources import Package
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.models.writing import write_models
from sailplane.workflows.project.opening import open_project

_SECTIONS = (RESOLVED, DEFINITIONS, "tags", "streams", f"{FUNCTION_IMAGES}/*")


async def update_cache(
    project: Project, registries: RegistrySettings, say: Callable[[str], None], git_login: str = ""
) -> Resolution:
    """Resolve and fetch again everything that is not built in. Raises for all that fail."""
    cache = DependencyCache(registries, say, Mirrors(project.image_configs), git_login=git_login)
    try:
        resolution = await (graph := Graph(project, cache, refresh=True)).fetch()
    finally:
        await cache.close()
    graph.raise_failures()
    await _pull_functions(
        project, resolution, FunctionImages(FunctionSettings(registries=registries), cache.mirrors, say)
    )
    return resolution


async def _pull_functions(project: Project, resolution: Resolution, images: FunctionImages) -> None:
    try:
        for need, definitions in resolution.fetched.items():
            if need.is_callable and isinstance(need.source, Package):
                try:
                    await images.pull(str(parse_image(need.source.image).at(definitions.version)))
                except SailplaneError as error:
                    raise need.error(project, f"cannot be pulled: {str(error).rstrip('.')}.") from None
    finally:
        await images.close()


async def update_models(project: Project, registries: RegistrySettings, say: Callable[[str], None]) -> None:
    """Write the models of the kinds that are known by now into the project, for editors."""
    async with open_project(project, say, registries) as opened:
        try:
            await write_models(project, opened.models)
        except SailplaneError as error:
            # The command has done its own work, and nothing but an editor reads these files.
            say(f"warning: the models for editors were not written: {error}")


def clean_cache(registries: RegistrySettings) -> None:
    """Remove the fetched packages and definitions. What a running control plane executes stays."""
    root = with_dependency_cache(registries).cache_root
    with explaining_disk_errors(root, "--cache-dir"):
        for entry in (each for section in _SECTIONS for each in root.glob(f"{section}/*")):
            # The user names the folder, so it may hold files of theirs. Only the cache names an entry so.
            if not re.fullmatch("[0-9a-f]{40}", entry.name):
                continue
            if entry.is_dir():
                shutil.rmtree(entry)
            else:
                entry.unlink()
