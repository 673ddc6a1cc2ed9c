"""Builds a release's files: the wheel, the image, the chart and their checksums. pyproject.toml gives the version."""

import asyncio
import hashlib
import io
import shutil
import subprocess
import tarfile
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from sailplane.oci import manifests
from sailplane.oci.building import LocalImage
from sailplane.oci.manifests import Config, Descriptor, Manifest, digest_of
from sailplane.programs import downloads, pins
from scripts import build_image
from scripts.build_image import PROCESSORS, PROJECT


def write_layout(images: Sequence[LocalImage], tag: str, path: Path) -> None:
    """Write an archive in OCI's image layout, whose one entry is an index of the images."""
    blobs: dict[str, bytes | Path] = {}

    def blob(text: bytes, media_type: str, **more: object) -> Descriptor:
        blobs[digest_of(text)] = text
        return Descriptor(digest_of(text), len(text), media_type, **more)

    entries = []
    for image in images:
        blobs |= {layer.digest: layer.path for layer in image.layers}
        blob(image.config_text(), manifests.CONFIG)
        platform = msgspec.convert(image.config, Config).platform
        entries.append(blob(image.manifest_text(), manifests.MANIFEST, platform=platform))
    names = {
        "org.opencontainers.image.ref.name": tag,
        "io.containerd.image.name": f"localhost/sailplane:{tag}",
    }
    index = blob(_index_of(entries), manifests.INDEX, annotations=names)
    members = {"oci-layout": b'{"imageLayoutVersion":"1.0.0"}', "index.json": _index_of([index])}
    members |= {f"blobs/{digest.replace(':', '/')}": content for digest, content in blobs.items()}
    with tarfile.open(path, "w") as tar:
        for name, content in members.items():
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
                member = tarfile.TarInfo(name)
                member.size = file.seek(0, io.SEEK_END)
                file.seek(0)
                tar.addfile(member, file)


def _index_of(entries: list[Descriptor]) -> bytes:
    return msgspec.json.encode(Manifest(2, manifests.INDEX, manifests=entries))


def package_chart(version: str, folder: Path) -> None:
    helm = asyncio.run(downloads.fetch(pins.helm(pins.this_platform())))
    versions = (f"--version={version}", f"--app-version={version}")
    argv = [helm, "package", PROJECT / "charts/sailplane", *versions, "--destination", folder]
    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)


def write_checksums(folder: Path) -> None:
    lines = []
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n")
    (folder / "SHA256SUMS").write_text("".join(lines))


def main() -> None:
    parser = build_image.parser_of(__doc__)
    parser.add_argument("--processor", choices=PROCESSORS, help="build the image only for this one")
    given = parser.parse_args()
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"]
    processors = [given.processor] if given.processor else list(PROCESSORS)
    labels = {"org.opencontainers.image.title": "sailplane", "org.opencontainers.image.version": version}
    release = PROJECT / "dist/release"
    release.parent.mkdir(exist_ok=True)
    # The folder appears whole or not at all, so that nobody publishes the files of two builds.
    with tempfile.TemporaryDirectory(dir=release.parent) as scratch:
        (draft := Path(scratch) / "release").mkdir()
        wheel = build_image.build_wheel(draft)
        package_chart(version, draft)
        images = [build_image.build(processor, wheel, given, labels) for processor in processors]
        write_layout(images, version, draft / f"sailplane-{version}-image.tar")
        write_checksums(draft)
        shutil.rmtree(release, ignore_errors=True)
        draft.rename(release)
    for path in sorted(release.iterdir()):
        print(path.relative_to(PROJECT))
    print(f"The image is for {' and '.join(processors)}.")


if __name__ == "__main__":
    build_image.run_and_exit(main)
