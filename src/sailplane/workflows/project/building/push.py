"""`project push`: sends a built project's functions to their repositories, and then its Configuration."""

import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.formats.images import DEFAULT_REGISTRY, Image, is_tag, parse_image
from sailplane.oci import xpkg
from sailplane.oci.building import LocalImage
from sailplane.oci.client import Registries
from sailplane.oci.manifests import digest_of
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.concurrency import for_each
from sailplane.workflows.project.building.documents import Document, index_of, manifest_of
from sailplane.workflows.project.building.package_file import BuiltProject
from sailplane.workflows.xpkg.transfer import stream_in


async def push_project(
    file: Path,
    repository: str,
    tag: str,
    settings: RegistrySettings,
    say: Callable[[str], None],
    concurrency: int = 8,
) -> str:
    """Return the Configuration's reference, with its tag and its digest."""
    tag = tag or f"v0.0.0-{int(time.time())}"
    if not is_tag(tag):
        raise SailplaneError(f"{tag!r} is not a tag. Use letters, digits, '_', '.' and '-', as in v1.2.0")
    if not file.exists():
        raise SailplaneError(f"there is no {file}. Run `sailplane project build` first")
    with tempfile.TemporaryDirectory() as scratch:
        built = BuiltProject.read(file, Path(scratch))
        _check(built, file, repository)
        async with aclosing(Registries(settings)) as registries:

            async def push_function(name: str) -> None:
                await _push(
                    registries, _image(name).at(tag), built.functions[name], index_of(built.functions[name])
                )
                say(f"Pushed {name}:{tag}")

            await for_each(built.functions, push_function, concurrency)
            target, manifest = _image(repository).at(tag), manifest_of(built.configuration)
            await _push(registries, target, [built.configuration], manifest)
    return f"{repository}:{tag}@{manifest.digest}"


def _check(built: BuiltProject, file: Path, repository: str) -> None:
    """The file decides where functions go, so it must be for this repository, and must name them rightly."""
    if _image(built.repository) != _image(repository):
        raise SailplaneError(
            f"{file} was built for {built.repository}, not for {repository}. "
            "Give `project build` and `project push` the same --repository"
        )
    meta = xpkg.read_contents(stream_in(built.configuration, file)).meta
    wanted = {_image(each.source): each.constraint for each in meta.dependencies}
    for name, images in built.functions.items():
        if not _image(name).name.startswith(f"{_image(repository).name}_"):
            raise SailplaneError(f"{file} holds {name}, which is no function of {repository}. Build it again")
        if wanted.get(_image(name)) != index_of(images).digest:
            raise SailplaneError(
                f"the Configuration in {file} names {name} by another digest than pushing would give it, "
                "so it could not be installed. Build it again, or push it with the tool that built it"
            )


async def _push(registries: Registries, target: Image, images: Sequence[LocalImage], top: Document) -> None:
    try:
        repository = await registries.repository(target, actions="pull,push")
        for image in images:
            for layer in image.layers:
                await repository.upload(layer.digest, layer.path)
            await repository.upload(digest_of(image.config_text()), image.config_text())
            if (manifest := manifest_of(image)) != top:
                await repository.publish(manifest.digest, *manifest)
        await repository.publish(target.tag, *top)
    except SailplaneError as error:
        raise SailplaneError(f"cannot push {target}: {error}") from None


def _image(name: str) -> Image:
    return parse_image(name).qualified(DEFAULT_REGISTRY)
