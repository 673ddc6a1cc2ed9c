"""Looks up a Function by name, and returns a callable for it: built in, or a client of another process."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from sailplane.api.certificates import CORE_CLIENT, value_in
from sailplane.api.conditions import Condition, find_condition, is_true
from sailplane.api.kinds import FUNCTION, FUNCTION_REVISION
from sailplane.api.objects import SECRET, Obj, annotations_of, dig
from sailplane.api.packages import ENDPOINT, PARENT_LABEL, SOURCE, active_among, builtin_image, has_capability
from sailplane.api.reads import Reader
from sailplane.builtin.functions.host import Host, template_variables
from sailplane.builtin.functions.modules import Modules
from sailplane.builtin.table import COMPOSITION, OPERATION, builtin_function
from sailplane.errors import SailplaneError
from sailplane.formats.hosts import is_loopback
from sailplane.formats.images import parse_image
from sailplane.formats.versions import Version, parse_version
from sailplane.oci.settings import RegistrySettings
from sailplane.pipeline.caching import ResponseCache
from sailplane.pipeline.contract import Function, Request, Response, Transient
from sailplane.pipeline.run import STEP_TIMEOUT
from sailplane.pipeline.steps import FunctionSource
from sailplane.sandbox.pool import Limits, Sandbox

if TYPE_CHECKING:
    from sailplane.pipeline.remote import RemoteFunction


@dataclass(frozen=True, slots=True)
class FunctionSettings:
    source_dir: Path | None = None
    limits: Limits = field(default_factory=Limits)
    client_certificates: Path | None = None
    cache_ttl: float | None = None
    """The longest time for which a remote function's response is cached. None turns the cache off."""
    deadline: float = STEP_TIMEOUT
    namespace: str = "crossplane-system"
    registries: RegistrySettings = field(default_factory=RegistrySettings)
    say: Callable[[str], None] | None = None
    """How a plan tells its user that it pulls or runs a function's image. A plan without it runs none."""


class Functions:
    """The functions of one process. It owns their workers and connections."""

    def __init__(self, settings: FunctionSettings) -> None:
        self._settings = settings
        modules = Modules(settings.registries)
        sandbox = Sandbox(settings.limits, modules.folder)
        self.host = Host(sandbox, modules, settings.source_dir, template_variables())
        self._cache = ResponseCache(settings.cache_ttl) if settings.cache_ttl else None
        self._builtins: dict[object, Function] = {}
        self._remotes: dict[str, tuple[Mapping[str, bytes] | None, RemoteFunction]] = {}

    async def for_composition(self, name: str, reader: Reader) -> Function:
        return await self._installed(name, reader, COMPOSITION)

    async def for_operation(self, name: str, reader: Reader) -> Function:
        return await self._installed(name, reader, OPERATION)

    def builtin(
        self, image: str, capability: str, variables: Mapping[str, str] | None = None
    ) -> Function | None:
        """`variables` stand for the environment of the function's container."""
        if (entry := builtin_function(image)) is None:
            return None
        if capability not in entry.capabilities:
            raise SailplaneError(f"{image} lacks the capability {capability}. Use another Function.")
        if not entry.module:
            from sailplane.builtin import entry_points

            return entry_points.function(image)
        if (key := (image, *(variables or {}).items())) not in self._builtins:
            run = resolve_name(f"sailplane.builtin.functions.{entry.module}:run")
            host = replace(
                self.host, version=_version_of(image), variables={**self.host.variables, **(variables or {})}
            )
            self._builtins[key] = partial(run, host=host)
        return self._builtins[key]

    def from_source(self, digest: str) -> Function:
        """The embedded function whose bundle has this digest."""
        from sailplane.builtin.functions.embedded import bundles

        bundle = bundles.load(digest, self._settings.registries)
        run = resolve_name(f"sailplane.builtin.functions.embedded.{bundle.language}:run")
        return partial(run, host=self.host, bundle=bundle)

    def remote(self, target: str, identity: Mapping[str, bytes] | None = None) -> Function:
        from sailplane.pipeline.remote import RemoteFunction

        known, remote = self._remotes.get(target, (None, None))
        if remote is None or known != identity:
            if remote:
                remote.close()
            settings = self._settings
            remote = RemoteFunction(
                target, settings.deadline, identity or settings.client_certificates, self._cache
            )
            self._remotes[target] = identity, remote
        return remote

    async def close(self) -> None:
        for _, remote in self._remotes.values():
            remote.close()
        await self.host.servers.close()
        await self.host.sandbox.close()
        await self.host.modules.close()

    async def _installed(self, name: str, reader: Reader, capability: str) -> Function:
        package = await reader.get(FUNCTION, name)
        if package is None:
            raise SailplaneError(
                f"the Function {name} is not installed. Create a Function of that name, or "
                "correct functionRef.name: `kubectl get functions` lists the names."
            )
        if digest := annotations_of(package).get(SOURCE):
            try:
                return self.from_source(digest)
            except SailplaneError as error:
                # Nothing that a controller watches changes when the cache has the source again, so it must retry.
                return partial(_unavailable, f"the Function {name} cannot run: {error}")
        if target := annotations_of(package).get(ENDPOINT):
            if not (self._settings.client_certificates or _is_loopback(target)):
                raise SailplaneError(
                    f"the Function {name} is at {target}, and requests hold secrets. "
                    "Start the controller with --tls-client-certs-dir, or use a loopback address."
                )
            return self.remote(target)
        revision = active_among(await reader.select(FUNCTION_REVISION, {PARENT_LABEL: name}))
        if revision is None:
            raise SailplaneError(f"the Function {name} has no active revision. Its conditions say why.")
        return self.builtin(builtin_image(revision), capability) or await self._pulled(
            name, revision, reader, capability
        )

    async def _pulled(self, name: str, revision: Obj, reader: Reader, capability: str) -> Function:
        target = dig(revision, "status", "endpoint")
        if not (target and is_true(revision, "RuntimeHealthy")):
            cause = dig(find_condition(revision, "RuntimeHealthy"), "message") or "It has no address yet."
            raise SailplaneError(f"the Function {name} is not running. {cause}")
        if not has_capability(dig(revision, "status", "capabilities") or (), capability):
            raise SailplaneError(
                f"the Function {name} lacks the capability {capability}. Use another Function."
            )
        secret = await reader.get(SECRET, CORE_CLIENT, self._settings.namespace)
        if secret is None:
            raise SailplaneError(
                f"the Secret {CORE_CLIENT}, with which functions are called, does not exist yet."
            )
        return self.remote(target, {key: value_in(secret, key) for key in ("ca.crt", "tls.crt", "tls.key")})


async def _unavailable(problem: str, _: Request) -> Response:
    raise Transient(problem)


def _version_of(image: str) -> Version | None:
    with suppress(SailplaneError):
        return parse_version(parse_image(image).tag)
    return None


def _is_loopback(target: str) -> bool:
    from sailplane.pipeline.remote import address_of

    return is_loopback(address_of(target)[0])


async def pipeline_validity(pipeline: Iterable[Obj], reader: Reader, functions: FunctionSource) -> Condition:
    for step in pipeline:
        try:
            await functions(step["functionRef"]["name"], reader)
        except SailplaneError as error:
            return Condition("ValidPipeline", False, "MissingCapabilities", f'Step "{step["step"]}": {error}')
    return Condition("ValidPipeline", True, "ValidPipeline")
