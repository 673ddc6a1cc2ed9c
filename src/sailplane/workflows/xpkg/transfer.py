"""`xpkg push`, `extract`, `login` and `logout`."""

import gzip
import tempfile
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.formats.images import canonical_registry, parse_image
from sailplane.oci import building, layers, logins, xpkg
from sailplane.oci.client import MAX_LAYER, Registries
from sailplane.oci.settings import RegistrySettings


async def push(package: str, files: Sequence[Path], settings: RegistrySettings) -> str:
    """Push the package files, and return the image reference with its digest."""
    image = parse_image(package).qualified(settings.default_registry)
    if image.digest:
        raise SailplaneError(f"{package} names a digest, which pushing yields. Name a tag")
    with tempfile.TemporaryDirectory() as folder:
        images = []
        for number, file in enumerate(files or [_only_package()]):
            (scratch := Path(folder, str(number))).mkdir()
            images.append(building.read_archive(file, scratch))
        if len({(each.config.get("os"), each.config.get("architecture")) for each in images}) < len(images):
            raise SailplaneError("two of the files are for the same platform. Give one for each")
        async with aclosing(Registries(settings)) as registries:
            repository = await registries.repository(image, actions="pull,push")
            digest = await building.push(repository, image.version, images)
    return str(image._replace(digest=digest))


async def extract(package: str | None, from_file: bool, output: Path, settings: RegistrySettings) -> None:
    if from_file:
        file = Path(package) if package else _only_package()
        with tempfile.TemporaryDirectory() as scratch:
            stream = stream_in(building.read_archive(file, Path(scratch)), file)
    else:
        image = parse_image(package or "").qualified(settings.default_registry)
        async with aclosing(Registries(settings)) as registries:
            stream = await registries.package(image.at(await registries.digest(image)))
    try:
        output.write_bytes(gzip.compress(stream, mtime=0))
    except OSError as error:
        raise SailplaneError(f"cannot write {output}: {error.strerror}") from None


async def log_in(registry: str, login: logins.Login, settings: RegistrySettings) -> str:
    """Check the login with the registry, store it, and return where it is stored."""
    async with aclosing(Registries(settings)) as registries:
        await registries.check_login(_host(registry), login)
    return await logins.store_login(_host(registry), login)


async def log_out(registry: str) -> bool:
    return await logins.forget_login(_host(registry))


def _host(registry: str) -> str:
    host = registry.rpartition("://")[2].rstrip("/")
    if "@" in host or "/" in host or parse_image(f"{host}/any").registry != host:
        raise SailplaneError("expected a registry's host, such as registry.example.org or localhost:5000")
    return canonical_registry(host)


def _only_package() -> Path:
    found = list(Path().glob("*.xpkg"))
    if len(found) != 1:
        raise SailplaneError(f"this folder has {len(found)} .xpkg files. Name the one that you mean")
    return found[0]


def stream_in(image: building.LocalImage, file: Path) -> bytes:
    """The package.yaml of an image that was read from `file`."""
    paths = {layer.digest: layer.path for layer in image.layers}
    for layer, limit in xpkg.layers_to_search(image.descriptors(), MAX_LAYER):
        stream = layers.read_member(paths[layer.digest], xpkg.STREAM_FILE, xpkg.MAX_STREAM, limit)
        if stream is not None:
            return stream
    raise SailplaneError(f"{file} holds no {xpkg.STREAM_FILE}, so it is not a Crossplane package")
