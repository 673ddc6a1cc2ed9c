"""Images as files: the archive that `docker save` writes, which is what an .xpkg is.

Nothing here depends on the time, the user or the order of a folder, so the same input gives the same bytes.
"""

import gzip
import hashlib
import io
import shutil
import tarfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

import msgspec

from sailplane.api.objects import Obj, dig
from sailplane.errors import SailplaneError
from sailplane.formats.gojson import marshal_in_order
from sailplane.formats.images import Image
from sailplane.oci import manifests
from sailplane.oci.client import MAX_LAYER, PLATFORM, Registries
from sailplane.oci.manifests import Config, Descriptor, Manifest, Platform, digest_of
from sailplane.oci.repository import Repository
from sailplane.oci.transport import MAX_DOCUMENT
from sailplane.oci.xpkg import BASE, LAYER_ROLE

_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
EXAMPLES = "upbound"
PACKAGE_ROLES = (BASE, EXAMPLES)


class _Entry(msgspec.Struct, rename="pascal"):
    """One image in an archive's manifest.json."""

    config: str
    layers: list[str]
    repo_tags: list[str] | None = None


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
        """The config with its keys in their order, so that one which Go wrote keeps its digest."""
        return marshal_in_order(self.config).encode()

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


def layer_of(files: Mapping[str, bytes], path: Path, *, mode: int = 0o644, owner: int = 0) -> Layer:
    """A layer with `files` and the folders above them, all of which belong to the user and the group `owner`."""
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents[:-1]}
    with path.open("wb") as file, _compressing(file) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        for name in sorted({*folders, *files}):
            member, content = tarfile.TarInfo(name), files.get(name, b"")
            member.type, member.mode = (
                (tarfile.DIRTYPE, 0o755) if name in folders else (tarfile.REGTYPE, mode)
            )
            member.size, member.uid, member.gid = len(content), owner, owner
            tar.addfile(member, io.BytesIO(content))
    return Layer.of(path)


def write_archive(image: LocalImage, path: Path, tags: Sequence[str] = ()) -> None:
    write_images([(image, tags)], path)


def write_images(images: Sequence[tuple[LocalImage, Sequence[str]]], path: Path) -> None:
    """Write images, each with its tags, to one archive. A layer that several have is stored once."""
    index, members = [], dict[str, bytes | Path]()
    for image, tags in images:
        config = image.config_text()
        names = [f"{layer.digest.partition(':')[2]}.tar.gz" for layer in image.layers]
        members[digest_of(config)] = config
        members |= zip(names, (layer.path for layer in image.layers), strict=True)
        index.append({"Config": digest_of(config), "RepoTags": tags or None, "Layers": names})
    with tarfile.open(path, "w") as tar:
        for name, content in (members | {"manifest.json": msgspec.json.encode(index)}).items():
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
                _add(tar, name, file, len(content) if isinstance(content, bytes) else content.stat().st_size)


def read_archive(path: Path, scratch: Path) -> LocalImage:
    """Load an image from an archive, and copy its layers into `scratch`."""
    images = read_images(path, scratch)
    if len(images) != 1:
        cure = ". Push a project's file with `project push`" if images else ""
        raise SailplaneError(f"{path} is not the archive of one image, as `xpkg build` writes it{cure}")
    return images[0][0]


def read_images(path: Path, scratch: Path) -> list[tuple[LocalImage, list[str]]]:
    """Load each image of an archive with its tags, and copy the layers into `scratch`."""
    images, copies = [], dict[str, Layer]()
    try:
        with tarfile.open(path) as tar:
            index = _member(tar, "manifest.json").read(MAX_DOCUMENT)
            for entry in msgspec.json.decode(index, type=list[_Entry]):
                config = _member(tar, entry.config).read(MAX_DOCUMENT)
                msgspec.json.decode(config, type=Config)
                for name in entry.layers:
                    if name not in copies:
                        copies[name] = _copy(_member(tar, name), scratch / f"layer-{len(copies)}")
                image = LocalImage(msgspec.json.decode(config), [copies[name] for name in entry.layers])
                images.append((image, entry.repo_tags or []))
    except OSError as error:
        raise SailplaneError(f"cannot read {path}: {error.strerror or error}") from None
    except (tarfile.TarError, zlib.error, EOFError, LookupError, ValueError, msgspec.DecodeError):
        raise SailplaneError(
            f"{path} is not the archive of one image or more, as `docker save` writes it"
        ) from None
    return images


async def pull(
    registries: Registries,
    image: Image,
    scratch: Path,
    platform: Platform = PLATFORM,
    *,
    as_base: bool = False,
) -> LocalImage:
    """Pull an image into `scratch`. `as_base` leaves out the layers that make it a Crossplane package."""
    repository = await registries.repository(image)
    manifest = await repository.manifest(image.version, platform)
    config, copies = msgspec.json.decode((await repository.config(manifest))[1]), []
    labels = dig(config, "config", "Labels") or {}
    for number, layer in enumerate(manifest.layers or ()):
        role = (layer.annotations or {}).get(LAYER_ROLE) or labels.get(f"{LAYER_ROLE}:{layer.digest}")
        if not (as_base and role in PACKAGE_ROLES):
            await repository.download(layer, scratch / "pulled", MAX_LAYER)
            with (scratch / "pulled").open("rb") as file:
                copies.append(_copy(file, scratch / f"layer-{number}"))
    return LocalImage(config, copies)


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
    start = content.read(len(_ZSTD))
    if start == _ZSTD:
        raise SailplaneError("a layer of the image is compressed with zstd. Use an image that has gzip")
    is_compressed = start.startswith(_GZIP)
    content.seek(0)
    with path.open("wb") as file, nullcontext(file) if is_compressed else _compressing(file) as target:
        shutil.copyfileobj(content, target)
    return Layer.of(path)
