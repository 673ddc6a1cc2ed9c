"""A project's function that comes as a built image in a tarball.

The image goes into the cache as if it had been pulled, under an address that no registry can have. So a Function with
that address runs like any other: for a command, and on the embedded control plane, which shares the cache.
"""

import asyncio
import gzip
import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from sailplane.builtin.table import COMPOSITION, OPERATION
from sailplane.errors import SailplaneError
from sailplane.formats.images import Image, parse_image
from sailplane.oci import building, layers, xpkg
from sailplane.oci.client import MAX_LAYER, PLATFORM, Registries
from sailplane.oci.manifests import Config
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.functions import EmbeddedFunction

REGISTRY = "tarball.invalid"

_ARCHIVE = "image.tar"


async def store(project: Project, function: EmbeddedFunction, settings: RegistrySettings) -> str:
    """Put the image for this machine's architecture into the cache, and return its address."""
    tarball = _file_of(project, function)
    try:
        with tarball.open("rb") as file:
            digest = (await asyncio.to_thread(hashlib.file_digest, file, "sha256")).hexdigest()
    except OSError as error:
        raise SailplaneError(f"cannot read {tarball}: {error.strerror}") from None
    image = Image(REGISTRY, parse_image(function.repository).repository, digest=f"sha256:{digest}")

    async def unpack(scratch: Path) -> Path:
        return await asyncio.to_thread(_unpack, tarball, image, scratch)

    async def describe(scratch: Path) -> Path:
        header = {
            "apiVersion": f"{xpkg.META_GROUP}/v1",
            "kind": "Function",
            "metadata": {"name": function.name},
        }
        meta = header | {"spec": {"capabilities": [COMPOSITION, OPERATION]}}
        (scratch / "stream").write_bytes(gzip.compress(msgspec.json.encode(meta)))
        return scratch / "stream"

    # A client opens no connection until it is used, so it needs no closing here.
    await Registries(settings).cached("images", str(image), unpack)
    await Registries(settings).cached("streams", str(image), describe)
    return str(image)


async def unpacked(image: Image, settings: RegistrySettings) -> tuple[Path, Config]:
    if not (image.digest and await is_unpacked(image, cache := Registries(settings))):
        raise SailplaneError("its tarball is not in this machine's cache. Run the command in its project")
    return await cache.root_file_system(image)


async def is_unpacked(image: Image, cache: Registries) -> bool:
    """Whether the cache has the files of an image, which must have a digest."""

    async def refuse(_: Path) -> Path:
        raise LookupError

    with suppress(LookupError):
        return bool(await cache.cached("images", str(image), refuse))
    return False


async def archive_of(image: Image, settings: RegistrySettings) -> Path:
    """The image for `docker load`. It has only the tag `tag_in_docker`, so that it replaces none of the user's."""
    return (await unpacked(image, settings))[0].with_name(_ARCHIVE)


def tag_in_docker(image: Image) -> str:
    return f"{image.name}:{image.digest.partition(':')[2]}"


def _file_of(project: Project, function: EmbeddedFunction) -> Path:
    plain = f"{function.tarball}-{PLATFORM.architecture}.tar"
    names = [each.tarball and each.tarball.name for each in project.spec.functions or ()]
    try:
        for path in (project.root / plain, project.root / f"{plain}.gz"):
            if project.inside(path).is_file():
                return path
        raise SailplaneError(f"there is no {plain} or {plain}.gz. Build it, or correct pathPrefix")
    except SailplaneError as error:
        at = "spec", "functions", names.index(function.name), "tarball", "pathPrefix"
        raise project.manifest.error(f"the function {function.name}: {error}", *at) from None


def _unpack(tarball: Path, image: Image, scratch: Path) -> Path:
    found = building.read_archive(tarball, scratch)
    config = msgspec.convert(found.config, Config)
    if config.architecture and config.platform != PLATFORM:
        raise SailplaneError(f"{tarball} is built for {config.platform}. Build it for {PLATFORM}")
    (root := scratch / "image" / "root").mkdir(parents=True)
    (root.parent / "config.json").write_bytes(found.config_text())
    for layer in found.layers:
        layers.unpack(layer.path, root, MAX_LAYER, keeps_links=True)
    building.write_archive(found, root.with_name(_ARCHIVE), [tag_in_docker(image)])
    return root.parent
