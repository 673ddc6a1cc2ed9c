"""The image that runs an embedded function: a base image, and layers with the function's files."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

import msgspec

from sailplane.api.objects import Obj, dig
from sailplane.builtin.functions.embedded.kcl import LAYOUT_FILE
from sailplane.errors import SailplaneError
from sailplane.formats.images import DOCKER_HUB, Image, parse_image
from sailplane.oci import building
from sailplane.oci.building import Layer, LocalImage
from sailplane.oci.client import Registries
from sailplane.oci.manifests import Platform
from sailplane.oci.transport import RegistryError
from sailplane.oci.xpkg import LAYER_ROLE
from sailplane.workflows.project.functions import EmbeddedFunction
from sailplane.workflows.project.languages import go, kcl, python, templates, wheels
from sailplane.workflows.project.languages.python_checks import check_start
from sailplane.workflows.project.opening import OpenProject
from sailplane.workflows.project.sources import origin_of

BASE_IMAGES = {
    "templates": "xpkg.crossplane.io/crossplane-contrib/function-go-templating:v0.12.0",
    "kcl": "xpkg.crossplane.io/crossplane-contrib/function-kcl:v0.12.1",
    "python": "gcr.io/distroless/python3-debian13:nonroot",
    "go": "gcr.io/distroless/static-debian12@sha256:a9329520abc449e3b14d5bc3a6ffae065bdde0f02667fa10880c49b35c109fd1",
}
"""Those of Crossplane's CLI, so that one mirror and one set of image configs serve both tools."""
_PYTHON_VERSION = "3.13"
_PYTHON_LAUNCHER = Path(__file__).with_name("serve.py.in")
_OF_THE_INSTALLER = re.compile(r"(bin/|\.).*|[^/]+\.dist-info/(RECORD|INSTALLER|REQUESTED)")
"""What pip and uv add to the wheels. It names this machine's Python, so it would differ from build to build."""
# Crossplane runs functions as this user, and KCL writes its lock file beside the source.
_KCL_USER = 2000


