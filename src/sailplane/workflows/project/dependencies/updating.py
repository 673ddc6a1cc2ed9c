"""Fills the cache with a project's dependencies, and empties it."""

import re
import shutil
from collections.abc import Callable

from sailplane.oci.settings import RegistrySettings
from sailplane.programs.folders import explaining_disk_errors
from sailplane.workflows.mirrors import Mirrors
from sailplane.workflows.project.dependencies.cache import (
    DEFINITIONS,
    FUNCTION_IMAGES,
    RESOLVED,
    DependencyCache,
    with_dependency_cache,
)
from sailplane.workflows.project.dependencies.graph import Graph, Resolution
from sailplane.workflows.project.file import Project

_SECTIONS = (RESOLVED, DEFINITIONS, "tags", "streams", f"{FUNCTION_IMAGES}/*")


async def fill_cache(
    project: Project,
    registries: RegistrySettings,
    say: Callable[[str], None],
    *,
    refresh: bool,
    git_login: str = "",
) -> Resolution:
    """Fetch what the cache lacks or, with `refresh`, everything that is not built in. Raises for all that fail."""
    cache = DependencyCache(registries, say, Mirrors(project.image_configs), git_login=git_login)
    try:
        resolution = await (graph := Graph(project, cache, refresh=refresh)).fetch()
    finally:
        await cache.close()
    graph.raise_failures()
    return resolution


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
