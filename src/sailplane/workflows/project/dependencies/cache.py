"""The cache of dependencies. It says when it uses the network, and keeps what a range or a branch was resolved to."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.oci.settings import RegistrySettings
from sailplane.programs.folders import explaining_disk_errors, write_private
from sailplane.workflows.mirrors import Mirrors
from sailplane.workflows.project.dependencies.definitions import Definitions, digest_of
from sailplane.workflows.project.dependencies.sources import Package, Source

if TYPE_CHECKING:
    from sailplane.workflows.project.dependencies.fetching import Fetcher

DEFINITIONS, RESOLVED = "definitions", "resolved"
"""The cache's sections: a folder for each content, and for each source a file with its folder's name."""
FUNCTION_IMAGES = "functions"
"""A cache within the cache, for the images that commands run. A running control plane uses none of them."""
_PUBLIC_REGISTRIES = ("xpkg.crossplane.io", "xpkg.upbound.io", "ghcr.io")


class Access(Enum):
    """What may be fetched, if the cache lacks it."""

    ANY = "any"
    PUBLIC = "public"
    """For files that nobody has reviewed: packages of the public registries with no login, or of the user's mirrors."""
    CACHE = "cache"


class NotCached(SailplaneError):
    """The cache lacks a dependency, and the network may not be used."""


def with_dependency_cache(registries: RegistrySettings) -> RegistrySettings:
    """Crossplane's variable moves the cache for every command, so that they all find what update-cache has fetched."""
    named = os.environ.get("CROSSPLANE_XPKG_CACHE")
    return (
        replace(registries, cache=Path(named).expanduser()) if named and not registries.cache else registries
    )


class DependencyCache:
    def __init__(
        self,
        registries: RegistrySettings,
        say: Callable[[str], None],
        mirrors: Mirrors,
        access: Access = Access.ANY,
        git_login: str = "",
    ) -> None:
        self.mirrors = mirrors
        self._settings = with_dependency_cache(registries)
        self._say = say
        self._access = access
        self._git_login = git_login
        self._fetcher: Fetcher | None = None

    async def close(self) -> None:
        if self._fetcher:
            await self._fetcher.close()

    def stored(self, source: Source) -> Definitions | None:
        root = self._settings.cache_root
        with suppress(OSError, ValueError, msgspec.DecodeError):
            return Definitions(root / DEFINITIONS / (root / RESOLVED / self._key(source)).read_text())
        return None

    async def get(self, source: Source, *, refresh: bool = False) -> Definitions:
        """With `refresh`, a range, a branch or a URL is resolved again."""
        if not refresh and (found := self.stored(source)):
            return found
        real = self._mirrored(source)
        self._require_access(real)
        if self._access is not Access.CACHE:
            self._say(f"Fetching {real}")
        with explaining_disk_errors(self._settings.cache_root, "SAILPLANE_CACHE_DIR"):
            with tempfile.TemporaryDirectory(dir=self._settings.section("scratch")) as scratch:
                (draft := Path(scratch, DEFINITIONS)).mkdir()
                name = await self._fetching().write(real, draft)
                _publish(draft, folder := self._settings.section(DEFINITIONS) / name)
            write_private(self._settings.section(RESOLVED) / self._key(source), name.encode())
            return Definitions(folder)

    def _mirrored(self, source: Source) -> Source:
        if isinstance(source, Package):
            return replace(source, image=self.mirrors.pulled_from(source.image))
        return source

    def _key(self, source: Source) -> str:
        # The key has the address that is really used, so one project's ImageConfigs cannot feed another project.
        return digest_of(repr(self._mirrored(source)).encode())

    def _require_access(self, source: Source) -> None:
        if isinstance(source, Package):
            is_public = parse_image(source.image).registry in _PUBLIC_REGISTRIES
            if self._access is not Access.PUBLIC or is_public or self.mirrors.is_users(source.image):
                return
        if self._access is Access.PUBLIC:
            raise NotCached(
                "only the files name its host. If you trust them, pass --trust-files, "
                "or run `sailplane dependency update-cache` first"
            )
        if self._access is Access.CACHE:
            raise NotCached("it is not in the cache. Pull it with --update-cache")

    def _fetching(self) -> "Fetcher":
        from sailplane.workflows.project.dependencies.fetching import Fetcher

        self._fetcher = self._fetcher or Fetcher(self._settings, self._access, self.mirrors, self._git_login)
        return self._fetcher


def _publish(draft: Path, folder: Path) -> None:
    try:
        draft.rename(folder)
    except OSError:
        # The folder exists with the same content. Its files are replaced one by one, which mends a damaged one.
        for file in draft.iterdir():
            shutil.move(file, folder / file.name)
