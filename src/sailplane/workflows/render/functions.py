"""The functions that a render calls: built in, or run by the user."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sailplane.api.objects import Obj, annotations_of, dig, name_of
from sailplane.api.packages import SOURCE
from sailplane.api.reads import Reader
from sailplane.builtin.function_lookup import Functions
from sailplane.builtin.table import FUNCTIONS
from sailplane.errors import SailplaneError
from sailplane.formats.hosts import is_loopback
from sailplane.pipeline.contract import Function, NotListening, Request, Response
from sailplane.pipeline.steps import FunctionSource
from sailplane.workflows.render.inputs import Inputs

_RUNTIME = "render.crossplane.io/runtime"
_TARGET = "render.crossplane.io/runtime-development-target"
_DEFAULT_TARGET = "localhost:9443"


@asynccontextmanager
async def function_source(inputs: Inputs, capability: str) -> AsyncIterator[FunctionSource]:
    """Yield a lookup of functions by name. The `async with` block is cancelled after --timeout."""
    objects = (each.obj for each in inputs.read(inputs.functions))
    declared = {name_of(obj): obj for obj in objects if obj["kind"] == "Function"}
    functions = Functions(inputs.settings)

    async def find(name: str, reader: Reader) -> Function:
        if inputs.functions and name not in declared:
            raise SailplaneError(f"there is no Function {name} in {inputs.functions}. Add it there.")
        package = declared.get(name, {})
        annotations = {**annotations_of(package), **inputs.function_annotations}
        runtime = annotations.get(_RUNTIME) or "Docker"
        image = _image_of(name, package)
        if runtime == "Development":
            target = annotations.get(_TARGET) or _DEFAULT_TARGET
            if _TARGET not in inputs.function_annotations:
                _require_local(name, target, inputs)
            remote = functions.remote(target)
            builtin = None if annotations.get(_TARGET) else functions.builtin(image, capability)
            return _with_fallback(remote, builtin, name, inputs) if builtin else remote
        if runtime != "Docker":
            raise SailplaneError(f"the annotation {_RUNTIME} of {name} must be Development or Docker.")
        if digest := annotations.get(SOURCE):
            return functions.from_source(digest)
        if function := functions.builtin(image, capability):
            return function
        raise SailplaneError(
            f"the Function {name} is not built in. Run it with --insecure, and annotate it {_RUNTIME}: Development."
        )

    try:
        async with asyncio.timeout(inputs.timeout):
            yield find
    except TimeoutError:
        raise SailplaneError(f"rendering took longer than {inputs.timeout:g} s. Raise --timeout") from None
    finally:
        await functions.close()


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
    known = (f"crossplane-contrib/{each}" for each in FUNCTIONS if f"-{image}".endswith(f"-{each}"))
    return image if "/" in image else next(known, "")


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
