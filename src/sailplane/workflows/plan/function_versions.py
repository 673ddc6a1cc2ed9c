"""Finds the version of a Function that a pipeline would call once the files are applied."""

from contextlib import suppress
from dataclasses import replace

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import FUNCTION, FUNCTION_REVISION, IMAGE_CONFIG
from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.api.packages import (
    ENDPOINT,
    PARENT_LABEL,
    SOURCE,
    active_among,
    asks_for_image,
    builtin_image,
    image_of,
    origin_of,
)
from sailplane.api.reads import Reader
from sailplane.builtin.table import COMPOSITION, was_pulled
from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.packages.image_configs import effective_config
from sailplane.packages.runtime.configs import CONTAINER, container_in, pod_spec, read_config
from sailplane.packages.runtime.container import Container, read_container
from sailplane.pipeline.contract import Function, Request, Response, Transient
from sailplane.workflows.mirrors import Mirrors, mirror_hint
from sailplane.workflows.plan.simulated_cluster import SimulatedCluster
from sailplane.workflows.plan.trust import PlanFunctions


async def planned_function(
    name: str, reader: Reader, functions: PlanFunctions, cluster: SimulatedCluster
) -> Function:
    """Raises if that version cannot be called from here. The running version never stands in for a new one."""
    package = await reader.get(FUNCTION, name) or {}
    if not package or {ENDPOINT, SOURCE} & annotations_of(package).keys():
        return await functions.for_composition(name, reader)
    version = cluster.function_versions.get(name)
    if version and version.problem:
        raise SailplaneError(f"the Function {name} {version.problem}")
    if version:
        image = _original_of(package) if version.pulled else version.builtin
    else:
        image = _original_of(package) or await _builtin_now(name, package, reader)
    if builtin := functions.builtin(image, COMPOSITION):
        return builtin
    if version and version.pulled:
        return await _from_image(name, package, version.pulled, reader, functions)
    try:
        return _or_from_image(await functions.for_composition(name, reader), name, package, reader, functions)
    except Forbidden as error:  # Calling the cluster's function takes a Secret that few users may read.
        return await _from_running_image(name, package, reader, functions, error)


async def _builtin_now(name: str, package: Obj, reader: Reader) -> str:
    if asks_for_image(package):
        return ""
    if was_pulled(image_of(package)) and (revision := await _active(name, reader)):
        return builtin_image(revision)
    # Going by the image spares the right to read revisions.
    return image_of(package)


def _original_of(package: Obj) -> str:
    """The built-in function that the user's own mirrors say that the package is a copy of, or ""."""
    original = Mirrors().original(image_of(package))
    return "" if asks_for_image(package) or original == image_of(package) else original


async def _active(name: str, reader: Reader) -> Obj | None:
    with suppress(Forbidden, KindNotServed):
        return active_among(await reader.select(FUNCTION_REVISION, {PARENT_LABEL: name}))
    return None


def _or_from_image(
    running: Function, name: str, package: Obj, reader: Reader, functions: PlanFunctions
) -> Function:
    """Call the cluster's function. If it cannot be reached, as a pod cannot from outside, run its image here."""

    async def call(request: Request) -> Response:
        try:
            return await (functions.started.get(name) or running)(request)
        except Transient as error:
            if name in functions.started or not isinstance(error.__context__, OSError):
                raise
            return await (await _from_running_image(name, package, reader, functions, error))(request)

    return call


async def _from_running_image(
    name: str, package: Obj, reader: Reader, functions: PlanFunctions, cause: SailplaneError
) -> Function:
    if functions.settings.say is None or (revision := await _active(name, reader)) is None:
        raise cause
    # A revision that Crossplane made has no record of its digest.
    origin = origin_of(revision)
    image = origin.resolved if origin else dig(revision, "status", "resolvedImage") or image_of(revision)
    pinned = str(parse_image(image).at(origin.digest)) if origin and origin.digest else image
    try:
        return await _from_image(name, package, pinned, reader, functions)
    except SailplaneError as error:
        raise SailplaneError(f"{str(cause).rstrip('.')}. Otherwise, {error}") from None


async def _from_image(
    name: str, package: Obj, image: str, reader: Reader, functions: PlanFunctions
) -> Function:
    if refusal := functions.refusal_of_images:
        hint = mirror_hint(image_of(package))
        raise SailplaneError(
            f"the Function {name} would run {image_of(package)}, which is not built in. {refusal}."
            + (f" {hint}." if hint else "")
        )
    return await functions.from_image(
        name, await _container(package, image, reader, functions.settings.namespace)
    )


async def _container(package: Obj, image: str, reader: Reader, namespace: str) -> Container:
    """The function's container with what its runtime configuration gives it: arguments, variables and volumes."""
    override = ""
    with suppress(Forbidden, KindNotServed):
        override = effective_config(image_of(package), await reader.select(IMAGE_CONFIG)).runtime_config
    pod = pod_spec(await read_config(package, override, reader))
    pod |= {"containers": [container_in(pod) | {"name": CONTAINER}]}
    metadata = {"name": package["metadata"]["name"], "namespace": namespace}
    found = await read_container(
        {"metadata": metadata, "spec": {"template": {"metadata": {}, "spec": pod}}}, reader
    )
    return replace(found, image=found.image or image)