class Runtimes:
    def __init__(self, opened: OpenProject, registries: Registries, scratch: Path) -> None:
        self._opened, self._registries, self._scratch = opened, registries, scratch

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    async def of(self, function: EmbeddedFunction, architecture: str) -> LocalImage:
        opened, project = self._opened, self._opened.project
        if not re.fullmatch(r"[a-z0-9]+", architecture):
            problem = f"{architecture!r} is not an architecture, such as amd64 or arm64."
            raise project.manifest.error(problem, "spec", "architectures")
        if function.tarball:
            return self._prebuilt(function, architecture)
        language, source = function.language, (project, function.folder, opened.models)
        image = await self._base(language, architecture)
        if language == "templates":
            image = self._with_files(image, "src", await templates.files(*source))
            return _configured(image, {"FUNCTION_GO_TEMPLATING_DEFAULT_SOURCE": "/src"})
        if language == "kcl":
            files = _for_image(await kcl.files(*source))
            image = self._with_files(image, "src", files, owner=_KCL_USER)
            return _configured(image, {"FUNCTION_KCL_DEFAULT_SOURCE": "/src", "KCL_PKG_PATH": "/src"})
        if language == "go":
            binary = await go.binary(*source, opened.registries, opened.say, architecture=architecture)
            image = self._with_files(image, "app", {"function": binary.read_bytes()}, mode=0o755)
            return _configured(image, {}, Entrypoint=["/app/function"], Cmd=None)
        return await self._with_python(image, function, architecture)

    async def _with_python(
        self, image: LocalImage, function: EmbeddedFunction, architecture: str
    ) -> LocalImage:
        """The libraries are a layer of their own, which an edit of the source leaves as it is."""
        opened = self._opened
        source = await python.source_of(opened.project, function.folder, opened.models)
        origin = origin_of(opened.project, function.folder)
        folder = await wheels.for_image(
            source.requirements,
            opened.registries,
            opened.say,
            architecture=architecture,
            python=_PYTHON_VERSION,
        )
        libraries = _libraries_in(folder)
        # A worker also finds Sailplane's own libraries, so a function that lacks a requirement may well have rendered.
        modules = {re.split(r"[/.]", name)[0] for name in libraries}
        check_start(source, origin, modules.__contains__)
        image = self._with_files(image, "app/libraries", libraries)
        image = self._with_files(
            image, "app/source", {**source.files, "__main__.py": _PYTHON_LAUNCHER.read_bytes()}
        )
        command = ["/usr/bin/python3", "/app/source", source.layout]
        return _configured(
            image, {}, Entrypoint=command, Cmd=None, WorkingDir="/", ExposedPorts={"9443/tcp": {}}
        )

    def _with_files(
        self, image: LocalImage, folder: str, files: Mapping[str, bytes], **options: int
    ) -> LocalImage:
        placed = {f"{folder}/{name}": content for name, content in files.items()}
        return image.with_layer(building.layer_of(placed, self.new_folder() / "layer", **options))

    async def _base(self, language: str, architecture: str) -> LocalImage:
        name = self._opened.kinds.mirrors.pulled_from(BASE_IMAGES[language])
        registries, platform = self._registries, Platform(architecture, "linux")

        async def pull(scratch: Path) -> Path:
            (folder := scratch / "image").mkdir()
            pulled = await building.pull(registries, image, scratch, platform, as_base=True)
            _require_platform(pulled, architecture)
            layers = [layer.path.rename(folder / layer.path.name).name for layer in pulled.layers]
            (folder / "image.json").write_bytes(msgspec.json.encode([pulled.config, layers]))
            return folder

        try:
            image = parse_image(name).qualified(DOCKER_HUB)
            image = image.at(await self._digest(image))
            folder = await registries.cached("bases", f"{image} {platform}", pull)
        except SailplaneError as error:
            raise SailplaneError(
                f"cannot pull the base image {name}: {error}. To use a mirror, add an image config to the project"
            ) from None
        config, layers = msgspec.json.decode((folder / "image.json").read_bytes())
        return _without_package(LocalImage(config, [Layer.of(folder / each) for each in layers]))

    async def _digest(self, image: Image) -> str:
        """While the registry is out of reach, the tag counts as unchanged. A refusal is not passed over."""
        try:
            return await self._registries.digest(image)
        except RegistryError as error:
            if 400 <= error.status < 500 or not (digest := self._registries.last_digest(image)):
                raise
            self._opened.say(f"warning: the cached copy of {image} is used: {error}")
            return digest

    def _prebuilt(self, function: EmbeddedFunction, architecture: str) -> LocalImage:
        project = self._opened.project
        paths = [
            project.root / f"{function.tarball}-{architecture}{suffix}" for suffix in (".tar", ".tar.gz")
        ]
        path = next((each for each in paths if project.inside(each).is_file()), None)
        if path is None:
            problem = (
                f"the function {function.name} has neither {paths[0]} nor {paths[1]}. Save its image there."
            )
            raise project.manifest.error(problem, "spec", "functions")
        image = building.read_archive(path, self.new_folder())
        try:
            _require_platform(image, architecture)
        except SailplaneError as error:
            raise SailplaneError(f"{path}: {error}") from None
        return _without_package(image)


def _libraries_in(folder: Path) -> dict[str, bytes]:
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in paths.items() if not _OF_THE_INSTALLER.fullmatch(name)}


def _for_image(bundle: Mapping[str, bytes]) -> dict[str, bytes]:
    """A KCL bundle without what only Sailplane's own engine reads. The image fetches the real k8s module."""
    return {
        name: data for name, data in bundle.items() if name != LAYOUT_FILE and not name.startswith(".k8s/")
    }


def _require_platform(image: LocalImage, architecture: str) -> None:
    if (found := image.config.get("architecture")) != architecture:
        raise SailplaneError(
            f"it is built for {found or 'no architecture'}, and spec.architectures has {architecture}"
        )


def _without_package(image: LocalImage) -> LocalImage:
    """A base may be a package itself, and Crossplane refuses an image in which two layers describe one."""
    labels = dig(image.config, "config", "Labels") or {}
    layers = [
        each
        for each in image.layers
        if labels.get(f"{LAYER_ROLE}:{each.digest}") not in building.PACKAGE_ROLES
    ]
    others = {key: value for key, value in labels.items() if not key.startswith(f"{LAYER_ROLE}:")}
    return _configured(LocalImage(image.config, layers), {}, Labels=others)


def _configured(image: LocalImage, variables: Mapping[str, str], **fields: object) -> LocalImage:
    process: Obj = image.config.get("config") or {}
    kept = [each for each in process.get("Env") or () if each.partition("=")[0] not in variables]
    process = process | fields | {"Env": [*kept, *(f"{name}={value}" for name, value in variables.items())]}
    return LocalImage(image.config | {"config": process}, image.layers)
