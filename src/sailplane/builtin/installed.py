"""From a Function to something that can be called: built in, or in another process."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from sailplane.api.conditions import Condition
from sailplane.api.kinds import FUNCTION, FUNCTION_REVISION
from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.api.reads import Reader
from sailplane.builtin.functions.host import Host, variables_set_aside
from sailplane.builtin.table import COMPOSITION, OPERATION, builtin_function
from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.formats.versions import Version, parse_version
from sailplane.pipeline.caching import ResponseCache
from sailplane.pipeline.contract import Function
from sailplane.pipeline.run import STEP_TIMEOUT
from sailplane.pipeline.steps import FunctionSource
from sailplane.sandbox.pool import Limits, Sandbox

if TYPE_CHECKING:
    from sailplane.pipeline.remote import RemoteFunction

ENDPOINT = "sailplane.dev/endpoint"
"""On a Function, the address at which someone else runs it."""


@dataclass(frozen=True, slots=True)
class FunctionSettings:
    source_dir: Path | None = None
    limits: Limits = field(default_factory=Limits)
    client_certificates: Path | None = None
    cache_ttl: float | None = None
    """The longest that a remote function's response is kept. None keeps none."""
    deadline: float = STEP_TIMEOUT


class Functions:
    """The functions of one process. It owns their workers and connections."""

    def __init__(self, settings: FunctionSettings) -> None:
        self._settings = settings
        self._host = Host(Sandbox(settings.limits), settings.source_dir, variables_set_aside())
        self._cache = ResponseCache(settings.cache_ttl) if settings.cache_ttl else None
        self._builtins: dict[str, Function] = {}
        self._remotes: dict[str, RemoteFunction] = {}

    async def for_composition(self, name: str, reader: Reader) -> Function:
        return await self._installed(name, reader, COMPOSITION)

    async def for_operation(self, name: str, reader: Reader) -> Function:
        return await self._installed(name, reader, OPERATION)

    def builtin(self, image: str, capability: str) -> Function | None:
        if (entry := builtin_function(image)) is None:
            return None
        if capability not in entry.capabilities:
            raise SailplaneError(f"{image} lacks the capability {capability}. Use another Function.")
        if image not in self._builtins:
            run = resolve_name(f"sailplane.builtin.functions.{entry.module}:run")
            host = replace(self._host, version=_version_of(image))
            self._builtins[image] = partial(run, host=host) if entry.needs_host else run
        return self._builtins[image]

    def remote(self, target: str) -> Function:
        from sailplane.pipeline.remote import RemoteFunction

        if target not in self._remotes:
            settings = self._settings
            self._remotes[target] = RemoteFunction(
                target, settings.deadline, settings.client_certificates, self._cache
            )
        return self._remotes[target]

    async def close(self) -> None:
        for remote in self._remotes.values():
            remote.close()
        await self._host.sandbox.close()

    async def _installed(self, name: str, reader: Reader, capability: str) -> Function:
        package = await reader.get(FUNCTION, name)
        if package is None:
            raise SailplaneError(f"the Function {name} is not installed. Create a Function of that name.")
        if target := annotations_of(package).get(ENDPOINT):
            if not (self._settings.client_certificates or _is_loopback(target)):
                raise SailplaneError(
                    f"the Function {name} is at {target}, and requests hold secrets. "
                    "Start the controller with --tls-client-certs-dir, or use a loopback address."
                )
            return self.remote(target)
        current = dig(package, "status", "currentRevision")
        revision = await reader.get(FUNCTION_REVISION, current) if current else None
        if revision is None or dig(revision, "spec", "desiredState") == "Inactive":
            raise SailplaneError(f"the Function {name} has no active revision. Its conditions say why.")
        if function := self.builtin(image := revision["spec"]["image"], capability):
            return function
        raise SailplaneError(
            f"the Function {name} is {image}, which is not built in. "
            f"Run it yourself, and put its address in the annotation {ENDPOINT}."
        )


def _version_of(image: str) -> Version | None:
    with suppress(SailplaneError):
        return parse_version(parse_image(image).tag)
    return None


def _is_loopback(target: str) -> bool:
    from sailplane.pipeline.remote import address_of

    host, _ = address_of(target)
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


async def pipeline_validity(pipeline: Iterable[Obj], reader: Reader, functions: FunctionSource) -> Condition:
    for step in pipeline:
        try:
            await functions(step["functionRef"]["name"], reader)
        except SailplaneError as error:
            return Condition("ValidPipeline", False, "MissingCapabilities", f'Step "{step["step"]}": {error}')
    return Condition("ValidPipeline", True, "ValidPipeline")
