"""Images as files: the archive that `docker save` writes, which is what an .xpkg is.

Nothing here depends on the time, the user or the order of a folder, so the same input gives the same bytes.
"""

import gzip
import hashlib
import io
import shutil
import tarfile
import zlib
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import msgspec

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError
from sailplane.formats.images import Image
from sailplane.oci import manifests
from sailplane.oci.client import MAX_LAYER, PLATFORM, Registries
from sailplane.oci.manifests import Config, Descriptor, Manifest, digest_of
from sailplane.oci.repository import Repository
from sailplane.oci.transport import MAX_DOCUMENT
from sailplane.oci.xpkg import LAYER_ROLE

_GZIP = b"\x1f\x8b"


@dataclass(frozen=True, slots=True)
class Layer:
    """An image layer on disk, compressed with gzip."""

    path: Path
    digest: str

    @classmethod
    def of(cls, path: Path) -> "Layer":
        with path.open("rb") as file:
            return cls(path, _digest(file))

    def plain_digest(self) -> str:
        with gzip.open(self.path) as file:
            return _digest(file)


@dataclass(frozen=True, slots=True)
class LocalImage:
    config: Obj
    layers: Sequence[Layer] = ()

    @classmethod
    def empty(cls) -> "LocalImage":
        return cls({"architecture": "", "os": "", "config": {}, "rootfs": {"type": "layers", "diff_ids": []}})

    def with_layer(self, layer: Layer, role: str = "") -> "LocalImage":
        """Add a layer. Its `role`, such as `base`, goes into a config label, as archives have no layer annotations."""
        process = self.config.get("config") or {}
        labels = (process.get("Labels") or {}) | ({f"{LAYER_ROLE}:{layer.digest}": role} if role else {})
        below = (self.config.get("rootfs") or {}).get("diff_ids") or ()
        changes: Obj = {
            "config": process | {"Labels": labels},
            "rootfs": {"type": "layers", "diff_ids": [*below, layer.plain_digest()]},
        }
        if self.config.get("history"):
            changes["history"] = [*self.config["history"], {"created_by": "sailplane"}]
        return replace(self, config=self.config | changes, layers=[*self.layers, layer])

    def config_text(self) -> bytes:
        return msgspec.json.encode(self.config, order="sorted")

    def descriptors(self) -> list[Descriptor]:
        labels = (self.config.get("config") or {}).get("Labels") or {}
        roles = [labels.get(f"{LAYER_ROLE}:{layer.digest}") for layer in self.layers]
        return [
            Descriptor(
                layer.digest, layer.path.stat().st_size, manifests.LAYER, {LAYER_ROLE: role} if role else None
            )
            for layer, role in zip(self.layers, roles, strict=True)
        ]

    def manifest_text(self) -> bytes:
        config = Descriptor(digest_of(text := self.config_text()), len(text), manifests.CONFIG)
        return msgspec.json.encode(Manifest(2, manifests.MANIFEST, config, self.descriptors()))


def layer_with(name: str, content: bytes, path: Path, mode: int = 0o644) -> Layer:
    with path.open("wb") as file, _compressing(file) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        _add(tar, name, io.BytesIO(content), len(content), mode)
    return Layer.of(path)


def write_archive(image: LocalImage, path: Path, tags: Sequence[str] = ()) -> None:
    config = image.config_text()
    names = [f"{layer.digest.partition(':')[2]}.tar.gz" for layer in image.layers]
    index = msgspec.json.encode([{"Config": digest_of(config), "RepoTags": tags or None, "Layers": names}])
    with tarfile.open(path, "w") as tar:
        _add(tar, digest_of(config), io.BytesIO(config), len(config))
        for name, layer in dict(zip(names, image.layers, strict=True)).items():
            with layer.path.open("rb") as file:
                _add(tar, name, file, layer.path.stat().st_size)
        _add(tar, "manifest.json", io.BytesIO(index), len(index))


def read_archive(path: Path, scratch: Path) -> LocalImage:
    """Load an image from an archive, and copy its layers into `scratch`."""
    try:
        with tarfile.open(path) as tar:
            (entry,) = msgspec.json.decode(_member(tar, "manifest.json").read(MAX_DOCUMENT))
            config = _member(tar, entry["Config"]).read(MAX_DOCUMENT)
            msgspec.json.decode(config, type=Config)
            names = entry["Layers"]
            copies = [_copy(_member(tar, name), scratch / f"layer-{n}") for n, name in enumerate(names)]
            return LocalImage(msgspec.json.decode(config), copies)
    except OSError as error:
        raise SailplaneError(f"cannot read {path}: {error.strerror or error}") from None
    except (tarfile.TarError, zlib.error, EOFError, LookupError, TypeError, ValueError, msgspec.DecodeError):
        raise SailplaneError(f"{path} is not the archive of one image, as `xpkg build` writes it") from None


async def pull(registries: Registries, image: Image, scratch: Path) -> LocalImage:
    repository = await registries.repository(image)
    manifest = await repository.manifest(image.version, PLATFORM)
    copies = []
    for number, layer in enumerate(manifest.layers or ()):
        await repository.download(layer, scratch / "pulled", MAX_LAYER)
        with (scratch / "pulled").open("rb") as file:
            copies.append(_copy(file, scratch / f"layer-{number}"))
    return LocalImage(msgspec.json.decode((await repository.config(manifest))[1]), copies)


async def push(repository: Repository, tag: str, images: Sequence[LocalImage]) -> str:
    """Push the images under one tag, as an index if there are several, and return the digest."""
    entries = []
    for image in images:
        for layer in image.layers:
            await repository.upload(layer.digest, layer.path)
        await repository.upload(digest_of(image.config_text()), image.config_text())
        text = image.manifest_text()
        await repository.publish(tag if len(images) == 1 else digest_of(text), manifests.MANIFEST, text)
        platform = msgspec.convert(image.config, Config).platform
        entries.append(Descriptor(digest_of(text), len(text), manifests.MANIFEST, platform=platform))
    if len(entries) == 1:
        return entries[0].digest
    index = msgspec.json.encode(Manifest(2, manifests.INDEX, manifests=entries))
    await repository.publish(tag, manifests.INDEX, index)
    return digest_of(index)


def _digest(file: Any) -> str:
    return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def _compressing(file: IO[bytes]) -> gzip.GzipFile:
    return gzip.GzipFile("", "wb", 4, file, mtime=0)


def _add(tar: tarfile.TarFile, name: str, content: IO[bytes], size: int, mode: int = 0o644) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = size, mode
    tar.addfile(member, content)


def _member(tar: tarfile.TarFile, name: str) -> IO[bytes]:
    if (file := tar.extractfile(name)) is None:
        raise KeyError(name)
    return file


def _copy(content: IO[bytes], path: Path) -> Layer:
    is_compressed = content.read(2) == _GZIP
    content.seek(0)
    with path.open("wb") as file, nullcontext(file) if is_compressed else _compressing(file) as target:
        shutil.copyfileobj(content, target)
    return Layer.of(path)
