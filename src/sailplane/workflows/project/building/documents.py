"""The configs, manifests and indexes of a project's images, byte for byte as Crossplane's CLI writes them.

A package file holds no manifests: whoever pushes it makes them anew. The Configuration in it names each function by
the digest of its index. So both tools must arrive at the same bytes, down to the order of the keys, which is that of
the structs in go-containerregistry.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sailplane.api.objects import Obj
from sailplane.formats.gojson import marshal_in_order
from sailplane.oci import manifests
from sailplane.oci.building import LocalImage
from sailplane.oci.manifests import digest_of

MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"
_CONFIG = "application/vnd.docker.container.image.v1+json"
_LAYER = "application/vnd.docker.image.rootfs.diff.tar.gzip"
_NO_TIME = "0001-01-01T00:00:00Z"
_PROCESS = (
    "Cmd",
    "Entrypoint",
    "Env",
    "Labels",
    "User",
    "Volumes",
    "WorkingDir",
    "ExposedPorts",
    "StopSignal",
)
"""What Kubernetes takes from an image's config."""


class Document(NamedTuple):
    media_type: str
    text: bytes

    @property
    def digest(self) -> str:
        return digest_of(self.text)

    def descriptor(self) -> Obj:
        return {"mediaType": self.media_type, "size": len(self.text), "digest": self.digest}


def normalized(image: LocalImage) -> LocalImage:
    """The image with a config that Go reads and writes back unchanged. It has no history, and no time."""
    given, process = image.config, image.config.get("config") or {}
    kept = {key: process[key] for key in _PROCESS if process.get(key)}
    config = {
        "architecture": given.get("architecture") or "",
        "created": _NO_TIME,
        "os": given.get("os") or "",
        "rootfs": {"type": "layers", "diff_ids": [layer.plain_digest() for layer in image.layers]},
        "config": {
            key: dict(sorted(each.items())) if isinstance(each, dict) else each for key, each in kept.items()
        },
    }
    return LocalImage(config | ({"variant": given["variant"]} if given.get("variant") else {}), image.layers)


def manifest_of(image: LocalImage) -> Document:
    layers = [
        {"mediaType": _LAYER, "size": each.size, "digest": each.digest}
        | ({"annotations": each.annotations} if each.annotations else {})
        for each in image.descriptors()
    ]
    return _document(MANIFEST, config=Document(_CONFIG, image.config_text()).descriptor(), layers=layers)


def index_of(images: Sequence[LocalImage]) -> Document:
    entries: list[Obj] = []
    for image in images:
        platform = {
            key: image.config[key] for key in ("architecture", "os", "os.version") if key in image.config
        }
        entries.append(manifest_of(image).descriptor() | {"platform": platform, "artifactType": _CONFIG})
    return _document(manifests.INDEX, manifests=sorted(entries, key=lambda each: each["digest"]))


def _document(media_type: str, **fields: object) -> Document:
    return Document(
        media_type, marshal_in_order({"schemaVersion": 2, "mediaType": media_type, **fields}).encode()
    )
