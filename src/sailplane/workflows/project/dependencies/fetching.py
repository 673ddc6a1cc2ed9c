"""Gets a dependency's definitions from a registry, a Git repository or a web server."""

import asyncio
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from yarl import URL

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError
from sailplane.formats.hosts import is_loopback
from sailplane.formats.images import Image, parse_image
from sailplane.formats.yaml import MAX_BYTES, read_documents
from sailplane.oci import xpkg
from sailplane.oci.client import Registries
from sailplane.oci.logins import Login
from sailplane.oci.settings import RegistrySettings
from sailplane.oci.transport import Request, failure_of
from sailplane.programs import git
from sailplane.workflows.manifests import contents_of, objects_in
from sailplane.workflows.mirrors import Mirrors
from sailplane.workflows.project.dependencies.cache import Access, NotCached
from sailplane.workflows.project.dependencies.definitions import write_definitions
from sailplane.workflows.project.dependencies.sources import GitFolder, Package, Source, newest, range_of


class _WithoutLogins(Registries):
    """Sends a login only to the user's own mirrors."""

    def __init__(self, settings: RegistrySettings, mirrors: Mirrors) -> None:
        super().__init__(settings)
        self._mirrors = mirrors

    async def logins_for(self, image: Image, given: Sequence[Login]) -> list[Login]:
        return await super().logins_for(image, given) if self._mirrors.is_users(str(image)) else []


class Fetcher:
    def __init__(self, settings: RegistrySettings, access: Access, mirrors: Mirrors, git_login: str) -> None:
        self._registries = Registries(settings) if access is Access.ANY else _WithoutLogins(settings, mirrors)
        self._pulls = access is not Access.CACHE
        self._git_login = git_login

    async def close(self) -> None:
        await self._registries.aclose()

    async def write(self, source: Source, folder: Path) -> str:
        """Fill an empty folder, whose parent is scratch space, and return the digest of what it holds."""
        if isinstance(source, Package):
            version, stream = await self._package(source)
            contents = await asyncio.to_thread(xpkg.read_contents, stream)
            objects, meta = (each.whole() for each in contents.objects), contents.meta
            return write_definitions(folder, objects, meta.kind, version, meta.dependencies)
        if isinstance(source, GitFolder):
            return write_definitions(
                folder, _objects_under(await self._export(source, folder.parent / "git"))
            )
        return write_definitions(folder, _objects_of(await self._download(source.url), str(source)))

    async def _package(self, package: Package) -> tuple[str, bytes]:
        registries, constraint = self._registries, package.constraint
        image = parse_image(package.image).qualified(registries.settings.default_registry)
        # The cache maps tags to digests. A range is used as the tag, to find its digest offline.
        wanted = image = image.at(constraint) if constraint else image
        if self._pulls:
            if range_of(constraint):
                image = image.at(newest(await (await registries.repository(image)).tags(), constraint))
            registries.remember(wanted, await registries.digest(image))
        if not (digest := registries.last_digest(wanted)):
            raise NotCached("it is not in the cache. Pull it with --update-cache")
        return image.version, await registries.package(image.at(digest), pulls=self._pulls)

    async def _export(self, source: GitFolder, folder: Path) -> Path:
        if ".." in Path(source.path).parts or "\0" in source.path:
            raise SailplaneError("its path leads out of the repository. Name a folder in it")
        if not shutil.which("git"):
            raise SailplaneError("git is not installed. Install it")
        await git.export(source.repository, source.ref, folder, self._login_for(source.repository))
        if not (folder / source.path).exists():
            raise SailplaneError(f"the repository has no {source.path}. Correct its path")
        return folder / source.path

    def _login_for(self, repository: str) -> str:
        with suppress(ValueError):
            url = URL(repository)
            return self._git_login if url.scheme == "https" or is_loopback(url.host or "") else ""
        return ""

    async def _download(self, address: str) -> bytes:
        url, data = URL(), bytearray()
        with suppress(ValueError):
            url = URL(address)
        if url.scheme not in ("http", "https") or not url.host:
            raise SailplaneError("it is not a URL that starts with https:// or http://")
        # A bundle of CRDs is often larger than a registry's documents may be.
        async with self._registries.transport.send(Request("GET", url)) as response:
            if response.status >= 300:
                raise await failure_of(response)
            async for chunk in response.content.iter_any():
                data += chunk
                if len(data) > MAX_BYTES:
                    raise SailplaneError(f"it is larger than {MAX_BYTES >> 20} MiB")
        return bytes(data)


def _objects_under(path: Path) -> Iterator[Obj]:
    for source, data in contents_of(str(path)):
        # A folder of CRDs often has other files too, such as a chart's templates and kustomize's patches.
        with suppress(SailplaneError):
            found = _objects_of(data, source)
            yield from (each for each in found if _is_whole(each))


def _is_whole(obj: Obj) -> bool:
    return isinstance(obj.get("spec"), dict) and "names" in obj["spec"]


def _objects_of(data: bytes, source: str) -> list[Obj]:
    documents = read_documents(data, source)
    return [manifest.obj for each in documents for manifest in objects_in(each.value, each, ())]
