"""`xpkg build`: from a folder of manifests to a package file."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from sailplane.api.objects import Obj, name_of
from sailplane.errors import SailplaneError
from sailplane.formats.images import DOCKER_HUB, dns_label, parse_image
from sailplane.formats.yaml import dump
from sailplane.oci import building, xpkg
from sailplane.oci.building import LocalImage
from sailplane.oci.client import Registries
from sailplane.oci.manifests import digest_of
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.manifests import Manifest, files_under, read_objects


@dataclass(frozen=True, slots=True)
class BuildInputs:
    root: Path
    examples: Path
    ignored: Sequence[str] = ()
    runtime_image: str | None = None
    runtime_archive: Path | None = None


async def build(
    inputs: BuildInputs, output: Path | None, settings: RegistrySettings, warn: Callable[[str], None]
) -> Path:
    meta, contents = _checked(inputs, warn)
    examples = _read(inputs.examples, inputs.ignored, warn) if inputs.examples.is_dir() else []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        image = await _runtime(inputs, settings, scratch)
        if not image.layers and meta.kind != "Configuration" and not meta.runtime_image:
            warn(f"warning: this {meta.kind} has no program. Pass --embed-runtime-image-tarball")
        image = as_package(image, [each.obj for each in contents], [each.obj for each in examples], scratch)
        edition = digest_of(image.manifest_text()).partition(":")[2][:12]
        output = output or inputs.root / f"{dns_label(f'{meta.name[:50]}-{edition}')}.xpkg"
        try:
            building.write_archive(image, output)
        except OSError as error:
            raise SailplaneError(f"cannot write {output}: {error.strerror}") from None
    return output


def _checked(inputs: BuildInputs, warn: Callable[[str], None]) -> tuple[xpkg.Meta, list[Manifest]]:
    manifests = _read(inputs.root, inputs.ignored, warn, beside=inputs.examples)
    metas = [each for each in manifests if each.gvk.group == xpkg.META_GROUP]
    if not metas:
        raise SailplaneError(
            f"{inputs.root} has no {xpkg.META_FILE} with an object of {xpkg.META_GROUP}. Pass --package-root"
        )
    if len(metas) > 1:
        raise metas[1].error(f"{metas[0].where()} describes the package already. Keep one, or pass --ignore.")
    with _locating(metas[0]):
        meta = xpkg.read_meta(metas[0].obj)
    others = [each for each in manifests if each is not metas[0]]
    check_objects(meta, others)
    return meta, [metas[0], *others]


def check_objects(meta: xpkg.Meta, manifests: Sequence[Manifest]) -> None:
    first: dict[tuple[str, str], Manifest] = {}
    for manifest in manifests:
        with _locating(manifest, ". Move it to the examples, or pass --ignore"):
            xpkg.check_kind(meta, manifest.obj)
        with _locating(manifest):
            xpkg.check_shape(manifest.obj)
        earlier = first.setdefault((manifest.gvk.kind, name_of(manifest.obj)), manifest)
        if earlier is not manifest:
            raise manifest.error(f"{earlier.where()} describes the same object. Keep one.")


def as_package(
    runtime: LocalImage, objects: Sequence[Obj], examples: Sequence[Obj], scratch: Path
) -> LocalImage:
    """Add the layers that make an image a package. The first of `objects` describes it."""
    image = runtime.with_layer(
        building.layer_with(xpkg.STREAM_FILE, _stream(objects), scratch / "base"), xpkg.BASE
    )
    if not examples:
        return image
    layer = building.layer_with(xpkg.EXAMPLES_FILE, _stream(examples), scratch / "examples")
    return image.with_layer(layer, building.EXAMPLES)


@contextmanager
def _locating(manifest: Manifest, hint: str = "") -> Iterator[None]:
    try:
        yield
    except SailplaneError as error:
        raise SailplaneError(f"{manifest.where()}: {error}{hint}") from None


def _read(
    root: Path, ignored: Sequence[str], warn: Callable[[str], None], beside: Path | None = None
) -> list[Manifest]:
    def is_wanted(file: Path) -> bool:
        within = file.relative_to(root)
        names = [str(each) for each in (within, *within.parents[:-1])]
        is_ignored = any(
            fnmatchcase(name, glob.removeprefix("./").rstrip("/")) for name in names for glob in ignored
        )
        is_example = beside and file.resolve().is_relative_to(beside.resolve())
        return file.suffix.lower() != ".json" and not (is_ignored or is_example)

    files = filter(is_wanted, files_under(root))
    return [manifest for file in files for manifest in read_objects(str(file), warn)]


def _stream(objects: Sequence[Obj]) -> bytes:
    return "".join(f"---\n{dump(each, sort_keys=True)}" for each in objects).encode()


async def _runtime(inputs: BuildInputs, settings: RegistrySettings, scratch: Path) -> LocalImage:
    if inputs.runtime_archive:
        return building.read_archive(inputs.runtime_archive, scratch)
    if not inputs.runtime_image:
        return LocalImage.empty()
    async with aclosing(Registries(settings)) as registries:
        try:
            image = parse_image(inputs.runtime_image).qualified(DOCKER_HUB)
            return await building.pull(registries, image, scratch)
        except SailplaneError as error:
            raise SailplaneError(
                f"cannot pull {inputs.runtime_image}: {error}. For an image that only Docker has, "
                "pass what `docker save` writes to --embed-runtime-image-tarball"
            ) from None
