"""The functions that a render calls: built in, run from source or from an image, or run by the user."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING

from sailplane.api.kinds import IMAGE_CONFIG
from sailplane.api.objects import Obj, annotations_of, dig, name_of
from sailplane.api.packages import IMAGE, RUNTIME, SOURCE
from sailplane.api.reads import Reader
from sailplane.builtin.function_lookup import Functions
from sailplane.builtin.table import function_called
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import has_scheme
from sailplane.formats.hosts import is_loopback
from sailplane.pipeline.contract import Function, NotListening, Request, Response
from sailplane.pipeline.steps import FunctionSource
from sailplane.workflows.mirrors import Mirrors
from sailplane.workflows.render.image_annotations import ImageAnnotations
from sailplane.workflows.render.inputs import Inputs

if TYPE_CHECKING:
    from sailplane.workflows.function_images import FunctionImages

_RUNTIME = "render.crossplane.io/runtime"
_TARGET = "render.crossplane.io/runtime-development-target"
_DEFAULT_TARGET = "localhost:9443"


@asynccontextmanager
async def function_source(inputs: Inputs, capability: str) -> AsyncIterator[FunctionSource]:
    """Yield a lookup of functions by name. The `async with` block is cancelled after --timeout."""
    timeout = asyncio.timeout(inputs.timeout)
    try:
        async with aclosing(_Lookup(inputs, capability, timeout)) as lookup, timeout:
            yield lookup.find
    except TimeoutError:
        problem = f"rendering took longer than {inputs.timeout:g} s. Raise {inputs.timeout_name}"
        raise SailplaneError(problem) from None


class _Lookup:
    def __init__(self, inputs: Inputs, capability: str, timeout: asyncio.Timeout) -> None:
        objects = [each.obj for each in inputs.read(inputs.functions)]
        self._declared = {name_of(obj): obj for obj in objects if obj["kind"] == "Function"}
        self._given_configs = [obj for obj in objects if obj["kind"] == IMAGE_CONFIG.kind]
        self._inputs = inputs
        self._capability = capability
        self._timeout = timeout
        self._found: dict[str, Function] = {}
        self._images: FunctionImages | None = None
        self._functions = Functions(inputs.settings)

    async def aclose(self) -> None:
        try:
            if self._images:
                await self._images.close()
        finally:
            await self._functions.close()

    async def find(self, name: str, reader: Reader) -> Function:
        if name not in self._found:
            self._found[name] = await self._function(name, reader)
        return self._found[name]

    async def _function(self, name: str, reader: Reader) -> Function:
        inputs = self._inputs
        if inputs.functions and name not in self._declared:
            raise SailplaneError(f"there is no Function {name} in {inputs.functions}. Add it there.")
        package, mirrors = self._declared.get(name, {}), await self._mirrors(reader)
        annotations = {**annotations_of(package), **inputs.function_annotations}
        runtime, docker = annotations.get(_RUNTIME) or "Docker", ImageAnnotations(name, annotations)
        image = docker.image or _image_of(name, package)
        if runtime == "Development":
            return self._in_development(name, annotations.get(_TARGET), mirrors.original(image))
        if runtime != "Docker":
            raise SailplaneError(f"the annotation {_RUNTIME} of {name} must be Development or Docker.")
        if digest := annotations.get(SOURCE):
            return self._functions.from_source(digest)
        is_named = bool(docker.image or dig(package, "spec", "package"))
        if not (is_named and annotations.get(RUNTIME) == IMAGE and not has_scheme(image)):
            original = mirrors.original(image)
            if builtin := self._functions.builtin(original, self._capability, docker.variables):
                return builtin
        if not (is_named and image):
            raise SailplaneError(
                f"the Function {name} is not built in. Name its image in spec.package, in a file of Functions."
            )
        return await self._from_image(name, image, docker, mirrors)

    async def _mirrors(self, reader: Reader) -> Mirrors:
        project = self._inputs.project
        required = await reader.select(IMAGE_CONFIG)
        return Mirrors([*self._given_configs, *required, *(project.project.image_configs if project else ())])

    def _in_development(self, name: str, named: str | None, image: str) -> Function:
        target = named or _DEFAULT_TARGET
        if _TARGET not in self._inputs.function_annotations:
            _require_local(name, target, self._inputs)
        remote = self._functions.remote(target)
        builtin = None if named else self._functions.builtin(image, self._capability)
        return _with_fallback(remote, builtin, name, self._inputs) if builtin else remote

    async def _from_image(
        self, name: str, image: str, docker: ImageAnnotations, mirrors: Mirrors
    ) -> Function:
        from sailplane.workflows.function_images import FunctionImages, container_of

        for warning in docker.warnings():
            self._inputs.say(warning)
        self._images = self._images or FunctionImages(self._inputs.settings, mirrors, self._inputs.say)
        # --timeout is for the pipeline. A first pull may take minutes, and has limits of its own.
        now = asyncio.get_running_loop().time
        left = (self._timeout.when() or now()) - now()
        self._timeout.reschedule(None)
        try:
            return await self._images.function(
                name, container_of(image, docker.variables), docker.pull_policy
            )
        finally:
            self._timeout.reschedule(now() + left)


def _require_local(name: str, target: str, inputs: Inputs) -> None:
    """Raise if credentials would go to a non-loopback target. Called only if a file, not a flag, names the target."""
    from sailplane.pipeline.remote import address_of

    if inputs.credentials and not is_loopback(address_of(target)[0]):
        raise SailplaneError(
            f"the Function {name} would get --function-credentials at {target}, which only its file names. "
            f"To allow that, pass -a {_TARGET}={target}"
        )


def _image_of(name: str, package: Obj) -> str:
    """Return the Function's image. A name without a `/`, such as `upbound-function-kcl`, names no repository, so it
    maps to the image of the built-in function whose name it ends with, or to "" if there is none.
    """
    image = str(dig(package, "spec", "package") or name)
    return image if "/" in image else (known := function_called(image)) and f"crossplane-contrib/{known}"


def _with_fallback(remote: Function, builtin: Function, name: str, inputs: Inputs) -> Function:
    """Call `remote`, or `builtin` if nothing listens. Crossplane's examples set the Development runtime needlessly."""
    chosen = remote

    async def call(request: Request) -> Response:
        nonlocal chosen
        try:
            return await chosen(request)
        except NotListening:
            inputs.say(f"warning: nothing listens at {_DEFAULT_TARGET}, so the built-in {name} is used")
            chosen = builtin
            return await chosen(request)

    return call
