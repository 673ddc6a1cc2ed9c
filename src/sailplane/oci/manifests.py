"""The documents that describe an image."""

import hashlib

import msgspec

from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of

MANIFEST = "application/vnd.oci.image.manifest.v1+json"
INDEX = "application/vnd.oci.image.index.v1+json"
CONFIG = "application/vnd.oci.image.config.v1+json"
LAYER = "application/vnd.oci.image.layer.v1.tar+gzip"
ACCEPTED = (
    MANIFEST,
    INDEX,
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
)


class Platform(msgspec.Struct, frozen=True):
    architecture: str = ""
    os: str = ""

    def __str__(self) -> str:
        return f"{self.os}/{self.architecture}"


class Descriptor(msgspec.Struct, rename="camel", omit_defaults=True):
    digest: str
    size: int
    media_type: str = ""
    annotations: dict[str, str] | None = None
    platform: Platform | None = None


class Manifest(msgspec.Struct, rename="camel", omit_defaults=True):
    """An image manifest or, if `manifests` is set, an index of several images."""

    schema_version: int
    media_type: str = ""
    config: Descriptor | None = None
    layers: list[Descriptor] | None = None
    manifests: list[Descriptor] | None = None


class Process(msgspec.Struct, rename="pascal"):
    entrypoint: list[str] | None = None
    cmd: list[str] | None = None
    env: list[str] | None = None
    working_dir: str | None = None
    labels: dict[str, str] | None = None


class Config(msgspec.Struct):
    architecture: str = ""
    os: str = ""
    config: Process | None = None

    @property
    def platform(self) -> Platform:
        return Platform(self.architecture, self.os)


def digest_of(data: bytes, like: str = "sha256:") -> str:
    algorithm = like.partition(":")[0]
    return f"{algorithm}:{hashlib.new(algorithm, data).hexdigest()}"


def choose(entries: list[Descriptor], wanted: Platform, *, any_platform: bool) -> Descriptor:
    """Pick an image from an index. Entries with the platform `unknown` are attestations, not images."""
    images = [each for each in entries if not each.platform or each.platform.os != "unknown"]
    fitting = [each for each in images if each.platform == wanted]
    if found := fitting or [each for each in images if any_platform or not each.platform]:
        return found[0]
    offered = some_of((str(each.platform) for each in images), 6) or "none"
    raise SailplaneError(f"it has no image for {wanted}, but for: {offered}")
