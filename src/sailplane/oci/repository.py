"""A client for one repository of a registry. It checks all content against its digest."""

import hashlib
import re
from pathlib import Path

import msgspec
from yarl import URL

from sailplane.formats.images import Image, is_digest
from sailplane.oci import manifests
from sailplane.oci.manifests import Config, Descriptor, Manifest, Platform, digest_of
from sailplane.oci.transport import (
    CloudLoginError,
    RegistryError,
    Request,
    Session,
    as_json,
    read_limited,
    resolve_link,
)

_MAX_TAG_PAGES = 200
# Some registries ignore the size of a page, and describe each of the repository's manifests beside the tags.
_MAX_TAG_PAGE = 64 * 2**20
_MAX_LAYERS = 256
_NEXT = re.compile(r'<([^>]*)>\s*;\s*rel="?next')


class _TagList(msgspec.Struct):
    tags: list[str] | None = None


class Repository:
    def __init__(self, session: Session, image: Image) -> None:
        self._session = session
        self._image = image

    async def digest(self, version: str) -> str:
        return version if is_digest(version) else await self.look_up(version)

    async def look_up(self, version: str) -> str:
        """Ask the registry for a version's digest. Registries count a GET as a pull, so HEAD is tried first."""
        try:
            async with self._session.send(self._manifest_request("HEAD", version)) as response:
                digest = response.headers.get("Docker-Content-Digest", "")
        except RegistryError as error:
            # Where a registry or a cloud has not answered, a GET would only wait as long again.
            if not error.status or isinstance(error, CloudLoginError):
                raise
            digest = ""
        # Revisions are named after the SHA-256 digest, so a header with another algorithm is not used.
        if is_digest(digest) and digest.startswith("sha256:"):
            return digest
        return digest_of(await self._document(version))

    async def manifest(self, version: str, platform: Platform, *, any_platform: bool = False) -> Manifest:
        manifest = await self._manifest(version)
        if manifest.manifests is not None:
            chosen = manifests.choose(manifest.manifests, platform, any_platform=any_platform)
            manifest = await self._manifest(_checked(chosen.digest))
        if manifest.config is None or not 0 < len(manifest.layers or ()) <= _MAX_LAYERS:
            raise RegistryError(f"it is not an image with 1 to {_MAX_LAYERS} layers")
        return manifest

    async def config(self, manifest: Manifest) -> tuple[Config, bytes]:
        assert manifest.config
        digest = _checked(manifest.config.digest)
        data = await self._session.read(Request("GET", self._url("blobs", digest)))
        _verify(digest, digest_of(data, digest))
        return as_json(data, Config, "its config"), data

    async def download(self, blob: Descriptor, path: Path, limit: int) -> None:
        if blob.size > limit:
            raise RegistryError(f"a layer has {blob.size >> 20} MiB, and the limit is {limit >> 20} MiB")
        hashed, size = hashlib.new(_checked(blob.digest).partition(":")[0]), 0
        async with self._session.send(Request("GET", self._url("blobs", blob.digest))) as response:
            with path.open("wb") as file:
                async for chunk in response.content.iter_any():
                    if (size := size + len(chunk)) > blob.size:
                        raise RegistryError(f"the layer {blob.digest} is larger than its manifest says")
                    hashed.update(chunk)
                    file.write(chunk)
        if size < blob.size:
            raise RegistryError(f"{self._image.registry} cut the download off")
        _verify(blob.digest, f"{hashed.name}:{hashed.hexdigest()}")

    async def tags(self) -> list[str]:
        tags: list[str] = []
        url = self._url("tags", "list").with_query(n=1000)
        for _ in range(_MAX_TAG_PAGES):
            async with self._session.send(Request("GET", url)) as response:
                page = await read_limited(response, _MAX_TAG_PAGE)
                link = _NEXT.search(response.headers.get("Link", ""))
            tags += as_json(page, _TagList, "the tag list").tags or ()
            if not link:
                return tags
            url = resolve_link(url, link[1])
        raise RegistryError(f"its tags fill more than {_MAX_TAG_PAGES} pages")

    async def upload(self, digest: str, content: bytes | Path) -> None:
        try:
            await self._session.perform(Request("HEAD", self._url("blobs", digest)))
            return  # The registry already has the blob.
        except RegistryError as error:
            if error.status != 404:
                raise
        start = self._url("blobs", "uploads/")
        async with self._session.send(Request("POST", start)) as response:
            place = str(resolve_link(start, response.headers.get("Location", "")))
        # The registry may have signed the query string, so it must not be re-encoded.
        target = URL(f"{place}{'&' if '?' in place else '?'}digest={digest}", encoded=True)
        headers = {"Content-Type": "application/octet-stream"}
        await self._session.perform(Request("PUT", target, headers, content))

    async def publish(self, version: str, media_type: str, document: bytes) -> None:
        request = Request("PUT", self._url("manifests", version), {"Content-Type": media_type}, document)
        await self._session.perform(request)

    async def _manifest(self, version: str) -> Manifest:
        manifest: Manifest = as_json(await self._document(version), Manifest, "its manifest")
        return manifest

    async def _document(self, version: str) -> bytes:
        try:
            data = await self._session.read(self._manifest_request("GET", version))
        except RegistryError as error:
            if error.status != 404:
                raise
            message = f"{self._image.name} has no version {version}. Check both names"
            raise RegistryError(message, 404) from None
        if is_digest(version):
            _verify(version, digest_of(data, version))
        return data

    def _manifest_request(self, method: str, version: str) -> Request:
        return Request(method, self._url("manifests", version), {"Accept": ", ".join(manifests.ACCEPTED)})

    def _url(self, *parts: str) -> URL:
        return self._session.root / "/".join(("v2", self._image.repository, *parts))


def _checked(digest: str) -> str:
    if not is_digest(digest):
        raise RegistryError(f"its manifest names {digest[:80]!r}, which is not a digest")
    return digest


def _verify(wanted: str, found: str) -> None:
    if wanted != found:
        raise RegistryError(f"what was sent for {wanted} has another digest: {found}")
