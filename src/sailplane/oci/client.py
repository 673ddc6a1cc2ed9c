"""Pulls from registries, through a cache on disk.

A cache entry is named by a digest and renamed into place, so it is always complete and never changes.
"""

import asyncio
import gzip
import hashlib
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import msgspec
from yarl import URL

from sailplane.errors import SailplaneError
from sailplane.formats.images import Image, is_digest
from sailplane.oci import layers, xpkg
from sailplane.oci.logins import CloudLogins, Login, docker_logins
from sailplane.oci.manifests import Config, Platform
from sailplane.oci.repository import Repository
from sailplane.oci.settings import RegistrySettings
from sailplane.oci.transport import Request, Session, Transport, failure_of, read_limited
from sailplane.programs.folders import explaining_disk_errors, write_private
from sailplane.programs.pins import this_platform

MAX_LAYER = 4 * 2**30
MAX_MODULE = 256 * 2**20
PLATFORM = Platform(this_platform().partition("_")[2], "linux")


class Registries:
    """A client for all registries. Images must be fully qualified.

    It tries the logins that are passed in, then Docker's, then none, and last the one that `clouds` gives.
    """

    def __init__(self, settings: RegistrySettings, clouds: CloudLogins | None = None) -> None:
        self._clouds = clouds
        self.settings = settings
        self.transport = Transport(settings)

    async def aclose(self) -> None:
        await self.transport.close()

    async def logins_for(self, image: Image, given: Sequence[Login]) -> list[Login]:
        """Every login that the image's registry may be sent, in the order in which they are tried."""
        return [*given, *await docker_logins(image)]

    async def logins_for_program(self, image: Image, given: Sequence[Login]) -> list[Login]:
        """The logins for a program that pulls `image` by itself. A request shows whether it needs the cloud's."""
        if self._clouds and self._clouds.serves(image.registry):
            session = await self._session(image, given, "pull")
            await Repository(session, image).look_up(image.version)
            if session.cloud_login:
                return [session.cloud_login]
        return await self.logins_for(image, given)

    async def repository(
        self, image: Image, logins: Sequence[Login] = (), actions: str = "pull"
    ) -> Repository:
        return Repository(await self._session(image, logins, actions), image)

    async def _session(self, image: Image, logins: Sequence[Login], actions: str) -> Session:
        root, scope = await self.transport.locate(image.registry), f"repository:{image.repository}:{actions}"
        return Session(self.transport, root, scope, await self.logins_for(image, logins), clouds=self._clouds)

    async def check_login(self, registry: str, login: Login) -> None:
        root = await self.transport.locate(registry)
        session = Session(self.transport, root, "", [login], may_be_anonymous=False)
        await session.perform(Request("GET", root / "v2/"))

    async def digest(self, image: Image, logins: Sequence[Login] = ()) -> str:
        if image.digest:
            return image.digest
        digest = await (await self.repository(image, logins)).digest(image.version)
        self.remember(image, digest)
        return digest

    def remember(self, image: Image, digest: str) -> None:
        if digest != self.last_digest(image):
            with self._explaining():
                write_private(self._entry("tags", str(image)), digest.encode())

    def last_digest(self, image: Image) -> str:
        """The digest that the tag resolved to last time, or "" if it was never resolved."""
        with suppress(OSError):
            if is_digest(found := image.digest or self._entry("tags", str(image)).read_text()):
                return found
        return image.digest

    async def package(self, image: Image, logins: Sequence[Login] = (), *, pulls: bool = True) -> bytes:
        """The package's package.yaml, from the cache or the registry. `image` must have a digest."""

        async def pull(scratch: Path) -> Path:
            if not pulls:
                raise SailplaneError("it is not in the cache, and packagePullPolicy is Never")
            repository = await self.repository(image, logins)
            manifest = await repository.manifest(image.digest, PLATFORM, any_platform=True)
            for layer, limit in xpkg.layers_to_search(manifest.layers or [], MAX_LAYER):
                await repository.download(layer, scratch / "layer", limit)
                arguments = scratch / "layer", xpkg.STREAM_FILE, xpkg.MAX_STREAM, limit
                if (stream := await asyncio.to_thread(layers.read_member, *arguments)) is not None:
                    (scratch / "stream").write_bytes(await asyncio.to_thread(gzip.compress, stream, 6))
                    return scratch / "stream"
            raise SailplaneError(f"it holds no {xpkg.STREAM_FILE}, so it is not a Crossplane package")

        return gzip.decompress((await self.cached("streams", _key(image), pull)).read_bytes())

    async def root_file_system(self, image: Image, logins: Sequence[Login] = ()) -> tuple[Path, Config]:
        async def pull(scratch: Path) -> Path:
            repository = await self.repository(image, logins)
            manifest = await repository.manifest(image.digest, PLATFORM)
            config, text = await repository.config(manifest)
            if config.architecture and config.platform != PLATFORM:
                raise SailplaneError(f"it is built for {config.platform}, and this is {PLATFORM}")
            (root := scratch / "image" / "root").mkdir(parents=True)
            (root.parent / "config.json").write_bytes(text)
            for layer in manifest.layers or ():
                await repository.download(layer, scratch / "layer", MAX_LAYER)
                await asyncio.to_thread(layers.unpack, scratch / "layer", root, MAX_LAYER, keeps_links=True)
            return root.parent

        folder = await self.cached("images", _key(image), pull)
        return folder / "root", msgspec.json.decode((folder / "config.json").read_bytes(), type=Config)

    async def module(self, image: Image, logins: Sequence[Login] = ()) -> Path:
        """Pulls an OCI artifact, such as a KCL module, and returns the folder with its files. Links are left out."""

        async def pull(scratch: Path) -> Path:
            repository = await self.repository(image, logins)
            (root := scratch / "root").mkdir()
            for layer in (await repository.manifest(image.digest, PLATFORM, any_platform=True)).layers or ():
                await repository.download(layer, scratch / "layer", MAX_MODULE)
                await asyncio.to_thread(layers.unpack, scratch / "layer", root, MAX_MODULE, keeps_links=False)
            return root

        return await self.cached("modules", _key(image), pull)

    async def document(self, url: str) -> bytes:
        """A small file from any web server."""
        try:
            request = Request("GET", URL(url))
        except ValueError:
            raise SailplaneError("it is not a valid URL") from None
        async with self.transport.send(request) as response:
            if response.status >= 300:
                raise await failure_of(response)
            return await read_limited(response)

    async def cached(self, section: str, key: str, make: Callable[[Path], Awaitable[Path]]) -> Path:
        """The path of a cache entry. On a miss, `make` fills a scratch folder and returns the path to keep."""
        with self._explaining():
            entry = self._entry(section, key)
            if not entry.exists():
                from filelock import AsyncFileLock  # Slow to import, and not needed for a cached entry.

                async with AsyncFileLock(self._entry("locks", section + key)):
                    if not entry.exists():
                        with tempfile.TemporaryDirectory(dir=self.settings.section("scratch")) as scratch:
                            (await make(Path(scratch))).rename(entry)
            return entry

    def _entry(self, section: str, key: str) -> Path:
        return self.settings.section(section) / hashlib.sha256(key.encode()).hexdigest()[:40]

    def _explaining(self) -> AbstractContextManager[None]:
        return explaining_disk_errors(self.settings.cache_root, "--xpkg-cache-dir")


def _key(image: Image) -> str:
    assert image.digest
    return str(image.at(image.digest))


class AnonymousRegistries(Registries):
    async def logins_for(self, image: Image, given: Sequence[Login]) -> list[Login]:
        return []
