"""Fetches the modules that programs name, into the one folder that workers may read.

The registry client is slow to import and most programs name no module, so it is loaded on first use.
"""

import asyncio
import hashlib
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.formats.versions import newest_release
from sailplane.oci.settings import RegistrySettings
from sailplane.programs.folders import write_private

if TYPE_CHECKING:
    from sailplane.oci.client import Registries

MOVING_TTL = 300.0
"""Seconds for which a fetched tag or branch is used without asking its source again."""


@dataclass(frozen=True, slots=True)
class Location:
    scheme: str
    """oci, git or http."""
    url: str = field(repr=False)
    version: str = ""
    username: str = ""
    password: str = field(default="", repr=False)
    is_anonymous: bool = False
    """Whether the logins that the user has given to Docker and to Git are kept from this host."""


class Modules:
    def __init__(self, settings: RegistrySettings) -> None:
        self._settings = settings
        self._clients: dict[bool, Registries] = {}
        self._known: dict[Location, tuple[float, Path]] = {}

    def folder(self) -> Path:
        return self._settings.section("modules")

    def keep(self, files: Mapping[str, bytes]) -> Path:
        """Store local files where workers may read them, and return their folder."""
        from sailplane.builtin.functions.embedded import bundles

        return bundles.load(bundles.store(files, "kcl", "", self._settings), self._settings).folder

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    async def fetch(self, location: Location) -> Path:
        """The module's folder. If a refresh fails, the last copy is used."""
        now = asyncio.get_running_loop().time()
        fetched, folder = self._known.get(location) or self._remembered(location, now)
        if folder is None or now > fetched + MOVING_TTL:
            download = self._from_registry if location.scheme == "oci" else self._from_files
            try:
                folder = await download(location)
                self._remember(location, folder)
            except SailplaneError:
                if folder is None:
                    raise
            self._known[location] = now, folder
        return folder

    def _remembered(self, location: Location, now: float) -> tuple[float, Path | None]:
        """What an earlier process has fetched, and when. Only a version in a registry is used without asking again."""
        with suppress(OSError):
            if (note := self._note_of(location)) and (folder := self.folder() / note.read_text()).is_dir():
                is_release = location.scheme == "oci" and location.version
                return now - (time.time() - note.stat().st_mtime) if is_release else -math.inf, folder
        return -math.inf, None

    def _remember(self, location: Location, folder: Path) -> None:
        with suppress(OSError):
            if note := self._note_of(location):
                write_private(note, bytes(folder.relative_to(self.folder())))

    def _note_of(self, location: Location) -> Path | None:
        """A module that needs a login has none, so that nobody gets it later without the login."""
        name = hashlib.sha256(f"{location.scheme} {location.url} {location.version}".encode()).hexdigest()
        return None if location.username else self._settings.section("module-versions") / name

    def _registries(self, location: Location) -> "Registries":
        from sailplane.oci.client import AnonymousRegistries, Registries

        if (is_anonymous := location.is_anonymous) not in self._clients:
            self._clients[is_anonymous] = (AnonymousRegistries if is_anonymous else Registries)(
                self._settings
            )
        return self._clients[is_anonymous]

    async def _from_registry(self, location: Location) -> Path:
        from sailplane.oci.logins import Login

        image, registries = parse_image(location.url).qualified("docker.io"), self._registries(location)
        logins = [Login(location.username, location.password)] if location.username else []
        if version := location.version or image.digest or image.tag:
            image = parse_image(str(image.at(version)))
        else:
            image = image.at(
                newest_release(await (await registries.repository(image, logins)).tags()) or "latest"
            )
        return await registries.module(image.at(await registries.digest(image, logins)), logins)

    async def _from_files(self, location: Location) -> Path:
        import tempfile

        from sailplane.oci.client import MAX_MODULE
        from sailplane.programs import git

        with tempfile.TemporaryDirectory(dir=self._settings.section("scratch")) as scratch:
            root = Path(scratch, "root")
            if location.scheme == "git":
                login = f"{location.username}:{location.password}" if location.username else ""
                await git.export(
                    location.url, location.version, root, login, is_anonymous=location.is_anonymous
                )
            else:
                root.mkdir()
                (root / "main.k").write_bytes(await self._registries(location).document(location.url))
            files = sorted(path for path in root.rglob("*") if path.is_file())
            if sum(path.stat().st_size for path in files) > MAX_MODULE:
                raise SailplaneError(f"it is larger than {MAX_MODULE >> 20} MiB")
            hashed = hashlib.sha256()
            for path in files:
                hashed.update(bytes(path.relative_to(root)) + hashlib.sha256(path.read_bytes()).digest())
            kept = self.folder() / hashed.hexdigest()[:40]
            return kept if kept.exists() else root.rename(kept)
